"""Which sets each model is validated and tested on, and which are held out of the corpora."""

from functools import cached_property

from snakemt.config.check import refuse
from snakemt.config.directions import Direction, listed
from snakemt.config.jobs import Bitext, Part, SetKind, SetUse
from snakemt.layout import HELD_OUT_PREFIX
from snakemt.pipeline.wiring import Wiring, distinct

KINDS: tuple[SetKind, ...] = ("valid", "test")


class Evaluation:
    def __init__(self, wiring: Wiring, tested_before: set[Bitext]) -> None:
        """`tested_before` stay held out: returning their pairs would retrain their models."""
        self._wiring, self._config, self._tested_before = wiring, wiring.config, tested_before

    @cached_property
    def given(self) -> dict[SetKind, dict[str, list[Direction]]]:
        """The pairs of languages that each of the config's sets is read for."""
        found: dict[SetKind, dict[str, list[Direction]]] = {"valid": {}, "test": {}}
        for kind in KINDS:
            for name, text in getattr(self._config, kind).items():
                key, systems = f"{kind}.{name}", getattr(text, "systems", {}).values()
                named = [Direction.parse(d) for s in systems if isinstance(s, dict) for d in s]
                wanted = distinct([*self._wiring.all_directions, *named])
                pairs = distinct(map(self._wiring.pair_of, wanted))
                found[kind][name] = self._wiring.finder.pairs(key, text, pairs)
                if not found[kind][name]:
                    refuse({key: f"has no text for {listed(wanted)}; check its languages"})
        return found

    @cached_property
    def systems(self) -> dict[tuple[str, SetUse], str]:
        """The file of each output that was made elsewhere."""
        found = {}
        for test, text in self._config.test.items():
            usual = [self._config.direction, *self._wiring.all_directions]
            for system, files in text.systems.items():
                named = list(map(Direction.parse, files)) if isinstance(files, dict) else usual
                uses = self._given_uses("test", [test], named)
                if not uses or (isinstance(files, dict) and len(uses) < len(files)):
                    problem = "write a direction that the set has, as in {en>de: vendor.de}"
                    refuse({f"test.{test}.systems.{system}": problem})
                for use in uses if isinstance(files, dict) else uses[:1]:
                    found[system, use] = (
                        files[str(use.direction)] if isinstance(files, dict) else files
                    )
        return found

    def held_out(self, bitext: Bitext) -> list[SetKind]:
        if self._config.corpora[bitext.corpus].makers:
            return []
        sets = {"valid": self._shared_valid, "test": list(self._config.test)}
        uncovered = {k: not self._given_uses(k, sets[k], [bitext.pair]) for k in KINDS}
        asked = {"valid": self._validated_on, "test": self._tested_before}
        return [kind for kind in KINDS if uncovered[kind] or bitext in asked[kind]]

    def valid(self, model: str) -> list[SetUse]:
        settings, directions = self._config.models[model], self._wiring.directions(model)
        parts, key = self._wiring.own_parts(model), f"models.{model}.valid"
        if settings.valid:
            for name in settings.valid:
                if not self._given_uses("valid", [name], directions):
                    refuse({key: f"{name} has no text for {listed(directions)}; name another set"})
            return self._given_uses("valid", settings.valid, directions)
        if settings.parent:
            ancestors = self._config.ancestors(model)
            old = {self._origin(part) for name in ancestors for part in self._wiring.parts(name)}
            if uses := self._slices([part for part in parts if self._origin(part) not in old]):
                return uses
            inherited = self.valid(ancestors[0]) if ancestors else []
            if uses := [use for use in inherited if use.direction in directions]:
                return uses
        uses = self._given_uses("valid", self._shared_valid, directions)
        covered = {use.direction for use in uses}
        uses += self._slices([part for part in parts if part.direction not in covered])
        refuse({} if uses else {key: "it has no real pairs to validate on; give a `valid` set"})
        return uses

    def tests(self, model: str) -> list[SetUse]:
        directions = self._wiring.directions(model)
        if model in self._config.outside_parents:
            uses = distinct(use for other in self._config.models for use in self.tests(other))
            return [use for use in uses if use.direction in directions]
        return self._given_uses("test", list(self._config.test), directions) + [
            SetUse(HELD_OUT_PREFIX + corpus, direction)
            for corpus, pairs in self._wiring.bitexts.items()
            for direction in directions
            if (pair := self._wiring.pair_of(direction)) in pairs
            and "test" in self.held_out(Bitext(corpus, pair))
        ]

    @cached_property
    def entries(self) -> dict[SetUse, list[str]]:
        """The models, then the systems, that each test set scores in each direction."""
        models = self._config.translators
        scored = [(model, use) for model in models for use in self.tests(model)]
        order = distinct(use.name for _, use in [*scored, *self.systems])
        found: dict[SetUse, list[str]] = {}
        for name, use in sorted([*scored, *self.systems], key=lambda x: order.index(x[1].name)):
            found.setdefault(use, []).append(name)
        return found

    def uses(self, kind: SetKind) -> list[SetUse]:
        """All that training must keep clear of."""
        if kind == "test":
            return list(self.entries)
        given = self._given_uses(kind, list(self._config.valid), self._wiring.all_directions)
        return distinct([*given, *(u for model in self._config.trained for u in self.valid(model))])

    @cached_property
    def _shared_valid(self) -> list[str]:
        """All but those that only fine-tuned models name, which are of another domain."""
        models = self._config.models.values()
        return [
            name
            for name in self._config.valid
            if {bool(model.parent) for model in models if name in (model.valid or [])} != {True}
        ]

    @cached_property
    def _validated_on(self) -> set[Bitext]:
        return {
            Bitext(name.removeprefix(HELD_OUT_PREFIX), self._wiring.pair_of(direction))
            for name, direction in self.uses("valid")
            if name.startswith(HELD_OUT_PREFIX)
        }

    def _given_uses(
        self, kind: SetKind, names: list[str], directions: list[Direction]
    ) -> list[SetUse]:
        return [
            SetUse(name, direction)
            for name in names
            for direction in distinct(directions)
            if self._wiring.pair_of(direction) in self.given[kind][name]
        ]

    def _origin(self, part: Part) -> Bitext:
        return self._wiring.lineage(part.bitext)[-1]

    def _slices(self, parts: list[Part]) -> list[SetUse]:
        """Held out of the corpora that these parts are, or were made from."""
        origins = [(self._origin(part).corpus, part.direction) for part in parts]
        return distinct(
            SetUse(HELD_OUT_PREFIX + corpus, direction)
            for corpus, direction in origins
            if corpus in self._config.read_corpora
        )
