"""Default settings on several corpora: scores, the plan's accuracy, and the loop's overhead."""

from harness import Pipeline, aligned_config, arguments, fresh, multi30k

from snakemt.training.job import TrainingJob
from snakemt.training.plan import Plan, planned_steps

FIVE_MINUTES = {"train": {"minutes": 5}}


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("cases", nargs="*", help="default: all")
    args = parser.parse_args()
    japanese = aligned_config(args.data / "japanese", "en", "ja", ("train", "dev", "test"))
    cases = {
        "multi30k-de-epochs": multi30k(args.data) | {"train": {"epochs": 5}},
        "multi30k-fr": multi30k(args.data, "fr") | FIVE_MINUTES,
        "japanese": japanese | FIVE_MINUTES,
        "europarl": aligned_config(args.data / "europarl", "en", "fr", ("2010",)) | FIVE_MINUTES,
        "multi30k-de-open-ended": multi30k(args.data),
    }
    for name in args.cases or cases:
        pipeline = Pipeline(fresh(args.work / name), cases[name], args.cores).run()
        print(f"{name}: {describe(pipeline)}", flush=True)


def describe(pipeline: Pipeline) -> str:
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
        f"width {plan.recipe.architecture.width}, {last['epoch']:.1f} epochs, "
        f"{last['step']} steps in {last['seconds']:.0f} s "
        f"(planned: {steps} in {steps * plan.measurement.seconds_per_step:.0f} s); "
        f"saving, validating and reporting {1 - in_steps / last['seconds']:.1%}; "
        f"whole pipeline {pipeline.seconds:.0f} s"
    )


if __name__ == "__main__":
    main()
