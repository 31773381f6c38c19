"""Changes to auto's recipe, one run each, judged on validation sets. Each run has one core."""

import json
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from dataclasses import asdict
from functools import partial, reduce
from pathlib import Path
from typing import Any

import torch
from contests import CONTESTS, contest
from harness import Pipeline, arguments, fresh

from snakemt.allocator import tune_memory
from snakemt.layout import Results
from snakemt.training.job import TrainingJob
from snakemt.training.planning import settle_plan
from snakemt.training.recipe import Recipe
from snakemt.training.trainer import Trainer


def main() -> None:
    parser = arguments(__doc__)
    parser.add_argument("changes", nargs="*", help="such as 'weight_decay=0 architecture.width=64'")
    parser.add_argument("--only", nargs="+", default=[*CONTESTS], choices=CONTESTS)
    parser.add_argument("--pairs", type=int, help="the first so many of each corpus")
    parser.add_argument("--epochs", type=float, required=True)
    args = parser.parse_args()
    changes = ["", *args.changes]
    for name in args.only:
        config = contest(name, args.data, args.work, args.pairs).config
        for seed in range(1, args.rounds + 1):
            config |= {"seed": seed, "train": {"epochs": args.epochs, "validation_beam": 4}}
            run = Pipeline(fresh(args.work / "ablation"), config, args.cores).run("clean", "shard")
            auto = settle_plan(TrainingJob(run.results, "main"), None).recipe
            recipes = [_changed(auto, change) for change in changes]
            with ProcessPoolExecutor(args.cores, max_tasks_per_child=1) as pool:
                figures = pool.map(partial(tried, run.results), recipes)
                for change, found in zip(changes, figures, strict=True):
                    print(f"{name}, seed {seed}, {change or 'auto'}: {found}", flush=True)


def tried(results: Results, recipe: Recipe) -> str:
    tune_memory()
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        job = TrainingJob(Results(shutil.copytree(results.root, Path(folder, "results"))), "main")
        trainer, started = Trainer(job, recipe, torch.device("cpu")), time.process_time()
        trainer.train()
        seconds, scores = time.process_time() - started, trainer.history.at(trainer.now.step)
    return (
        f"cross-entropy {scores['cross_entropy']:.3f}, BLEU {scores['bleu']:.2f}, "
        f"chrF {scores['chrf']:.2f}, accuracy {scores['accuracy']:.2f}; "
        f"{trainer.now.step} steps in {seconds:.0f} s"
    )


def _changed(recipe: Recipe, change: str) -> Recipe:
    """The keys are those of a run's plan.json. Only the end is validated."""
    settings: dict[str, Any] = asdict(recipe) | {"validate_every": [10**9, "steps"]}
    for assignment in change.split():
        path, _, value = assignment.partition("=")
        *sections, key = path.split(".")
        try:
            section = reduce(dict.__getitem__, sections, settings)
            del section[key]
            section[key] = json.loads(value)
        except (KeyError, TypeError, ValueError):
            raise SystemExit(
                f"{assignment}: give key=value, as in {json.dumps(settings)}"
            ) from None
    return Recipe.from_json(settings)


if __name__ == "__main__":
    main()
