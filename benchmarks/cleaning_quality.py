"""What cleaning drops of labelled web pairs, of clean corpora, and of planted noise."""

import random
from collections import Counter
from pathlib import Path
from typing import Any

import pandas as pd
from harness import Pipeline, arguments, fresh, lines_of, multi30k

from snakemt.files import read_json, write_lines

CLEAN_CORPORA = [
    *(("en", code, "ntrex/news.{}") for code in ("de", "fr", "ne", "zh")),
    ("zh", "ne", "ntrex/news.{}"),
    ("en", "de", "multi30k/train.{}.gz"),
    ("en", "fr", "multi30k/train.{}.gz"),
    ("ne", "en", "nepali/?.{}.gz"),
    ("en", "ja", "japanese/train.{}.gz"),
    ("fr", "fon", "fon/train.{}.gz"),
]
NOISE = ("misaligned", "copied", "wrong language")


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("cases", nargs="+", choices=["paracrawl", "clean", "noise", "noise-bleu"])
    args = parser.parse_args()

    def run(config: dict[str, Any], *targets: str) -> Pipeline:
        return Pipeline(fresh(args.work / "cleaning"), config, args.cores).run(*targets)

    for strict in (False, True) if "paracrawl" in args.cases else ():
        file = args.data / "paracrawl" / "en-de.tsv"
        labels = dict(enumerate((line.split("\t")[2] for line in lines_of(file)), 1))
        corpus = {"file": str(file), "clean": {"strict": strict}}
        gone = _dropped_shares(run(_config("en", "de", corpus), "clean"), labels, {"A": "L"})
        print(
            f"ParaCrawl, strict {strict}: keeps {1 - gone['V']:.1%} of V, "
            f"drops {gone['L']:.1%} of A and L"
        )
    if "clean" in args.cases:
        corpora = {
            f"{name} {a}-{b}": _config(
                a, b, {"files": {x: str(args.data / name.format(x)) for x in (a, b)}}
            )
            for a, b, name in CLEAN_CORPORA
        }
        files = {
            "source": str(args.data / "jfleg/dev.src"),
            "target": str(args.data / "jfleg/dev.ref0"),
        }
        for name, config in (corpora | {"jfleg": _config("en", "en", {"files": files})}).items():
            stats = read_json(run(config, "clean").results.stats("c"))
            dropped = {rule: count for rule, count in stats["dropped"].items() if count}
            kept = (stats["kept"] + stats["held_out"]) / (
                stats["read"] - dropped.pop("duplicate", 0)
            )
            print(f"{name}: keeps {kept:.1%} of the distinct pairs; drops {dropped}", flush=True)
    if {"noise", "noise-bleu"} & set(args.cases):
        labels, corpus = _noisy_multi30k(args.data, fresh(args.work / "noisy"))
        config = multi30k(args.data) | {"corpora": {"c": corpus}, "train": {"epochs": 5}}
        pipeline = run(config, "report" if "noise-bleu" in args.cases else "clean")
        print(
            {kind: f"{share:.1%}" for kind, share in _dropped_shares(pipeline, labels, {}).items()}
        )
        if "noise-bleu" in args.cases:
            print(f"BLEU after five epochs: {pipeline.score():.2f}")


def _config(source: str, target: str, corpus: dict[str, Any]) -> dict[str, Any]:
    return {"source": source, "target": target, "corpora": {"c": corpus}}


def _dropped_shares(
    pipeline: Pipeline, labels: dict[int, str], merged: dict[str, str]
) -> dict[str, float]:
    labels = {line: merged.get(label, label) for line, label in labels.items()}
    dropped = Counter(map(labels.get, pd.read_parquet(pipeline.results.rejected("c")).line))
    return {label: dropped[label] / count for label, count in Counter(labels.values()).items()}


def _noisy_multi30k(data: Path, folder: Path) -> tuple[dict[int, str], dict[str, Any]]:
    """Multi30k with 30% more pairs, a tenth of each kind of noise."""
    en, de, fr = (lines_of(data / "multi30k" / f"train.{side}.gz") for side in ("en", "de", "fr"))
    generator = random.Random(0)
    rows = [(source, target, "clean") for source, target in zip(en, de, strict=True)]
    for kind, targets in zip(NOISE, (generator.sample(de, len(de)), en, fr), strict=True):
        rows += [(en[i], targets[i], kind) for i in generator.sample(range(len(en)), len(en) // 10)]
    generator.shuffle(rows)
    sources, targets, kinds = map(list, zip(*rows, strict=True))
    write_lines(folder / "en", sources)
    write_lines(folder / "de", targets)
    return dict(enumerate(kinds, 1)), {"files": {side: str(folder / side) for side in ("en", "de")}}


if __name__ == "__main__":
    main()
