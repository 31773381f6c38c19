"""Encoding a cleaned corpus and shuffling it as a whole, in bounded memory."""

import logging
from pathlib import Path

import numpy as np
import pyarrow as pa

from snakemt.config.directions import SIDES
from snakemt.config.jobs import Sharding
from snakemt.corpus.characters import sentence_keys
from snakemt.corpus.keys import scramble, shuffled
from snakemt.corpus.stored import read_batches
from snakemt.files import read_json, write_json, written_aside
from snakemt.layout import Results
from snakemt.shards.encoding import encoded
from snakemt.shards.sentences import Sentences
from snakemt.shards.store import INDEX_FILE, ROW, Shard, too_long
from snakemt.vocab.spans import mask_pair
from snakemt.vocab.vocabulary import Vocabularies

SHARD_CHARACTERS = 32_000_000

log = logging.getLogger(__name__)


def shard_corpus(results: Results, vocab: str, corpus: str, pair: str, threads: int) -> None:
    settings = Sharding.load(results.settings("shard", vocab, corpus, pair))
    vocabularies = Vocabularies.load(results.vocab(vocab))
    token_type = np.min_scalar_type(max(map(len, vocabularies.sides.values())) - 1)
    count = (
        sum(read_json(results.stats(corpus))["pairs"][pair]["characters"]) // SHARD_CHARACTERS + 1
    )
    max_tokens = settings.shard.max_tokens
    pairs = over_long = 0
    with written_aside(results.shards(vocab, corpus, pair)) as folder:
        folder.mkdir()
        shards = [Shard(folder, number) for number in range(count)]
        # Every pair is dealt to a random shard, and then each shard is shuffled on its own.
        for batch in read_batches(results.kept(corpus), pair):
            rows, sides = _encode(batch, settings, vocabularies, threads)
            homes = scramble(np.arange(pairs, pairs + len(rows)), settings.seed) % np.uint64(count)
            for shard in shards:
                chosen = np.flatnonzero(homes == shard.number)
                _append(shard.path("rows"), rows[chosen])
                for side, sentences in zip(SIDES, sides, strict=True):
                    _append(shard.path(side), sentences[chosen].tokens.astype(token_type))
            pairs += len(rows)
            over_long += int(too_long(rows, max_tokens).sum())
        for shard in shards:
            _shuffle(shard, token_type, settings.seed)
        index = {"shards": count, "pairs": pairs, "too_long": over_long, "max_tokens": max_tokens}
        write_json(folder / INDEX_FILE, index)
    log.log(
        logging.WARNING if over_long > pairs / 100 else logging.INFO,
        f"{corpus}: {over_long:,} of {pairs:,} pairs are too long to train on "
        f"(over {max_tokens} tokens; see shard.max_tokens).",
    )


def _encode(
    batch: pa.RecordBatch, settings: Sharding, vocabularies: Vocabularies, threads: int
) -> tuple[np.ndarray, list[Sentences]]:
    rows, sides = np.empty(len(batch), ROW), []
    rows["line"] = batch["line"].to_numpy()
    texts = [batch[language].to_pylist() for language in settings.sides]
    slots = vocabularies.slots
    masked = [mask_pair(source, target, slots) for source, target in zip(*texts, strict=True)]
    for at, side in enumerate(SIDES):
        vocabulary = vocabularies.source if at == settings.reversed else vocabularies.target
        sides.append(encoded(vocabulary, [pair[at] for pair in masked], threads))
        rows[f"{side}_key"], rows[f"{side}_length"] = sentence_keys(texts[at]), sides[-1].lengths
    return rows, sides


def _append(path: Path, array: np.ndarray) -> None:
    with path.open("ab") as file:
        file.write(array.tobytes())


def _shuffle(shard: Shard, token_type: np.dtype, seed: int) -> None:
    rows = np.fromfile(shard.path("rows"), ROW)
    order = shuffled(len(rows), seed + 1 + shard.number)
    np.save(shard.path("rows"), rows[order])
    for side in SIDES:
        sentences = Sentences(np.fromfile(shard.path(side), token_type), rows[f"{side}_length"])
        np.save(shard.path(side), sentences[order].tokens)
