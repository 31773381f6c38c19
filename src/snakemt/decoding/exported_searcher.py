"""Searching with CTranslate2, on the CPU."""

import os
from pathlib import Path
from typing import Any

import ctranslate2

from snakemt.decoding.options import Found, Options
from snakemt.model.description import damaged
from snakemt.vocab.vocabulary import Vocabularies

_BATCH_TOKENS = 4096  # source tokens times the beam


class ExportedSearcher:
    def __init__(self, folder: Path, vocabularies: Vocabularies) -> None:
        self._folder, self._vocabularies = folder, vocabularies
        self._model = self._load(_usable_cores(), 1)

    def search(
        self, sources: list[list[int]], limits: list[int], options: Options, no_repeats: int = 0
    ) -> list[list[Found]]:
        model, drawing = self._model, {}
        if options.sample:
            drawing = {"sampling_topk": options.top_k, "sampling_temperature": options.sample}
        if options.sample and options.seed is not None:
            # A worker is seeded as it starts, and several would share the batches by chance.
            ctranslate2.set_random_seed(options.seed)
            model = self._load(1, _usable_cores())
        order = sorted(range(len(sources)), key=lambda row: -len(sources[row]))
        waiting: list[Any] = []
        while len(waiting) < len(order):
            first = order[len(waiting)]
            size = max(_BATCH_TOKENS // (len(sources[first]) * max(options.width, 2)), 1)
            waiting += model.translate_batch(
                self._pieces([sources[row] for row in order[len(waiting) :][:size]], "source"),
                asynchronous=True,
                beam_size=options.width,
                num_hypotheses=options.width,
                length_penalty=0,  # so that it ends as our own search does, and gives raw scores
                no_repeat_ngram_size=no_repeats,
                disable_unk=True,
                max_input_length=0,
                max_decoding_length=limits[first],
                return_scores=True,
                **drawing,
            )
        ids, found = self._vocabularies.target.ids, {}
        for row, result in zip(order, (pending.result() for pending in waiting), strict=True):
            found[row] = [
                Found([ids[piece] for piece in pieces[: limits[row]]], score)
                for pieces, score in zip(result.hypotheses, result.scores, strict=True)
            ]
        return [found[row] for row in range(len(sources))]

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[float]:
        sides = self._pieces(sources, "source"), self._pieces(targets, "target")
        results = self._model.score_batch(
            *sides, max_batch_size=_BATCH_TOKENS // 4, batch_type="tokens", max_input_length=0
        )
        return [sum(result.log_probs) for result in results]

    def attended(self, source: list[int], output: list[int]) -> list[list[float]]:
        raise NotImplementedError("only models of whole words ask, and they are not exported")

    def _pieces(self, sentences: list[list[int]], side: str) -> list[list[str]]:
        """Without END, which the export adds."""
        pieces = getattr(self._vocabularies, side).pieces
        return [[pieces[number] for number in ids[:-1]] for ids in sentences]

    def _load(self, workers: int, threads: int) -> Any:
        try:
            return ctranslate2.Translator(
                str(self._folder), inter_threads=workers, intra_threads=threads
            )
        except (RuntimeError, ValueError) as error:
            raise damaged(self._folder / "model.bin", error) from None


def _usable_cores() -> int:
    if (given := os.getenv("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(given), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
