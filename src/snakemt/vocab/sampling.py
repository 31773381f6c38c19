"""The text that a vocabulary is learned from."""

from collections import Counter, defaultdict
from dataclasses import dataclass

import numpy as np

from snakemt.config.jobs import VocabLearning
from snakemt.corpus.keys import scramble
from snakemt.corpus.stored import read_batches
from snakemt.files import read_json
from snakemt.layout import Results

_BALANCE = 0.3  # of three or more languages, each one's share follows its size to this power
_MOST_REPEATS = 20


@dataclass(frozen=True)
class Sample:
    languages: dict[str, list[str]]
    characters: int  # of the text that it was drawn from

    @property
    def texts(self) -> list[str]:
        return [text for texts in self.languages.values() for text in texts]


def draw_sample(results: Results, settings: VocabLearning, side: str, balanced: bool) -> Sample:
    """`side` is `source`, `target` or `joint`."""
    columns = [
        (part, at)
        for part in settings.parts
        for at in (0, 1)
        if side in ("joint", "source" if at == part.reversed else "target")
    ]
    sizes: Counter[str] = Counter()
    for part, at in columns:
        stats = read_json(results.stats(part.corpus))["pairs"][part.pair.label]
        sizes[part.pair[at]] += stats["characters"][at]
    power = _BALANCE if balanced and len(sizes) > (2 if side == "joint" else 1) else 1
    wanted = min(settings.vocab.sample_characters, sizes.total())
    scale = wanted / sum(size**power for size in sizes.values())
    rates = {name: min(scale * n**power / n, _MOST_REPEATS) for name, n in sizes.items()}

    found: dict[str, list[str]] = defaultdict(list)
    for part, at in columns:
        seen, (whole, fraction) = 0, divmod(round(rates[part.pair[at]], 9), 1)
        for batch in read_batches(results.kept(part.corpus), part.pair.label):
            chosen = scramble(np.arange(seen, seen + len(batch)), settings.seed) < fraction * 2**64
            chosen[:1] |= not (seen or whole)
            rows = np.repeat(np.arange(len(batch)), chosen + int(whole))
            found[part.pair[at]] += batch[part.pair.sides[at]].take(rows).to_pylist()
            seen += len(batch)
    if not balanced:
        # Frequencies count here, and a distilled corpus repeats its sources.
        found = {language: list(dict.fromkeys(texts)) for language, texts in found.items()}
    return Sample(dict(found), sizes.total())
