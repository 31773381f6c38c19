"""Where a training step's time goes on a CPU, on Multi30k. Run nothing else meanwhile."""

from collections import Counter
from typing import Any

import torch
from gpu import matrix_peak, own_loop, timed
from harness import Pipeline, arguments, fresh, multi30k

from snakemt.allocator import tune_memory
from snakemt.model.device import DTYPES
from snakemt.training.job import TrainingJob
from snakemt.training.planning import settle_plan

CPU, PRODUCTS = torch.device("cpu"), {"mm", "addmm_", "bmm", "baddbmm"}
SIZES: dict[str, dict[str, Any]] = {
    "auto's smallest": {"architecture": {"dropout": 0}},
    "Eole's size": {"preset": "small", "architecture": {"dropout": 0.1}, "vocab": {"size": 8000}},
}


def main() -> None:
    args = arguments(__doc__).parse_args()
    tune_memory()
    torch.set_num_threads(args.cores)
    cases = [(size, precision) for size in SIZES for precision in ("bf16", "fp32")]
    models = {
        f"m{number}": SIZES[size] | {"train": {"epochs": 1.5, "precision": precision}}
        for number, (size, precision) in enumerate(cases)
    }
    config = multi30k(args.data) | {"models": models}
    results = (
        Pipeline(fresh(args.work / "profile"), config, args.cores).run("clean", "shard").results
    )
    for name, (size, precision) in zip(models, cases, strict=True):
        job = TrainingJob(results, name)
        recipe = settle_plan(job, None).recipe
        update, steps = own_loop(job, recipe, CPU), 20_000 // recipe.batch.tokens
        timed(update, steps // 2, CPU)  # compiles the usual shapes
        speed, peak = timed(update, steps, CPU), matrix_peak(DTYPES[precision], CPU)
        share = 6 * job.tables.parameters(recipe.architecture) * speed / peak
        # The profiler's records would otherwise push tensors into memory that is yet to be mapped.
        [torch.ones(2**22) for _ in range(16)].clear()
        with torch.profiler.profile() as profile:
            list(map(update, range(3)))
        times: Counter[str] = Counter()
        for event in profile.key_averages():
            key = event.key.removeprefix("aten::")
            times["products" if key in PRODUCTS else key] += event.self_cpu_time_total
        parts = (f"{key} {time / times.total():.0%}" for key, time in times.most_common(6))
        print(
            f"{size}, {precision}: {speed:,.0f} target tokens/s, {share:.0%} of the peak of "
            f"{peak / 1e9:,.0f} GFLOP/s; {', '.join(parts)}"
        )


if __name__ == "__main__":
    main()
