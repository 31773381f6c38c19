"""The corpora of the race, as plain files that both toolkits read."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from harness import MULTI30K_PARTS, lines_of

from snakemt.corpus.keys import shuffled
from snakemt.files import write_lines

PARTS = ("train", "valid", "test")
HELD_OUT = 500
Rows = list[tuple[str, ...]]


@dataclass(frozen=True)
class Contest:
    source: str
    target: str
    folder: Path

    def file(self, part: str, language: str) -> Path:
        return self.folder / f"{part}.{language}"

    @property
    def config(self) -> dict[str, Any]:
        sides = self.source, self.target
        return {"source": self.source, "target": self.target} | {
            key: {part: {"files": {side: str(self.file(part, side)) for side in sides}}}
            for key, part in zip(("corpora", "valid", "test"), PARTS, strict=True)
        }


def contest(name: str, data: Path, work: Path, pairs: int | None = None) -> Contest:
    """`pairs` cuts the training text short."""
    source, target, read = CONTESTS[name]
    found = Contest(source, target, work / "text" / f"{name}-{pairs or 'whole'}")
    found.folder.mkdir(parents=True, exist_ok=True)
    for part, rows in zip(PARTS, read(data), strict=True):
        sides = zip(*rows[: pairs if part == "train" else None], strict=True)
        for language, lines in zip((source, target), sides, strict=True):
            write_lines(found.file(part, language), list(lines))
    return found


def _aligned(stem: Path, *languages: str) -> Rows:
    return list(zip(*(lines_of(Path(f"{stem}.{side}.gz")) for side in languages), strict=True))


def _multi30k(data: Path) -> list[Rows]:
    return [_aligned(data / "multi30k" / part, "en", "de") for part in MULTI30K_PARTS]


def _japanese(data: Path) -> list[Rows]:
    return [_aligned(data / "japanese" / part, "en", "ja") for part in ("train", "dev", "test")]


def _europarl(data: Path) -> list[Rows]:
    return _drawn(_aligned(data / "europarl" / "2010", "en", "fr"), 15_000)


def _tatoeba(data: Path) -> list[Rows]:
    rows = [tuple(line.split("\t")[::-1]) for line in lines_of(data / "tatoeba" / "en-de.tsv.gz")]
    return _drawn(rows, 20_000)


def _drawn(rows: Rows, pairs: int) -> list[Rows]:
    """At random, with no sentence of either side twice."""
    for side in 0, 1:
        rows = list({row[side]: row for row in rows if row[side].strip()}.values())
    rows = [rows[at] for at in shuffled(len(rows), 0)[: pairs + 2 * HELD_OUT]]
    return [rows[:pairs], rows[pairs:-HELD_OUT], rows[-HELD_OUT:]]


CONTESTS = {
    "multi30k": ("en", "de", _multi30k),
    "europarl": ("en", "fr", _europarl),
    "japanese": ("en", "ja", _japanese),
    "tatoeba": ("de", "en", _tatoeba),
}
