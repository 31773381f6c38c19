"""Searching with CTranslate2, on the CPU."""

import logging
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import ctranslate2
import numpy as np

from snakemt.decoding.batching import of_like_length
from snakemt.decoding.options import Found, Options
from snakemt.model.description import damaged
from snakemt.vocab.vocabulary import Vocabularies

_BATCH_TOKENS = 2048  # source tokens times the beam


class ExportedSearcher:
    def __init__(self, folder: Path, vocabularies: Vocabularies) -> None:
        ctranslate2.set_log_level(logging.ERROR)  # else it warns that float16 runs as float32
        _allow_avx512()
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
        waiting: dict[int, Any] = {}
        for rows in _batches(list(map(len, sources)), _BATCH_TOKENS // max(options.width, 2)):
            pending = model.translate_batch(
                self._pieces([sources[row] for row in rows], "source"),
                asynchronous=True,
                beam_size=options.width,
                num_hypotheses=options.width,
                length_penalty=0,  # so that it ends as our own search does, and gives raw scores
                no_repeat_ngram_size=no_repeats,
                disable_unk=True,
                max_input_length=0,
                max_decoding_length=limits[rows[0]],
                return_scores=True,
                **drawing,
            )
            waiting.update(zip(rows, pending, strict=True))
        ids, results = (
            self._vocabularies.target.ids,
            (w.result() for _, w in sorted(waiting.items())),
        )
        return [
            [
                Found([ids[piece] for piece in pieces[:limit]], score)
                for pieces, score in zip(result.hypotheses, result.scores, strict=True)
            ]
            for result, limit in zip(results, limits, strict=True)
        ]

    def score(self, sources: list[list[int]], targets: list[list[int]]) -> list[float]:
        waiting: dict[int, Any] = {}
        lengths = list(map(max, map(len, sources), map(len, targets)))
        for rows in _batches(lengths, _BATCH_TOKENS // 2):
            pending = self._model.score_batch(
                self._pieces([sources[row] for row in rows], "source"),
                self._pieces([targets[row] for row in rows], "target"),
                asynchronous=True,
                max_input_length=0,
            )
            waiting.update(zip(rows, pending, strict=True))
        return [sum(waiting[row].result().log_probs) for row in range(len(sources))]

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


def _batches(lengths: list[int], tokens: int) -> Iterator[list[int]]:
    return of_like_length(lengths, lambda row: tokens // lengths[row])


def _allow_avx512() -> None:
    """CTranslate2 stops at AVX2 unless it is told, which costs a tenth of the speed."""
    config: Any = np.show_config("dicts")
    if {"X86_V4", "AVX512_SKX"} & set(config["SIMD Extensions"].get("found", [])):
        os.environ.setdefault("CT2_FORCE_CPU_ISA", "AVX512")


def _usable_cores() -> int:
    if (given := os.getenv("OMP_NUM_THREADS", "")).isdecimal():
        return max(int(given), 1)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
