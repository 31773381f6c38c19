"""What the benchmarks share: their arguments, their data, and running the pipeline."""

import argparse
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from snakemt.corpus.formats.lines import split_lines, text_blocks
from snakemt.corpus.formats.opening import opened
from snakemt.files import read_json, read_json_lines, write_lines
from snakemt.layout import Results
from snakemt.scoring.stored import read_scores
from snakemt.training.journal import Row

MULTI30K_PARTS = ("train", "val", "test_2016_flickr")


def arguments(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=absolute, required=True, help="see docs/benchmarks.md")
    parser.add_argument("--work", type=absolute, default=Path(__file__).resolve().parent / "work")
    parser.add_argument("--cores", type=int, default=2)
    parser.add_argument("--rounds", type=int, default=1, help="seeds, or repeats of a timing")
    parser.add_argument("--resume", action="store_true", help="go on in the last run's folders")
    return parser


def run_cases(
    description: str | None, cases: list[Callable[[Any], None]], peers: tuple[str, ...] = ()
) -> None:
    """A script's main: each case is a function that prints its figures."""
    parser, named = arguments(description), {c.__name__.replace("_", "-"): c for c in cases}
    parser.add_argument("cases", nargs="+", choices=[*named, "all"])
    parser.add_argument("--only", nargs="+", metavar="CORPUS", help="of a case's corpora")
    parser.add_argument("--sizes", nargs="+", type=int, help="of a case's inputs, in lines")
    for peer in peers:
        parser.add_argument(f"--{peer}", type=absolute, default=peer, help="its program")
    args = parser.parse_args(namespace=argparse.Namespace(started=time.time()))
    os.environ["OMP_NUM_THREADS"] = str(args.cores)
    for name in named if "all" in args.cases else args.cases:
        named[name](args)


def work_folder(args: argparse.Namespace, name: str) -> Path:
    folder: Path = args.work / name
    return folder if args.resume and folder.exists() else fresh(folder)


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


def first_pairs(config: dict[str, Any], folder: Path, count: int) -> dict[str, Any]:
    """A corpus of the start of the config's only one."""
    (corpus,) = config["corpora"].values()
    for side, path in corpus["files"].items():
        write_lines(folder / f"first.{side}", lines_of(Path(path))[:count])
    return {"files": {side: str(folder / f"first.{side}") for side in corpus["files"]}}


def write_europarl_like(data: Path, folder: Path, pairs: int) -> dict[str, str]:
    """Europarl's pairs over and over, made distinct by a made-up name for each round."""
    for side in "en", "fr":
        lines = lines_of(data / "europarl" / f"2010.{side}.gz")
        with (folder / f"large.{side}").open("w", encoding="utf-8") as file:
            for turn, start in enumerate(range(0, pairs, len(lines))):
                name = "K" + "".join(chr(ord("a") + int(digit)) for digit in str(turn))
                file.writelines(f"{name}: {line}\n" for line in lines[: pairs - start])
    return {side: str(folder / f"large.{side}") for side in ("en", "fr")}


def seconds_of(command: list[Any], **options: Any) -> float:
    """From start to end of the process."""
    started = time.monotonic()
    subprocess.run(command, capture_output=True, check=True, **options)
    return time.monotonic() - started


def timed_translation(model: Path, source: Path, *options: str) -> float:
    command = [sys.executable, "-m", "snakemt", "translate", str(model), "--cpu", *options]
    with source.open() as lines:
        return seconds_of(command, stdin=lines)


def distinct_captions(data: Path, folder: Path, count: int = 10_000) -> Path:
    """A file of English lines to time translation on."""
    lines = list(dict.fromkeys(lines_of(data / "multi30k" / "train.en.gz")))
    write_lines(folder / "captions.en", lines[:count])
    return folder / "captions.en"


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

    def rows(self, event: str, model: str = "main") -> list[Row]:
        return [
            row for row in read_json_lines(self.results.metrics(model)) if row["event"] == event
        ]

    def findings(self) -> list[str]:
        return sorted({finding["kind"] for finding in read_json(self.results.findings)})

    def scores(self, **wanted: str) -> dict[str, str]:
        """The first row of scores.tsv with these values."""
        return next(row for row in read_scores(self.results) if wanted.items() <= row.items())

    def score(self, metric: str = "bleu", **wanted: str) -> float:
        return float(self.scores(**wanted)[metric])
