"""The `snakemt` command. Each subcommand imports only what it needs."""

import argparse
import shlex
import signal
import sys
from pathlib import Path

from snakemt.terminal import reporting_to


def main() -> None:
    with reporting_to(None):
        if sys.argv[1:2] == ["run"]:
            from snakemt.pipeline.launch import run

            run(sys.argv[2:])
        args = _parser().parse_args()
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        args.command(args)


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser("snakemt", description="Train and use translation models.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    init = commands.add_parser("init", help="make a project folder with the example in it")
    init.add_argument("folder", type=Path)
    init.set_defaults(command=_init)

    commands.add_parser("run", help="run the pipeline; takes Snakemake's arguments")

    translate = commands.add_parser("translate", help="translate standard input, line for line")
    translate.add_argument("model", help="a model folder, such as results/models/main/final")
    translate.add_argument("input", nargs="?", type=Path, help="a file, in place of standard input")
    translate.add_argument("--to", metavar="LANG", help="the target language")
    translate.add_argument("--beam", type=int, default=4, help="default: 4")
    translate.add_argument("--length-penalty", type=float, default=1.0, help="default: 1")
    translate.add_argument("--cpu", action="store_true", help="do not use a GPU")
    translate.set_defaults(command=_translate)

    runs = commands.add_parser("runs", help="list run folders with their size")
    runs.add_argument("--results", type=Path, help="default: as in ./config.yaml, else results")
    runs.add_argument("--prune", action="store_true", help="delete those that are not in use")
    runs.set_defaults(command=_runs)
    return parser


def _init(args: argparse.Namespace) -> None:
    from snakemt.pipeline.launch import init

    init(args.folder)
    print(f"Edit {args.folder / 'config.yaml'}, or run the example as it is:")
    print(f"  cd {shlex.quote(str(args.folder))} && snakemt run")


def _translate(args: argparse.Namespace) -> None:
    from snakemt.allocator import keep_freed_memory
    from snakemt.corpus.formats.lines import text_blocks
    from snakemt.decoding.translator import Translator

    keep_freed_memory()
    translator = Translator(args.model, gpu=not args.cpu)
    options = {"to": args.to, "beam": args.beam, "length_penalty": args.length_penalty}
    translator.translate([], **options)  # refuses bad options before any input is typed
    file = args.input.open("rb") if args.input else sys.stdin.buffer
    for block in text_blocks(file, str(args.input or "standard input"), None):
        lines = block.split("\n")[:-1]
        text = "".join(line + "\n" for line in translator.translate(lines, **options))
        sys.stdout.buffer.write(text.encode())
        sys.stdout.buffer.flush()


def _runs(args: argparse.Namespace) -> None:
    from snakemt.layout import Results
    from snakemt.pipeline.inventory import list_runs
    from snakemt.pipeline.sources import LOCAL_CONFIG, read_settings

    local = read_settings(LOCAL_CONFIG) if LOCAL_CONFIG.is_file() and not args.results else {}
    folder = args.results or Path(str(local.get("results") or "results"))
    for line in list_runs(Results(folder), args.prune):
        print(line)
