"""Default settings: scores, the plan's accuracy, the loop's overhead, and the published score."""

from argparse import Namespace
from pathlib import Path

import sacrebleu
from harness import (
    MULTI30K_PARTS,
    Pipeline,
    aligned_config,
    fresh,
    lines_of,
    multi30k,
    run_cases,
    work_folder,
)

from snakemt.training.job import TrainingJob
from snakemt.training.plan import Plan, planned_steps

PUBLISHED_MINUTES = 46


def five_minutes(args: Namespace) -> None:
    cases = {
        "multi30k-fr": multi30k(args.data, "fr"),
        "japanese": aligned_config(args.data / "japanese", "en", "ja", ("train", "dev", "test")),
        "europarl": aligned_config(args.data / "europarl", "en", "fr", ("2010",)),
    }
    for name, config in cases.items():
        run = Pipeline(fresh(args.work / name), config | {"train": {"minutes": 5}}, args.cores)
        print(f"{name}: {_described(run.run())}", flush=True)


def open_ended(args: Namespace) -> None:
    run = Pipeline(work_folder(args, "open-ended"), multi30k(args.data), args.cores)
    print(_described(run.run()))


def published(args: Namespace) -> None:
    """Multi30k as papers use it, scored as they do: with no further tokenisation."""
    parts = tuple(f"{part}.lc.tok" for part in MULTI30K_PARTS)
    config = aligned_config(args.data / "multi30k", "en", "de", parts)
    references = lines_of(Path(config["test"][parts[2]]["files"]["de"]))
    for key in "corpora", "valid", "test":
        config[key] = {key: config[key].popitem()[1]}
    for seed in range(1, args.rounds + 1):
        config |= {"seed": seed, "train": {"minutes": PUBLISHED_MINUTES}}
        run = Pipeline(work_folder(args, f"published-{seed}"), config, args.cores).run()
        outputs = lines_of(run.results.translation("main", "test", "en-de"))
        bleu = sacrebleu.corpus_bleu(outputs, [references], tokenize="none", force=True)
        print(f"Seed {seed}: {bleu.score:.2f} as published. {_described(run)}", flush=True)


def _described(pipeline: Pipeline) -> str:
    job = TrainingJob(pipeline.results, "main")
    plan, last = Plan.load(job.run.plan), pipeline.rows("valid")[-1]
    in_steps = tokens = 0
    for row in pipeline.rows("train"):
        in_steps += (row["target_tokens"] - tokens) / row["target_tokens_per_second"]
        tokens = row["target_tokens"]
    steps = planned_steps(job, plan) or last["step"]
    assert plan.measurement
    return (
        f"BLEU {pipeline.score():.2f}, chrF {pipeline.score('chrf'):.2f}; "
        f"{plan.recipe.architecture}; {last['epoch']:.1f} epochs, "
        f"{last['step']} steps in {last['seconds']:.0f} s "
        f"(planned: {steps} in {steps * plan.measurement.seconds_per_step:.0f} s); "
        f"saving, validating and reporting {1 - in_steps / last['seconds']:.1%}; "
        f"whole pipeline {pipeline.seconds:.0f} s"
    )


if __name__ == "__main__":
    run_cases(__doc__, [five_minutes, open_ended, published])
