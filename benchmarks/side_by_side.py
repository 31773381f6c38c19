"""The peers and this pipeline in turn, on the same data. Run nothing else meanwhile."""

import sys
from argparse import Namespace
from collections.abc import Callable, Mapping
from dataclasses import asdict
from functools import partial
from pathlib import Path
from statistics import median
from typing import Any

from contests import CONTESTS, contest
from eole_peer import USUAL, WITH_DROPOUT, Eole, Setting
from harness import (
    Pipeline,
    distinct_captions,
    fresh,
    run_cases,
    seconds_of,
    timed_translation,
    write_europarl_like,
)
from opus_peer import SAME_RULES, opusfilter_seconds
from race import Pace, chase, described, eole_pace, level_with, plot

from snakemt.files import read_json, write_json
from snakemt.training.auto import LADDER

OUR_SIZE = Setting(LADDER[0].architecture, vocab_size=4000, rate=0.004)
FROM_PYTHON = """
import sys, snakemt
snakemt.Translator(sys.argv[1], gpu=False).translate(open(sys.argv[2]).read().splitlines())
"""


def time_to_quality(args: Namespace) -> None:
    for name in args.only or CONTESTS:
        _race(args, name, name, USUAL, 14)


def with_dropout(args: Namespace) -> None:
    _race(args, "with-dropout", "multi30k", WITH_DROPOUT, 20)


def same_small_model(args: Namespace) -> None:
    _race(args, "small-model", "multi30k", OUR_SIZE, 5)


def throughput(args: Namespace) -> None:
    """At Eole's size. snakemt has dropout from the first step; Eole runs with and without."""
    text, best = contest("multi30k", args.data, args.work), _multi30k_pace(args).trained
    rounds = []
    for _ in range(args.rounds):
        eole = Eole(args.eole, fresh(args.work / "short-eole"), args.cores, text)
        peer = eole.train(0.4, WITH_DROPOUT)
        run = _same_size(args, fresh(args.work / "same-size")).run("train")
        first, *_, last = run.rows("train")
        tokens, seconds = (last[key] - first[key] for key in ("target_tokens", "seconds"))
        memory = read_json(run.results.summary("main"))["memory_mb"]
        print(f"snakemt: {tokens / seconds:,.0f} target tokens/s, {memory:,} MB; Eole: {peer}")
        rounds.append((tokens / seconds, memory, peer))
    for name, peers in ("with", [row[2] for row in rounds]), ("without", [best] * len(rounds)):
        pairs: list[tuple[Any, Any]] = list(zip(rounds, peers, strict=True))
        print(
            f"Against Eole {name} dropout: "
            f"speed {_spread([own[0] / peer.tokens_per_second for own, peer in pairs])}, "
            f"memory {_spread([peer.memory_mb / own[1] for own, peer in pairs])} less"
        )


def translation(args: Namespace) -> None:
    """From start to end of the process, at beam 4, with models of one size."""
    _multi30k_pace(args)
    text = contest("multi30k", args.data, args.work)
    eole = Eole(args.eole, args.work / "eole-multi30k", args.cores, text)
    (folder := args.work / "same-size").mkdir(exist_ok=True)
    run = _same_size(args, folder).run("export")
    final, export = run.results.final("main"), run.results.export("main")

    def by_snakemake(lines: Path) -> float:
        run.config["translate"] = {"files": {"own": {"en": str(lines)}}}
        # The stage's target would also translate the test set.
        wanted = run.results.translation("main", "own", "en-de").relative_to(folder)
        return run.run(str(wanted), "--forcerun", "translate_test").seconds

    ours: dict[str, Callable[[Path], float]] = {
        "command line": partial(timed_translation, final),
        "command line, export": partial(timed_translation, export),
        "Python": lambda lines: seconds_of([sys.executable, "-c", FROM_PYTHON, final, lines]),
        "Snakemake": by_snakemake,
    }
    for count in args.sizes or (1, 10_000):
        lines = distinct_captions(args.data, folder, count)
        own = {name: partial(way, lines) for name, way in ours.items()}
        _in_turn(args, f"Translating {count:,} lines", partial(eole.translate, lines), own)


