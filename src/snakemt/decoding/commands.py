"""`snakemt translate` and `snakemt score`: streams in, streams out."""

import argparse
import json
import math
import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import nullcontext
from datetime import timedelta
from itertools import islice, zip_longest
from pathlib import Path
from typing import Any

from snakemt.allocator import tune_memory
from snakemt.config.formats import compression_of
from snakemt.corpus.formats.lines import split_lines, text_blocks
from snakemt.corpus.formats.opening import opened
from snakemt.decoding.options import Hypothesis, Options
from snakemt.decoding.translator import Translator
from snakemt.errors import UserError

_LINES_AT_ONCE = 2500


def translate(args: argparse.Namespace) -> None:
    options = {name: getattr(args, name) for name in Options.__dataclass_fields__}
    Options(**options)
    named = args.input and str(args.input) != "-"
    with opened(str(args.input)) if named else nullcontext(sys.stdin.buffer) as file:
        translator = _load(args)
        translator.hypotheses([], **options)  # refuses a wrong language before any input is typed
        if file.isatty():
            print("Type a line and press Enter; Ctrl-D ends.", file=sys.stderr)
        plain = file.seekable() and not compression_of(str(args.input))
        size = os.fstat(file.fileno()).st_size if plain else 0
        blocks = text_blocks(file, str(args.input if named else "standard input"), None)
        _translate_blocks(args, translator, options, blocks, _Progress(size))


def _translate_blocks(
    args: argparse.Namespace,
    translator: Translator,
    options: dict[str, Any],
    blocks: Iterable[str],
    progress: "_Progress",
) -> None:
    for block in blocks:
        lines = iter(block.split("\n")[:-1])
        while batch := list(islice(lines, _LINES_AT_ONCE)):
            found = zip(batch, translator.hypotheses(batch, **options), strict=True)
            numbered = enumerate(found, progress.lines + 1)
            _write(row for number, line in numbered for row in _rows(args, number, *line))
            progress.add(batch)
            if args.seed is not None:
                options["seed"] = (args.seed + progress.lines) % 2**32
    progress.close()


def score(args: argparse.Namespace) -> None:
    translator = _load(args)
    pairs = zip_longest(_lines(args.sources), _lines(args.targets))
    while batch := list(islice(pairs, _LINES_AT_ONCE)):
        if None in batch[-1]:
            short, long = (args.sources, args.targets)[:: 1 if batch[-1][0] is None else -1]
            raise UserError(f"{short} has fewer lines than {long}. Give them line for line.")
        rows = []
        for found in translator.score(*zip(*batch, strict=True), to=args.to):
            confidence = math.exp(found.log_probability / found.tokens)
            plain = f"{found.log_probability:.4f}\t{found.tokens}\t{confidence:.4f}"
            rows.append(
                json.dumps(found._asdict() | {"confidence": confidence}) if args.jsonl else plain
            )
        _write(rows)


def _load(args: argparse.Namespace) -> Translator:
    tune_memory()
    return Translator([args.model, *args.others], gpu=not args.cpu, device=args.device)


def _lines(path: Path) -> Iterator[str]:
    with opened(str(path)) as file:
        yield from split_lines(text_blocks(file, str(path), None))


def _rows(args: argparse.Namespace, number: int, source: str, found: list[Hypothesis]) -> list[str]:
    if args.jsonl:
        each = [
            {
                "translation": h.text,
                "score": round(h.score, 4),
                "confidence": round(h.confidence, 4),
            }
            for h in found
        ]
        record = {"source": source, **each[0], **({"n_best": each} if args.n_best > 1 else {})}
        return [json.dumps(record, ensure_ascii=False)]
    return [
        f"{number}\t{h.score:.4f}\t" * (args.n_best > 1)
        + f"{h.confidence:.4f}\t" * args.confidence
        + h.text
        for h in found
    ]


def _write(rows: Iterable[str]) -> None:
    try:
        sys.stdout.buffer.write("".join(row + "\n" for row in rows).encode())
        sys.stdout.buffer.flush()
    except OSError as error:
        # Else Python would try again at its exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        raise UserError(
            f"Standard output cannot be written ({error.strerror}). Send it elsewhere."
        ) from None


class _Progress:
    """On standard error: one line that a terminal rewrites, or a new one each half minute."""

    def __init__(self, size: int) -> None:
        self.lines, self._bytes, self._size = 0, 0, size
        self._started = self._shown = time.monotonic()
        self._live, self._silent = sys.stderr.isatty(), sys.stdout.isatty()

    def add(self, lines: list[str]) -> None:
        self.lines += len(lines)
        self._bytes += sum(len(line.encode()) + 1 for line in lines)
        now, interval = time.monotonic(), 1 if self._live else 30
        if self._silent or self.lines < _LINES_AT_ONCE or now - self._shown < interval:
            return
        self._shown, seconds = now, now - self._started
        text = f"{self.lines:,} lines, {self.lines / seconds:,.0f} a second"
        if self._bytes < self._size:
            left = timedelta(seconds=round(seconds * (self._size / self._bytes - 1)))
            text += f", {self._bytes / self._size:.0%}, {left} left"
        sys.stderr.write(f"\r{text}\x1b[K" if self._live else f"{text}\n")

    def close(self) -> None:
        if self._live and self._shown > self._started:
            sys.stderr.write("\r\x1b[K")
