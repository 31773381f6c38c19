"""Back-translation, distillation and filtering on Multi30k, with default settings."""

import random
from argparse import Namespace
from statistics import median

import pandas as pd
from harness import (
    MULTI30K_PARTS,
    Pipeline,
    distinct_captions,
    first_pairs,
    lines_of,
    multi30k,
    run_cases,
    timed_translation,
    work_folder,
)

from snakemt import Translator
from snakemt.files import write_lines
from snakemt.scoring.metrics import Scorer

BOTH_WAYS = ["en>de", "de>en"]


def back_translation(args: Namespace) -> None:
    folder, config = work_folder(args, "back-translation"), multi30k(args.data)
    write_lines(folder / "rest.de", lines_of(args.data / "multi30k" / "train.de.gz")[5000:])
    config["corpora"] = {
        "first": first_pairs(config, folder, 5000),
        "back": {"text": {"de": "rest.de"}, "translated_by": "reverse"},
    }
    config["models"] = {
        "baseline": {"corpora": ["first"]},
        "reverse": {"corpora": ["first"], "directions": ["de>en"]},
        "improved": {"corpora": ["first", "back"], "train": {"epochs": 16}},
    }
    run = Pipeline(folder, config, args.cores).run()
    for model in config["models"]:
        row, last = run.scores(model=model), run.rows("valid", model)[-1]
        print(f"{model}: BLEU {row['bleu']} in {last['seconds']:.0f} s; p {row['bleu_p']}")


def distillation(args: Namespace) -> None:
    config = multi30k(args.data)
    config["corpora"]["taught"] = {"corpus": "train", "translated_by": "teacher"}
    config["models"] = {
        "teacher": {"corpora": ["train"], "preset": "small", "train": {"epochs": 6}},
        "student": {"corpora": ["train", "taught"], "preset": "student", "train": {"epochs": 8}},
    }
    run = Pipeline(work_folder(args, "distillation"), config, args.cores).run("report", "export")
    sides = (args.data / "multi30k" / f"{MULTI30K_PARTS[2]}.{side}.gz" for side in ("en", "de"))
    sources, references = map(lines_of, sides)
    for model in config["models"]:
        greedy = Translator(run.results.export(model)).translate(sources, beam=1)
        print(
            f"{model}: BLEU {run.score(model=model):.2f}; "
            f"exported and greedy {Scorer([references]).bleu(greedy):.2f}"
        )


def student_speed(args: Namespace) -> None:
    """After `distillation`. Run nothing else meanwhile."""
    folder = args.work / "distillation"
    captions, exports = distinct_captions(args.data, folder), folder / "results" / "export"
    cases = [("student", 1), ("teacher", 1), ("teacher", 4)]
    rounds = [
        [timed_translation(exports / model, captions, f"--beam={beam}") for model, beam in cases]
        for _ in range(3)
    ]
    seconds = list(map(median, zip(*rounds, strict=True)))
    for (model, beam), taken in zip(cases, seconds, strict=True):
        print(f"{model}, beam {beam}: {taken:.2f} s, {taken / seconds[0]:.2f}x the student's")


def filtering(args: Namespace) -> None:
    folder, config = work_folder(args, "filtering"), multi30k(args.data)
    files = config["corpora"]["train"]["files"]
    targets = lines_of(args.data / "multi30k" / "train.de.gz")
    bad = random.Random(0).sample(range(len(targets)), round(0.3 * len(targets)))
    moved = dict(zip(bad, bad[1:] + bad[:1], strict=True))
    write_lines(folder / "noisy.de", [targets[moved.get(row, row)] for row in range(len(targets))])
    config["clean"] = dict.fromkeys(["drop_misaligned", "drop_number_mismatch"], False)
    config["clean"]["max_length_ratio"] = 100
    config["corpora"] = {"noisy": {"files": files | {"de": "noisy.de"}}}
    config["models"] = {}
    for name, directions in ("one-way", BOTH_WAYS[:1]), ("two-way", BOTH_WAYS):
        config["corpora"][name] = {"corpus": "noisy", "filtered_by": name}
        config["models"][name] = {"directions": directions, "train": {"epochs": 3}}
    run = Pipeline(folder, config, args.cores).run()
    for name in config["models"]:
        kept = pd.read_parquet(run.results.kept(name)).line.sub(1).isin(bad)
        good = len(targets) - len(bad)
        print(
            f"{name}: removes {1 - kept.sum() / len(bad):.1%} of the bad, "
            f"keeps {(~kept).sum() / good:.1%} of the good"
        )


if __name__ == "__main__":
    run_cases(__doc__, [back_translation, distillation, student_speed, filtering])
