"""Translating a test set, as a stage of the pipeline."""

import logging
import time

from snakemt.config.jobs import Translating
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.decoding.translator import Translator
from snakemt.files import write_lines
from snakemt.layout import Results

log = logging.getLogger(__name__)


def translate_test(results: Results, model: str, test: str, gpus: int) -> None:
    settings = Translating.load(results.settings("translate"))
    sources = EvaluationSet.load(results.evaluation_set("test", test)).sources
    translator = Translator(results.final(model), gpu=gpus > 0)
    started = time.monotonic()
    lines = translator.translate(sources, **settings.translate.model_dump())
    write_lines(results.translation(model, test, *settings.languages), lines)
    log.info("Translated %d lines in %.1f s.", len(lines), time.monotonic() - started)
