"""One chunk of a made corpus. Its work is kept under a fingerprint, and never done twice."""

import logging
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np
import pyarrow as pa

from snakemt.config.jobs import CorpusCleaning, Making
from snakemt.corpus.chunks import read_chunk, write_chunk
from snakemt.corpus.formats.tables import table_of
from snakemt.corpus.judging import Judged, judge_chunk, save_verdicts
from snakemt.corpus.keys import seed_of
from snakemt.corpus.noise.batch import Batch
from snakemt.corpus.noise.profile import Profile
from snakemt.corpus.noise.profiling import usual_length_ratio
from snakemt.corpus.noise.rules import RULES
from snakemt.decoding.translator import MAX_SCORED_CHARACTERS, Translator
from snakemt.files import link, written_aside
from snakemt.hashing import file_digest, folder_digest, value_digest
from snakemt.layout import Results
from snakemt.model.description import Description, export_obstacle
from snakemt.scoring.metrics import closest_to
from snakemt.terminal import SHOWN

TEXT_FILE, VERDICTS_FILE = "text.arrow", "verdicts.npz"
_RULES_FOR_OUTPUT = ("empty", "length_ratio")  # what went in has been cleaned
_RANDOM_PAIRS = 2000

log = logging.getLogger(__name__)


def make_chunk(results: Results, corpus: str, pair: str, name: str, gpus: int) -> None:
    settings = Making.load(results.settings("make", corpus, pair))
    cleaning = CorpusCleaning.load(results.settings("judge", corpus, pair))
    chunks = results.made(corpus, pair)
    parts = [
        file_digest(chunks.text(name)),
        [folder_digest(Path(model)) for model in settings.models],
        settings.model_dump(exclude={"models", "digests"}),
        cleaning.rules.max_length_ratio,
    ]
    work = chunks.work(f"{name}-{value_digest(parts)[:16]}")
    if work.exists():
        log.info(f"{corpus}: chunk {name} is made already.")
    else:
        with _translator(settings, gpus) as translator, written_aside(work) as folder:
            table, judged = _make(
                read_chunk(chunks.text(name)), translator, settings, cleaning, int(name)
            )
            folder.mkdir()
            write_chunk(table, folder / TEXT_FILE)
            save_verdicts(folder / VERDICTS_FILE, judged)
        log.info(f"{corpus}: made chunk {int(name) + 1} of {len(chunks.names())}.", extra=SHOWN)
    for file, published in (
        (TEXT_FILE, chunks.finished(name)),
        (VERDICTS_FILE, chunks.verdicts(name)),
    ):
        with written_aside(published) as path:
            link(work / file, path)


@contextmanager
def _translator(settings: Making, gpus: int) -> Iterator[Translator]:
    """To search on a CPU, a lone model is converted to CTranslate2. Torch scores faster."""
    from snakemt.model.device import choose_device

    first = Description.load(Path(settings.models[0]))
    obstacle = export_obstacle(bool(first.architecture.cell), first.vocab_settings)
    as_it_is = obstacle or first.exported or len(settings.models) > 1 or settings.task == "filter"
    if as_it_is or choose_device(gpus).type != "cpu":
        yield Translator(settings.models, gpu=gpus > 0)
        return
    from snakemt.export.converting import convert

    with tempfile.TemporaryDirectory() as folder:
        convert(Path(settings.models[0]), Path(folder), "int8")
        yield Translator(folder)


def _make(
    table: pa.Table, translator: Translator, settings: Making, cleaning: CorpusCleaning, number: int
) -> tuple[pa.Table, Judged]:
    sides = [np.array(table[side].to_pylist(), object) for side in ("source", "target")]
    rows = np.flatnonzero(table["problem"].is_null().to_numpy())
    sources, targets = (side[rows].tolist() for side in sides)
    extra: Judged = {}
    if settings.task == "filter":
        extra = _costs(translator, settings, sources, targets)
    elif settings.task == "back":
        drawing = {"sample": settings.sample, "seed": seed_of(settings.seed, number)}
        sides[0][rows] = translator.translate(
            targets, to=settings.source, beam=settings.beam, **drawing
        )
    else:
        beam = settings.beam
        found = translator.hypotheses(sources, to=settings.target, beam=beam, n_best=beam)
        options = [[hypothesis.text for hypothesis in best] for best in found]
        sides[1][rows] = list(map(closest_to, targets, options))

    table = table_of(
        table["line"], [pa.array(side, pa.string()) for side in sides], table["problem"]
    )
    wanted = () if settings.task == "filter" else _RULES_FOR_OUTPUT
    profile = Profile(rules_off=[rule.__name__ for rule in RULES if rule.__name__ not in wanted])
    batch = Batch(table, cleaning, profile)
    profile.length_ratio = usual_length_ratio(batch)
    return table, judge_chunk(batch) | extra


def _costs(
    translator: Translator, settings: Making, sources: list[str], targets: list[str]
) -> Judged:
    """Cross-entropy per token less that with no source; the mean of the model's directions.

    The cross-entropy alone would take any plain sentence for a good translation.
    """

    def entropy(read: list[str], written: list[str], to: str) -> np.ndarray:
        found = translator.score(read, written, to=to)
        return np.array([-pair.log_probability / pair.tokens for pair in found], np.float32)

    def cost(*sides: list[str]) -> np.ndarray:
        cut = [[text[:MAX_SCORED_CHARACTERS] for text in side] for side in sides]
        ways = {settings.languages.reverse: cut[::-1], settings.languages: cut}
        each = [
            entropy(read, written, way.target) - entropy([""] * len(read), written, way.target)
            for way, (read, written) in ways.items()
            if way in translator.directions
        ]
        return np.asarray(np.mean(each, axis=0))

    step = len(sources) // _RANDOM_PAIRS + 1
    some, others = sources[::step], targets[::step]
    others = others[len(others) // 2 :] + others[: len(others) // 2]
    return {"cost": cost(sources, targets), "random_cost": cost(some, others)}
