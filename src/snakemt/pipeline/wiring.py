"""Which corpus serves which model in which direction."""

from collections.abc import Iterable
from functools import cached_property
from pathlib import Path
from typing import TypeVar

from snakemt.config.check import refuse
from snakemt.config.directions import Direction, listed
from snakemt.config.jobs import Bitext, Part
from snakemt.config.schema import Config
from snakemt.model.description import Description
from snakemt.pipeline.languages import PairFinder

T = TypeVar("T")


def distinct(items: Iterable[T]) -> list[T]:
    return list(dict.fromkeys(items))


class Wiring:
    def __init__(self, config: Config, finder: PairFinder) -> None:
        self.config, self.finder = config, finder
        named = (text for model in config.models.values() for text in model.directions or {})
        self._named = distinct([config.direction, *map(Direction.parse, named)])
        self._parts: dict[str, list[Part]] = {}

    def pair_of(self, direction: Direction) -> Direction:
        """Its languages in the order in which the config first names them."""
        return next((d for d in self._named if d in (direction, direction.reverse)), direction)

    def directions(self, model: str) -> list[Direction]:
        """Of a model of the config, or of a model folder."""
        if model not in self.config.models:
            return Description.load(Path(self.config.outside_parents.get(model, model))).directions
        if members := self.config.models[model].ensemble:
            return self.shared_directions(members)
        return distinct(part.direction for part in self.parts(model))

    def shared_directions(self, models: list[str]) -> list[Direction]:
        first, *others = map(self.directions, models)
        return [direction for direction in first if all(direction in known for known in others)]

    def parts(self, model: str) -> list[Part]:
        """What it trains on: its own corpora, then those that it replays."""
        if model not in self._parts:
            self._parts[model] = self._find_parts(model)
        return self._parts[model]

    def own_parts(self, model: str) -> list[Part]:
        return [part for part in self.parts(model) if part.role != "replay"]

    @cached_property
    def all_directions(self) -> list[Direction]:
        trained = distinct(d for model in self.config.trained for d in self.directions(model))
        return trained or [self.config.direction]

    @cached_property
    def bitexts(self) -> dict[str, list[Direction]]:
        """The pairs of languages that each corpus is cleaned or made for."""
        used = [part.bitext for model in self.config.trained for part in self.parts(model)]

        def with_sources() -> list[Bitext]:
            return distinct(step for bitext in used for step in self.lineage(bitext))

        # Made corpora first, as they use others.
        for name in reversed(distinct([*self.config.read_corpora, *self.config.corpora])):
            if all(bitext.corpus != name for bitext in with_sources()):
                used += [part.bitext for part in self._unused_parts(name)]
        found = {
            name: sorted(pair for corpus, pair in with_sources() if corpus == name)
            for name in self.config.corpora
        }
        for name in self.config.read_corpora:
            # One file with no header cannot be two pairs of languages for two models.
            self.finder.pairs(f"corpora.{name}", self.config.corpora[name], found[name])
        return found

    def lineage(self, bitext: Bitext) -> list[Bitext]:
        """Itself, the bitext that it is made from, and so on."""
        source = self.config.corpora[bitext.corpus].corpus
        if not source:
            return [bitext]
        return [bitext, *self.lineage(self._served_by(source, [bitext.pair])[0].bitext)]

    def _find_parts(self, name: str) -> list[Part]:
        model, parent = self.config.model(name), self.config.parent(name)

        def own(wanted: list[Direction]) -> list[Part]:
            return [p for corpus in model.corpora or {} for p in self._served_by(corpus, wanted)]

        wanted = [Direction.parse(text) for text in model.directions or {}]
        if parent and not wanted:
            inherited = self.directions(parent)
            offered = {
                part.direction for part in own(distinct([*inherited, self.config.direction]))
            }
            wanted = inherited if offered & set(inherited) else []
        wanted = wanted or [self.config.direction]
        parts = own(wanted)
        for old in self.parts(parent) if parent and model.replay != 0 else []:
            if old.corpus not in (model.corpora or {}) and old.role != "back":
                two_way = not self.config.corpora[old.corpus].translated_by
                ways = [old.direction, old.direction.reverse][: 1 + two_way]
                parts += [Part(old.corpus, old.pair, d, "replay") for d in wanted if d in ways]

        key, mistakes = f"models.{name}", {}
        for corpus in set(model.corpora or {}) - {part.corpus for part in parts}:
            mistakes[f"{key}.corpora"] = self._useless(corpus, wanted)
        lacking = [d for d in wanted if all(part.direction != d for part in parts)]
        if lacking and model.directions:
            mistakes[f"{key}.directions"] = (
                f"none of its corpora ({listed(model.corpora)}) has {listed(lacking)}. "
                "Add one that does, or remove the direction"
            )
        refuse(mistakes)
        return sorted(
            distinct(parts), key=lambda p: (p.role == "replay", wanted.index(p.direction))
        )

    def _served_by(self, name: str, wanted: list[Direction]) -> list[Part]:
        corpus = self.config.corpora[name]
        if not corpus.makers:
            pairs = distinct(map(self.pair_of, wanted))
            held = self.finder.pairs(f"corpora.{name}", corpus, pairs)
            return [Part(name, self.pair_of(d), d) for d in wanted if self.pair_of(d) in held]
        known = self.shared_directions(corpus.makers)
        if corpus.corpus:
            given = self._served_by(corpus.corpus, wanted)
            if corpus.filtered_by:
                judged = [p for p in given if p.direction in known or p.direction.reverse in known]
                return [part._replace(corpus=name) for part in judged]
            taught = [part.direction for part in given if part.direction in known]
            return [Part(name, direction, direction, "forward") for direction in taught]
        (language,) = corpus.text or {}
        back = [d for d in wanted if d.target == language and d.reverse in known]
        forward = [d for d in wanted if d.source == language and d in known]
        return [Part(name, d, d, "back" if back else "forward") for d in back or forward]

    def _unused_parts(self, name: str) -> list[Part]:
        corpus = self.config.corpora[name]
        wanted = distinct([*self.all_directions, self.config.direction])
        if corpus.makers:
            known = self.shared_directions(corpus.makers)
            wanted = known if corpus.corpus else [direction.reverse for direction in known]
        parts = self._served_by(name, wanted)
        refuse({} if parts else {f"corpora.{name}": self._useless(name, wanted)})
        return parts

    def _useless(self, name: str, wanted: list[Direction]) -> str:
        corpus, problem = self.config.corpora[name], f"{name} has no text for {listed(wanted)}"
        if not corpus.makers:
            return f"{problem}. Add its languages to `directions`, or check their spelling"
        known = listed(self.shared_directions(corpus.makers)) or "nothing in common"
        found = f"{problem}: {listed(corpus.makers)} translates {known}"
        for language in corpus.text or {}:
            needed = [d.reverse for d in wanted if d.target == language]
            needed = needed or [d for d in wanted if d.source == language]
            if not needed:
                return f"{problem}, as its text is {language}. Check that language's code"
            wanted = needed
        return f"{found}. Add {listed(wanted)} to that model's directions, or name another"
