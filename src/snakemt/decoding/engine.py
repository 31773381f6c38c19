"""Lines in, lines out: the one path that validation, translation and exports share."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cache

from snakemt.config.presets import MAX_BEAM
from snakemt.decoding.lines import Line, LineSplitter, Segment
from snakemt.decoding.loops import has_loop
from snakemt.decoding.options import Found, Hypothesis, Options, PairScore, Searcher
from snakemt.model.description import Description
from snakemt.vocab.spans import mask_pair
from snakemt.vocab.vocabulary import UNKNOWN, Vocabularies, WordVocabulary
from snakemt.vocab.words import JOINER


@dataclass
class _Source:
    """A sentence, and what the search found for it."""

    text: str
    ids: list[int]
    found: list[Found]
    looped: bool = False


class Engine:
    def __init__(
        self, searcher: Searcher, vocabularies: Vocabularies, description: Description
    ) -> None:
        self.searcher, self.vocabularies, self.description = searcher, vocabularies, description
        self.splitter = cache(lambda direction: LineSplitter(description, vocabularies, direction))

    def translate(
        self, lines: Sequence[str], options: Options, stop_loops: bool = True
    ) -> list[list[Hypothesis]]:
        """Each line's best hypotheses, the best first."""
        given = options.length_penalty
        penalty = self.description.length_penalty if given is None else given
        return self.under_penalties(lines, options, [penalty], stop_loops)[0]

    def under_penalties(
        self, lines: Sequence[str], options: Options, penalties: Sequence[float], stop_loops: bool
    ) -> list[list[list[Hypothesis]]]:
        """One search, ranked by each of several length penalties."""
        direction = self.description.direction(options.to)
        splitter, tags = self.splitter(direction), self.vocabularies.tags(direction.target)
        split = list(map(splitter.split, lines))
        texts = [part.text for parts in split for part in parts if isinstance(part, Segment)]
        distinct = texts if options.sample else list(dict.fromkeys(texts))
        encoded = self.vocabularies.source.encode(distinct)
        sources = [
            _Source(text, tags + ids, []) for text, ids in zip(distinct, encoded, strict=True)
        ]
        self._search(sources, options)
        if options.n_best > 1 and not options.sample:
            self._fill_lists(sources, options)
        if stop_loops:
            self._stop_loops(sources, options, penalties[0])
        if not options.sample:
            sources = list(map(dict(zip(distinct, sources, strict=True)).__getitem__, texts))
        ranked = []
        for penalty in penalties:
            each = (self._ranked(source, options, penalty) for source in sources)
            own = [[next(each) for part in parts if isinstance(part, Segment)] for parts in split]
            ranked.append(
                [_joined(splitter, *line, options) for line in zip(split, own, strict=True)]
            )
        return ranked

    def score(
        self, sources: Sequence[str], targets: Sequence[str], to: str | None
    ) -> list[PairScore]:
        read, written = self.encode_pairs(sources, targets, to)
        found = zip(self.searcher.score(read, written), written, strict=True)
        return [PairScore(log_probability, len(ids)) for log_probability, ids in found]

    def encode_pairs(
        self, sources: Sequence[str], targets: Sequence[str], to: str | None
    ) -> tuple[list[list[int]], list[list[int]]]:
        """As in training."""
        vocabularies = self.vocabularies
        tags, slots = vocabularies.tags(self.description.direction(to).target), vocabularies.slots
        masked = [
            mask_pair(a.strip(), b.strip(), slots) for a, b in zip(sources, targets, strict=True)
        ]
        read = [tags + ids for ids in vocabularies.source.encode([source for source, _ in masked])]
        return read, vocabularies.target.encode([target for _, target in masked])

    def limit(self, source_tokens: int) -> int:
        """The most tokens that a translation may have."""
        return int(2 * self.description.length_ratio * source_tokens) + 10

    def _search(self, sources: list[_Source], options: Options, no_repeats: int = 0) -> None:
        copies = options.n_best if options.sample else 1
        ids = [source.ids for source in sources for _ in range(copies)]
        limits = [self.limit(len(sentence)) for sentence in ids]
        found = iter(self.searcher.search(ids, limits, options, no_repeats) if ids else [])
        for source in sources:
            source.found = [hypothesis for _ in range(copies) for hypothesis in next(found)]

    def _fill_lists(self, sources: list[_Source], options: Options) -> None:
        """Search more widely where hypotheses only spell the same text in other pieces."""
        decode, wider = self.vocabularies.target.decode, options
        while sources and wider.width < MAX_BEAM:
            wider = replace(options, n_best=min(4 * wider.width, MAX_BEAM))
            sources = [s for s in sources if len({decode(f.ids) for f in s.found}) < options.n_best]
            self._search(sources, wider)

    def _stop_loops(self, sources: list[_Source], options: Options, penalty: float) -> None:
        """Search again where the best output repeats itself, with repeats forbidden."""
        again = defaultdict(list)
        for source in sources:
            ids = max(source.found, key=lambda found: _score(found, penalty)).ids
            if len(ids) >= self.limit(len(source.ids)) or (
                has_loop(ids) and not has_loop(source.ids)
            ):
                source.looped = True
                words = max(len(source.text.split()), len(source.text) / 8)
                again[min(max(round(2.5 * len(source.ids) / words), 3), 16)].append(source)
        for no_repeats, looping in again.items():
            self._search(looping, options, no_repeats)

    def _ranked(
        self, source: _Source, options: Options, penalty: float
    ) -> list[tuple[Hypothesis, int]]:
        """Each with its number of tokens."""
        ranked: list[tuple[Hypothesis, int]] = []
        for found in sorted(source.found, key=lambda found: -_score(found, penalty)):
            text, tokens = self._decode(source, found.ids), len(found.ids) + 1
            if options.sample or all(text != earlier.text for earlier, _ in ranked):
                confidence = math.exp(found.log_probability / tokens)
                ranked.append(
                    (Hypothesis(text, _score(found, penalty), confidence, source.looped), tokens)
                )
            if len(ranked) == options.n_best:
                break
        return ranked

    def _decode(self, source: _Source, ids: list[int]) -> str:
        """An unknown word gives way to the source word that it attended to most."""
        target = self.vocabularies.target
        if not (isinstance(target, WordVocabulary) and UNKNOWN in ids):
            return target.decode(ids)
        words = [
            word.strip(JOINER) for word in self.vocabularies.source.words_of_tokens(source.text)
        ]
        first = len(source.ids) - len(words) - 1  # after the tags
        places = [at for at, word in enumerate(words) if word[:1].isalnum()] or range(len(words))
        attended = [
            words[max(places, key=lambda at: weights[first + at])] if words else ""
            for weights in self.searcher.attended(source.ids, ids)
        ]
        return target.decode(ids, attended)