def cleaning(args: Namespace) -> None:
    def own(files: dict[str, str], rules: dict[str, int]) -> float:
        config = {"source": "en", "target": "fr", "corpora": {"c": {"files": files}}}
        run = Pipeline(fresh(args.work / "cleaned"), config | {"clean": rules}, args.cores)
        return run.run("clean").seconds

    def peer(files: list[str]) -> float:
        return opusfilter_seconds(args.opusfilter, fresh(args.work / "opus"), files, args.cores)

    for pairs in args.sizes or (30_000, 1_400_000):
        files = write_europarl_like(args.data, fresh(args.work / "to-clean"), pairs)
        ours = {"the same rules": partial(own, files, SAME_RULES)}
        ours["every default"] = partial(own, files, {})
        _in_turn(args, f"Cleaning {pairs:,} pairs", partial(peer, [*files.values()]), ours)


def overhead(args: Namespace) -> None:
    config = contest("multi30k", args.data, args.work).config | {"train": {"minutes": 0.3}}
    run = Pipeline(fresh(args.work / "overhead"), config, args.cores).run()
    rest = run.seconds - run.rows("train")[-1]["seconds"]
    print(f"From text to report, all but the training steps: {rest:.1f} s")
    snakefile = Path(__file__).resolve().parents[1] / "Snakefile"
    for words in ["snakemt", "run"], ["snakemake", "-s", str(snakefile)]:
        command = [sys.executable, "-m", *words, "--configfile", "config.yaml"]
        command += [f"--cores={args.cores}", "--resources", "gpu=0"]
        times = [seconds_of(command, cwd=run.folder) for _ in range(5)]
        print(f"Nothing to do, {words[0]}: {_spread(times, ' s')}")


def _race(args: Namespace, name: str, corpus: str, setting: Setting, first_ratio: float) -> None:
    text = contest(corpus, args.data, args.work)
    goal = eole_pace(args, name, text, setting).finish
    print(f"{name}\n  Eole: {described(goal, goal)}", flush=True)
    seeds = [chase(args, name, text, goal, first_ratio, n + 1) for n in range(args.rounds)]
    if level := [found for runs in seeds if (found := level_with(goal, runs))]:
        print(
            f"  Eole's BLEU in {len(level)} of {len(seeds)} seeds: training "
            f"{_spread([goal.training / own.training for own in level])}, text to score "
            f"{_spread([goal.whole / own.whole for own in level])}",
            flush=True,
        )
    chased = [asdict(run) for runs in seeds for run in runs]
    write_json(args.work / f"eole-{name}" / "chased.json", chased)
    plot(args.work)


def _multi30k_pace(args: Namespace) -> Pace:
    return eole_pace(args, "multi30k", contest("multi30k", args.data, args.work), USUAL)


def _same_size(args: Namespace, folder: Path) -> Pipeline:
    model = {"preset": "small", "architecture": {"dropout": WITH_DROPOUT.dropout}}
    config = contest("multi30k", args.data, args.work).config | {"models": {"main": model}}
    config |= {"vocab": {"size": USUAL.vocab_size}, "train": {"epochs": 1}}
    del config["test"]
    return Pipeline(folder, config, args.cores)


def _in_turn(
    args: Namespace, title: str, peer: Callable[[], float], ours: Mapping[str, Callable[[], float]]
) -> None:
    rounds = [[run() for run in (peer, *ours.values())] for _ in range(args.rounds)]
    print(f"{title}: the peer takes {_spread([times[0] for times in rounds], ' s')}")
    for at, name in enumerate(ours, 1):
        ratios = _spread([times[0] / times[at] for times in rounds])
        print(f"  {name}: {median(times[at] for times in rounds):.2f} s, {ratios}", flush=True)


def _spread(values: list[float], unit: str = "x") -> str:
    ends = f" ({min(values):.2f} to {max(values):.2f})" * (len(values) > 1)
    return f"{median(values):.2f}{unit}{ends}"


if __name__ == "__main__":
    cases = [time_to_quality, with_dropout, same_small_model, throughput]
    cases += [translation, cleaning, overhead]
    run_cases(__doc__, list(cases), peers=("eole", "opusfilter"))
