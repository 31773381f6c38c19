"""A validation or test set as the pipeline stores it: plain aligned text."""

from dataclasses import dataclass
from pathlib import Path

from snakemt.files import read_lines, write_lines, written_aside


@dataclass(frozen=True)
class EvaluationSet:
    sources: list[str]
    references: list[list[str]]  # [reference, line]

    @classmethod
    def load(cls, folder: Path) -> "EvaluationSet":
        references = sorted(folder.glob("reference-*.txt"))
        return cls(read_lines(folder / "source.txt"), list(map(read_lines, references)))

    def save(self, folder: Path) -> None:
        with written_aside(folder) as aside:
            write_lines(aside / "source.txt", self.sources)
            for number, lines in enumerate(self.references, 1):
                write_lines(aside / f"reference-{number}.txt", lines)

    def subset(self, rows: list[int]) -> "EvaluationSet":
        sides = [[lines[row] for row in rows] for lines in [self.sources, *self.references]]
        return EvaluationSet(sides[0], sides[1:])
