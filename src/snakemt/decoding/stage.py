"""Translating a test set or a file, as a stage of the pipeline."""

import json
import logging
import time
from collections.abc import Iterator
from itertools import cycle, islice

from snakemt.config.jobs import Translating
from snakemt.corpus.formats.lines import split_lines, text_blocks
from snakemt.corpus.formats.opening import opened
from snakemt.files import written_aside
from snakemt.layout import Results

BLOCK_LINES = 50  # a file is dealt to its jobs in blocks of so many lines
_LINES_AT_ONCE = 4000

log = logging.getLogger(__name__)


def translate_part(
    results: Results, model: str, test: str, direction: str, part: int, gpus: int
) -> None:
    from snakemt.decoding.translator import Translator

    settings = Translating.load(results.settings("translate", model, test, direction))
    translator, started, count = Translator(settings.models, gpu=gpus > 0), time.monotonic(), 0
    options = {
        "to": settings.target,
        "beam": settings.beam,
        "length_penalty": settings.length_penalty,
    }
    lines = (
        line
        for at, line in enumerate(_lines(settings.file))
        if at // BLOCK_LINES % settings.jobs == part
    )
    destination = results.decoded(model, test, direction, str(part))
    with written_aside(destination) as path, path.open("w", encoding="utf-8") as output:
        while batch := list(islice(lines, _LINES_AT_ONCE)):
            for best, *_ in translator.hypotheses(batch, **options):
                output.write(json.dumps(best._asdict(), ensure_ascii=False) + "\n")
            count += len(batch)
            log.info("Translated %d lines in %.1f s.", count, time.monotonic() - started)


def join_translation(results: Results, model: str, test: str, direction: str) -> None:
    with (
        written_aside(results.translation(model, test, direction)) as path,
        path.open("wb") as output,
    ):
        for line in decoded_lines(results, model, test, direction):
            output.write(f"{line['text']}\n".encode())


def decoded_lines(results: Results, model: str, test: str, direction: str) -> Iterator[dict]:
    """Each line's best hypothesis, in the file's order."""
    jobs = Translating.load(results.settings("translate", model, test, direction)).jobs
    paths = [results.decoded(model, test, direction, str(part)) for part in range(jobs)]
    places = [0] * jobs
    for part in cycle(range(jobs)):
        with paths[part].open("rb") as file:
            file.seek(places[part])
            block = [line for _ in range(BLOCK_LINES) if (line := file.readline())]
            places[part] = file.tell()
        yield from map(json.loads, block)
        if len(block) < BLOCK_LINES:
            return


def _lines(path: str) -> Iterator[str]:
    with opened(path) as file:
        yield from split_lines(text_blocks(file, path, None))
