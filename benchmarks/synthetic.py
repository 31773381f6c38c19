"""A training job on made-up text, which needs neither Snakemake nor the cleaning's libraries."""

from pathlib import Path
from typing import Any

import numpy as np

from snakemt.config.directions import SIDES, Direction
from snakemt.config.jobs import Part, SetUse, Training
from snakemt.config.model_keys import Model
from snakemt.config.presets import Table
from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.files import write_json, write_text
from snakemt.layout import Results
from snakemt.shards.sentences import Sentences
from snakemt.shards.store import INDEX_FILE, ROW, Shard
from snakemt.training.job import TrainingJob
from snakemt.vocab import protos
from snakemt.vocab.facts import VocabFacts
from snakemt.vocab.vocabulary import END, Vocabularies

WAY, NAME, VALID_LINES = Direction("en", "de"), "made-up", 100


def synthetic_job(
    folder: Path, model: dict[str, Any], gpus: int, words: int, pairs: int, usual_length: int
) -> TrainingJob:
    """Each word is translated by its neighbour. Frequencies and lengths are skewed as in text."""
    results, empty, generator = Results(folder), protos.no_words(), np.random.default_rng(0)
    vocabulary = protos.with_pieces(empty, {f"w{n}": 0.0 for n in range(words - len(empty))})
    results.vocab(NAME).mkdir(parents=True, exist_ok=True)
    Vocabularies(vocabulary, vocabulary).save(results.vocab(NAME))
    VocabFacts({"joint": Table(words)}).save(results.vocab(NAME))

    lengths = generator.lognormal(np.log(usual_length), 0.5, pairs + VALID_LINES)
    lengths = lengths.clip(2, 4 * usual_length).astype(np.int64)
    ranks = ((words - len(empty) - 1) ** generator.random(lengths.sum())).astype(np.int64) - 1
    sides = [Sentences(ranks + len(empty) + shift, lengths) for shift in (0, 1)]
    for side in sides:
        side.tokens[lengths.cumsum() - 1] = END
    texts = [list(map(vocabulary.decode, side[pairs:].lists())) for side in sides]
    EvaluationSet(texts[0], texts[1:]).save(results.evaluation_set("valid", NAME, WAY.label))
    _store(results, [side[:pairs] for side in sides])

    settings = Training(
        model=Model(corpora={NAME: None}, **model),
        seed=1,
        vocab=NAME,
        parts=[(Part(NAME, WAY, WAY), NAME)],
        valid=[SetUse(NAME, WAY)],
    )
    write_text(results.settings("train", NAME), settings.model_dump_json(exclude_defaults=True))
    return TrainingJob(results, NAME, gpus)


def _store(results: Results, sides: list[Sentences]) -> None:
    shard, rows = Shard(results.shards(NAME, NAME, WAY.label), 0), np.zeros(len(sides[0]), ROW)
    write_json(shard.folder / INDEX_FILE, {"shards": 1, "pairs": len(rows), "max_tokens": 256})
    for name, side in zip(SIDES, sides, strict=True):
        rows[f"{name}_length"] = side.lengths
        np.save(shard.path(name), side.tokens)
    np.save(shard.path("rows"), rows)
    write_json(results.stats(NAME), {"pairs": {WAY.label: {"digest": len(rows)}}})
    kinds = [f"{kind} {side}" for kind in ("valid", "test") for side in ("sources", "references")]
    nothing: dict[str, Any] = dict.fromkeys(kinds, np.empty(0, np.uint64))
    np.savez(results.protected, **nothing)
