"""The time to a quality: Eole's five epochs, and the budget in which snakemt scores the same."""

import math
import time
from argparse import Namespace
from dataclasses import asdict, dataclass
from pathlib import Path

from contests import Contest
from eole_peer import Eole, Setting, Trained
from harness import Pipeline, fresh
from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter, ScalarFormatter

from snakemt.files import read_json, write_json

EPOCHS = 5
STRIDE, MOST_RUNS = 1.4, 5  # from one budget to the next


@dataclass(frozen=True)
class Finish:
    bleu: float
    training: float  # seconds, up to the last step
    whole: float  # seconds, from raw text to the score


@dataclass(frozen=True)
class Pace:
    """What Eole did."""

    finish: Finish
    trained: Trained


def eole_pace(args: Namespace, name: str, text: Contest, setting: Setting) -> Pace:
    """Run once for all cases; `--resume` also keeps it from one command to the next."""
    stored = args.work / f"eole-{name}" / "pace.json"
    if not (stored.exists() and (args.resume or stored.stat().st_mtime > args.started)):
        eole, started = Eole(args.eole, fresh(stored.parent), args.cores, text), time.monotonic()
        trained = eole.train(EPOCHS, setting)
        finish = Finish(eole.bleu(), trained.seconds, time.monotonic() - started)
        write_json(stored, asdict(Pace(finish, trained)))
    found = read_json(stored)
    return Pace(Finish(**found["finish"]), Trained(**found["trained"]))


def chase(
    args: Namespace, name: str, text: Contest, goal: Finish, first_ratio: float, seed: int
) -> list[Finish]:
    """Whole runs, shortest first, with budgets that lie on both sides of the goal's BLEU."""
    seconds, runs = goal.training / first_ratio, list[Finish]()
    while len({run.bleu >= goal.bleu for run in runs}) < 2 and len(runs) < MOST_RUNS:
        # A run ends with the step in which its budget runs out.
        config = text.config | {"seed": seed, "train": {"minutes": round(seconds / 60 - 0.002, 3)}}
        run = Pipeline(fresh(args.work / f"race-{name}"), config, args.cores).run("score")
        runs.append(Finish(run.score(), run.rows("train")[-1]["seconds"], run.seconds))
        print(f"  seed {seed}: {described(runs[-1], goal)}", flush=True)
        seconds *= 1 / STRIDE if runs[-1].bleu >= goal.bleu else STRIDE
    return sorted(runs, key=lambda run: run.training)


def level_with(goal: Finish, runs: list[Finish]) -> Finish | None:
    """Between the two runs around the goal, taking BLEU as linear in the log of the time."""
    for short, long in zip(runs, runs[1:], strict=False):
        if short.bleu < goal.bleu <= long.bleu:
            share = (goal.bleu - short.bleu) / (long.bleu - short.bleu)
            training = short.training * math.pow(long.training / short.training, share)
            rest = (short.whole - short.training + long.whole - long.training) / 2
            return Finish(goal.bleu, training, training + rest)
    return runs[0] if runs[0].bleu >= goal.bleu else None


def described(own: Finish, goal: Finish) -> str:
    return (
        f"BLEU {own.bleu:.2f} after {own.training:.1f} s ({goal.training / own.training:.1f}x); "
        f"text to score {own.whole:.1f} s ({goal.whole / own.whole:.1f}x)"
    )


def plot(work: Path) -> None:
    """A panel for each race that has been run in this folder."""
    races = sorted(work.glob("eole-*/chased.json"))
    rows, columns = math.ceil(len(races) / 3), min(len(races), 3)
    figure = Figure((3 * columns, 2.7 * rows), layout="constrained")
    panels = [figure.add_subplot(rows, columns, at + 1) for at in range(len(races))]
    for axes, race in zip(panels, races, strict=True):
        name, goal = race.parent.name.removeprefix("eole-"), read_json(race.with_name("pace.json"))
        axes.axhline(goal["finish"]["bleu"], color="grey", linestyle=":", linewidth=1)
        for label, style, runs in (
            ("Eole", "s", [goal["finish"]]),
            ("snakemt", "o", read_json(race)),
        ):
            axes.plot(
                *([run[key] for run in runs] for key in ("training", "bleu")), style, label=label
            )
        axes.set(xscale="log", title=name, xlabel="Seconds of training", xticks=[10, 30, 100, 300])
        axes.xaxis.set_major_formatter(ScalarFormatter())
        axes.xaxis.set_minor_formatter(NullFormatter())
        axes.margins(0.12)
    figure.supylabel("BLEU", fontsize="medium")
    figure.legend(*panels[0].get_legend_handles_labels(), loc="outside lower center", ncols=2)
    figure.savefig(work / "race.png", dpi=110)
