"""The `snakemt` command. Each subcommand imports only what it needs."""

import argparse
import shlex
import signal
import sys
from pathlib import Path
from typing import Any

from snakemt.terminal import reporting_to

_RUN_HELP = [
    (
        "TARGET",
        None,
        "clean, vocab, shard, plan, train, translate, score, report (default), export",
    ),
    ("--configfile", "FILE", "default: config.yaml"),
    ("--cores", "N", "default: all"),
    ("--resources", "NAME=N", "gpu=0 keeps jobs on the CPU; mem_mb=4000 caps their memory"),
    ("--forcerun", "TARGET", "redo a stage, and what follows it"),
    ("--profile", "slurm", "run the jobs on a Slurm cluster"),
]


def main() -> None:
    with reporting_to(None):
        if sys.argv[1:2] == ["run"] and not {"-h", "--help"} & {*sys.argv}:
            from snakemt.pipeline.launch import run

            run(sys.argv[2:])
        parser = _parser()
        args, rest = parser.parse_known_args()
        # argparse would not take an optional file that follows an option.
        if len(rest) == 1 and rest[0][:1] != "-" and getattr(args, "input", "") is None:
            args.input = Path(rest.pop())
        if rest:
            parser.error(f"unrecognized arguments: {' '.join(rest)}")
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        args.command(args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("snakemt", description="Train and use translation models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="make a project folder with the example in it")
    init.add_argument("folder", type=Path)
    init.set_defaults(command=_init)

    run = commands.add_parser(
        "run",
        help="run the pipeline",
        usage="snakemt run [TARGET] [options]",
        epilog="All arguments go to Snakemake; `snakemake --help` lists its other options.",
    )
    for name, value, meaning in _RUN_HELP:
        run.add_argument(name, metavar=value, help=meaning)
    run.add_argument("-n", "--dry-run", action="store_true", help="only say what would be done")

    translate = _model_command(commands, "translate", "translate standard input, line for line")
    translate.add_argument("input", nargs="?", type=Path, help="a file, in place of standard input")
    translate.add_argument("--beam", type=int, default=4, help="default: 4")
    translate.add_argument("--length-penalty", type=float, help="default: the model's own")
    translate.add_argument(
        "--n-best",
        type=int,
        default=1,
        metavar="N",
        help="print line, score and text of N translations",
    )
    translate.add_argument(
        "--sample", type=float, default=0, metavar="T", help="draw at random, at this temperature"
    )
    translate.add_argument(
        "--top-k",
        type=int,
        default=10,
        metavar="K",
        help="draw from the K likeliest tokens; default: 10",
    )
    translate.add_argument("--seed", type=int, help="to draw the same again")
    translate.add_argument("--confidence", action="store_true", help="print it before each line")
    translate.set_defaults(command=_translate)

    score = _model_command(commands, "score", "say how likely the model finds given translations")
    score.add_argument("sources", type=Path)
    score.add_argument("targets", type=Path, help="line for line with the sources")
    score.set_defaults(command=_score)

    runs = commands.add_parser("runs", help="list run folders with their size")
    runs.add_argument("--results", type=Path, help="default: as in ./config.yaml, else results")
    runs.add_argument("--prune", action="store_true", help="delete those that are not in use")
    runs.set_defaults(command=_runs)
    return parser


def _model_command(commands: Any, name: str, description: str) -> argparse.ArgumentParser:
    parser: argparse.ArgumentParser = commands.add_parser(name, help=description)
    parser.add_argument(
        "model", help="a model folder, such as results/models/main/final, or an export"
    )
    parser.add_argument(
        "--to", metavar="LANG", help="the target language, if the model has several"
    )
    parser.add_argument(
        "--with",
        dest="others",
        action="append",
        default=[],
        metavar="MODEL",
        help="add a model, to form an ensemble",
    )
    parser.add_argument("--jsonl", action="store_true", help="print a JSON object per line")
    parser.add_argument("--cpu", action="store_true", help="do not use a GPU")
    parser.add_argument(
        "--device", choices=["auto", "mps"], default="auto", help="mps for Apple's GPU"
    )
    return parser


def _init(args: argparse.Namespace) -> None:
    from snakemt.pipeline.launch import init

    init(args.folder)
    print(f"Edit {args.folder / 'config.yaml'}, or run the example as it is:")
    print(f"  cd {shlex.quote(str(args.folder))} && snakemt run")


def _translate(args: argparse.Namespace) -> None:
    from snakemt.decoding.commands import translate

    translate(args)


def _score(args: argparse.Namespace) -> None:
    from snakemt.decoding.commands import score

    score(args)


def _runs(args: argparse.Namespace) -> None:
    from snakemt.layout import Results
    from snakemt.pipeline.inventory import list_runs
    from snakemt.pipeline.sources import LOCAL_CONFIG, read_settings

    local = read_settings(LOCAL_CONFIG) if LOCAL_CONFIG.is_file() and not args.results else {}
    folder = args.results or Path(str(local.get("results") or "results"))
    for line in list_runs(Results(folder), args.prune):
        print(line)
