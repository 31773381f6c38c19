"""Kills a run twenty times, and compares its weights with those of an undisturbed one."""

import os
import random
import signal
import subprocess
import sys
import time
from collections import Counter
from collections.abc import Callable

from harness import Pipeline, arguments, fresh, multi30k

KILLS = 20
MODEL = {
    "preset": "tiny",
    "architecture": {"encoder_layers": 1, "decoder_layers": 1, "dropout": 0.1},
    "train": {"steps": 1000, "batch_tokens": 500, "save_every": 15, "validate_every": 50}
    | {"validation_sentences": 200, "report_every": 5},
}


def main() -> None:
    args = arguments(__doc__).parse_args()
    config = multi30k(args.data) | {"models": {"main": MODEL}}
    clean = Pipeline(fresh(args.work / "undisturbed"), config, args.cores).run("train")
    victim = Pipeline(fresh(args.work / "killed"), config, args.cores)
    generator, tally = random.Random(0), Counter[str]()
    for kill in range(KILLS):
        moment = ("at random", "while saving", "while validating")[kill % 3]
        number = (signal.SIGKILL, signal.SIGTERM, signal.SIGKILL, signal.SIGINT)[kill % 4]
        process = victim.start("train")
        _await_moment(victim, process, moment, generator)
        os.killpg(process.pid, number)
        process.wait()
        tally[f"{number.name} {moment}"] += 1
    victim.run("train")
    first, second = (p.results.final("main") / "model.safetensors" for p in (clean, victim))
    same = first.read_bytes() == second.read_bytes()
    losses = [[(r["step"], r["loss"]) for r in p.rows("valid")] for p in (clean, victim)]
    print(dict(tally), f"same weights: {same}; same validations: {losses[0] == losses[1]}")
    sys.exit(not same)


def _await_moment(
    pipeline: Pipeline, process: subprocess.Popen[bytes], moment: str, generator: random.Random
) -> None:
    def wait_for(condition: Callable[[], object]) -> None:
        while not condition():
            if process.poll() is not None:
                sys.exit(f"The run ended before it was killed; see {pipeline.folder}.")
            time.sleep(0.002)

    def checkpoints(pattern: str) -> set[str]:
        runs = pipeline.results.runs("main")
        return {path.name for path in runs.glob(f"*/checkpoints/{pattern}")}

    before = checkpoints("step-*")
    if moment == "at random":
        time.sleep(generator.uniform(1, 9))
    elif moment == "while saving":
        wait_for(lambda: checkpoints("step-*") - before)
        stale = checkpoints(".*.partial")
        wait_for(lambda: checkpoints(".*.partial") - stale)
    else:
        wait_for(lambda: checkpoints("step-*[1-9]00") - before or checkpoints("step-*50") - before)
        time.sleep(generator.uniform(0.02, 0.2))


if __name__ == "__main__":
    main()