def _score(found: Found, penalty: float) -> float:
    return float(found.log_probability / (len(found.ids) + 1) ** penalty)


def _joined(
    splitter: LineSplitter,
    line: Line,
    sentences: list[list[tuple[Hypothesis, int]]],
    options: Options,
) -> list[Hypothesis]:
    """A line's best hypotheses, from those of its sentences. Its score is the mean of theirs."""
    # Each choice: its loss of score, and where it departs from the sentences' best.
    choices: list[tuple[float, dict[int, int]]] = [(0, {})]
    if options.sample and sentences:
        choices = [(0, dict.fromkeys(range(len(sentences)), n)) for n in range(options.n_best)]
    for at, ranked in enumerate([] if options.sample else sentences):
        others = [
            (loss + ranked[0][0].score - ranked[rank][0].score, taken | {at: rank})
            for loss, taken in choices
            for rank in range(1, len(ranked))
        ]
        choices = sorted(choices + others, key=lambda choice: choice[0])[: options.n_best]
    found = []
    for _, taken in choices:
        chosen = [ranked[taken.get(at, 0)] for at, ranked in enumerate(sentences)]
        logarithm = sum(math.log(part.confidence) * tokens for part, tokens in chosen)
        found.append(
            Hypothesis(
                text=splitter.join(line, [part.text for part, _ in chosen]),
                score=sum(part.score for part, _ in chosen) / max(len(chosen), 1),
                confidence=math.exp(logarithm / max(sum(tokens for _, tokens in chosen), 1)),
                looped=any(part.looped for part, _ in chosen),
            )
        )
    return found
