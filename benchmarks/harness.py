"""What the benchmarks share: their arguments, their data, and running the pipeline."""

import argparse
import json
import shutil
import subprocess
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemt.corpus.formats.lines import split_lines, text_blocks
from snakemt.corpus.formats.opening import opened
from snakemt.layout import Results
from snakemt.scoring.stored import read_scores
from snakemt.training.journal import Row, read_rows

MULTI30K_PARTS = ("train", "val", "test_2016_flickr")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=absolute, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--work", type=absolute, default=Path(__file__).resolve().parent / "work")
    parser.add_argument("--cores", type=int, default=2)
    return parser


def absolute(path: str) -> Path:
    return Path(path).absolute()


def lines_of(path: Path) -> list[str]:
    with opened(str(path)) as file:
        return list(split_lines(text_blocks(file, str(path), None)))


def fresh(folder: Path) -> Path:
    shutil.rmtree(folder, ignore_errors=True)
    folder.mkdir(parents=True)
    return folder


def aligned_config(
    folder: Path, source: str, target: str, parts: tuple[str, ...]
) -> dict[str, Any]:
    """`parts` are the names of the training files, then of any validation and test files."""
    return {"source": source, "target": target} | {
        key: {part: {"files": {side: f"{folder}/{part}.{side}.gz" for side in (source, target)}}}
        for key, part in zip(("corpora", "valid", "test"), parts, strict=False)
    }


def multi30k(data: Path, target: str = "de") -> dict[str, Any]:
    return aligned_config(data / "multi30k", "en", target, MULTI30K_PARTS)


def write_europarl_like(data: Path, folder: Path, pairs: int) -> dict[str, str]:
    """Europarl's pairs over and over, made distinct by a made-up name for each round."""
    for side in "en", "fr":
        lines = lines_of(data / "europarl" / f"2010.{side}.gz")
        with (folder / f"large.{side}").open("w", encoding="utf-8") as file:
            for turn, start in enumerate(range(0, pairs, len(lines))):
                name = "K" + "".join(chr(ord("a") + int(digit)) for digit in str(turn))
                file.writelines(f"{name}: {line}\n" for line in lines[: pairs - start])
    return {side: str(folder / f"large.{side}") for side in ("en", "fr")}


@dataclass
class Pipeline:
    folder: Path
    config: dict[str, Any]
    cores: int
    seconds: float = 0.0

    @property
    def results(self) -> Results:
        return Results(self.folder / "results")

    def start(self, *targets: str, wrapper: tuple[str, ...] = ()) -> subprocess.Popen[bytes]:
        (self.folder / "config.yaml").write_text(json.dumps(self.config))
        options = [f"--cores={self.cores}", "--resources", "gpu=0"]
        with (self.folder / "output.txt").open("ab") as output:
            return subprocess.Popen(
                [*wrapper, sys.executable, "-m", "snakemt", "run", *targets, *options],
                cwd=self.folder,
                stdout=output,
                stderr=output,
                start_new_session=True,
            )

    def run(self, *targets: str, wrapper: tuple[str, ...] = ()) -> "Pipeline":
        started = time.monotonic()
        if self.start(*targets, wrapper=wrapper).wait():
            sys.exit(f"The pipeline failed; see {self.folder / 'output.txt'}.")
        self.seconds = time.monotonic() - started
        return self

    def rows(self, event: str) -> list[Row]:
        return [row for row in read_rows(self.results.metrics("main")) if row["event"] == event]

    def score(self, metric: str = "bleu") -> float:
        return float(read_scores(self.results)[0][metric])
