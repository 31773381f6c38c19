"""Searching with torch, in batches that fit the memory."""

import math
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import numpy as np
import torch

from snakemt.decoding.batching import of_like_length
from snakemt.decoding.options import Found, Options
from snakemt.decoding.search import beam_search, few_sizes
from snakemt.model.description import Description
from snakemt.model.device import choose_device, is_out_of_memory, too_little_memory, working_dtype
from snakemt.model.network import Network
from snakemt.model.weights import load_model
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.vocab.vocabulary import START, UNKNOWN

# What one batch's cache and logits may take at their largest.
BATCH_BYTES = {"cpu": 256 << 20, "mps": 512 << 20, "cuda": 2 << 30}
_SCORED_TOKENS, _LOGIT_ROWS = 4000, 512
T = TypeVar("T")


class TorchSearcher:
    def __init__(self, models: Sequence[Network], writes_unknown: bool) -> None:
        self.models, self._device = models, models[0].device
        self._banned = [START] if writes_unknown else [START, UNKNOWN]
        self.batch_bytes = BATCH_BYTES[self._device.type]
        self._generator = torch.Generator(self._device)
        self._generator.seed()

    @classmethod
    def load(
        cls, folders: dict[Path, Description], writes_unknown: bool, gpu: bool, device: str
    ) -> "TorchSearcher":
        chosen = choose_device(gpu, device)
        dtype = working_dtype(chosen, "auto")
        return cls(
            [load_model(*item).to(chosen, dtype) for item in folders.items()], writes_unknown
        )

    def search(
        self, sources: list[list[int]], limits: list[int], options: Options, no_repeats: int = 0
    ) -> list[list[Found]]:
        packed = Sentences.of(sources)
        if options.seed is not None:
            self._generator.manual_seed(options.seed)

        def fitting(row: int) -> int:
            needed = self.sentence_bytes(len(sources[row]), limits[row], options.width)
            return few_sizes(max(self.batch_bytes // needed, 1), up=False)

        def run(rows: np.ndarray) -> list[list[Found]]:
            own = [limits[row] for row in rows.tolist()]
            rest = self._banned, no_repeats, self._generator
            return beam_search(self.models, packed[rows], own, options, *rest)

        return self._in_batches(packed.lengths, fitting, run)

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[float]:
        pairs = Pairs(Sentences.of(sources), Sentences.of(targets))
        lengths = pairs.longer_side

        @torch.inference_mode()
        def run(rows: np.ndarray) -> list[float]:
            batch = pairs[rows]
            each = torch.stack([_label_log_probabilities(model, batch) for model in self.models])
            tokens = (each.logsumexp(0) - math.log(len(each))).cpu().numpy()
            return list(np.add.reduceat(tokens, batch.target.starts).tolist())

        return self._in_batches(lengths, lambda row: _SCORED_TOKENS // lengths[row], run)

    @torch.inference_mode()
    def attended(self, source: list[int], output: list[int]) -> list[list[float]]:
        model, found = self.models[0], []
        cache = model.start_decoding(Sentences.of([source]))
        cache.attended = only = torch.zeros(1, 1, dtype=torch.int64, device=self._device)
        for token in [START, *output[:-1]]:
            model.next_states(only[0] + token, cache)
            found.append(cache.attended[0].tolist())
            cache.select(only, None)
        return found

    def sentence_bytes(self, source_tokens: int, limit: int, beam: int) -> int:
        total = 0
        for model in self.models:
            shape = model.shape
            cache = limit * (2 * (shape.decoder_layers + 2) * shape.width + 2 * shape.heads * beam)
            encoder = source_tokens * (4 * shape.decoder_layers * shape.width + shape.feed_forward)
            total += 4 * (beam * (cache + 2 * model.tables.output.size) + encoder)
        return total

    def _in_batches(
        self,
        lengths: np.ndarray,
        fitting: Callable[[int], int],
        run: Callable[[np.ndarray], list[T]],
    ) -> list[T]:
        """Results come in the given order."""
        found: dict[int, T] = {}
        for rows in of_like_length(lengths.tolist(), fitting):
            found.update(zip(rows, self._in_halves(np.array(rows), run), strict=True))
        return [found[row] for row in range(len(lengths))]

    def _in_halves(self, rows: np.ndarray, run: Callable[[np.ndarray], list[T]]) -> Iterator[T]:
        try:
            yield from run(rows)
            return
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        if len(rows) == 1:
            raise too_little_memory("translating one sentence")
        self.batch_bytes //= 2
        for half in np.array_split(rows, 2):
            yield from self._in_halves(half, run)


def _label_log_probabilities(model: Network, pairs: Pairs) -> torch.Tensor:
    batch = model.prepare(pairs)
    parts = zip(
        model.states(batch).split(_LOGIT_ROWS), batch.labels.split(_LOGIT_ROWS), strict=True
    )
    found = [
        (states @ model.output_table.T).float().log_softmax(-1).gather(1, labels[:, None])
        for states, labels in parts
    ]
    return torch.cat(found)[: batch.real_tokens, 0]
