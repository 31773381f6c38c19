"""Lines in, lines out: the one path that validation and translation share."""

import re
import unicodedata
from collections.abc import Iterator, Sequence

import numpy as np

from snakemt.decoding.search import beam_search
from snakemt.decoding.segments import Segmenter
from snakemt.model.description import Description
from snakemt.model.device import is_out_of_memory, too_little_memory
from snakemt.model.transformer import Transformer
from snakemt.shards.sentences import Sentences
from snakemt.vocab.vocabulary import Vocabulary

# What one batch's cache and logits may take at their largest.
BATCH_BYTES = {"cpu": 256 << 20, "cuda": 2 << 30}
_LINE_BREAKS = re.compile("[\n\r\v\f\x1c-\x1e\x85\u2028\u2029]")


class Engine:
    def __init__(
        self, model: Transformer, vocabulary: Vocabulary, description: Description
    ) -> None:
        self.model, self.vocabulary, self.description = model, vocabulary, description
        self.segmenter = Segmenter(description, vocabulary)
        self.batch_bytes = BATCH_BYTES[model.embedding.device.type]

    def translate(self, lines: Sequence[str], beam: int, length_penalty: float = 1.0) -> list[str]:
        lines = [unicodedata.normalize("NFC", line).strip() for line in lines]
        pieces = [
            self.segmenter.split(line) if len(ids) > self.segmenter.usual_tokens else [line]
            for line, ids in zip(lines, self.vocabulary.encode(lines), strict=True)
        ]
        distinct = list(dict.fromkeys(piece for line in pieces for piece in line if piece))
        sources = Sentences.of(self.vocabulary.encode(distinct))
        found = {"": ""}
        for rows in self.batches(sources.lengths, beam):
            outputs = self._search(sources[rows], beam, length_penalty)
            for row, ids in zip(rows, outputs, strict=True):
                found[distinct[row]] = _LINE_BREAKS.sub(" ", self.vocabulary.decode(ids)).strip()
        return [_rejoined([found[piece] for piece in line]) for line in pieces]

    def batches(self, lengths: np.ndarray, beam: int) -> Iterator[np.ndarray]:
        """Rows of like length, longest first, as many as their tokens times the beam allow."""
        order = np.argsort(-lengths, kind="stable")
        while len(order):
            size = max(self.batch_bytes // self.sentence_bytes(int(lengths[order[0]]), beam), 1)
            yield order[:size]
            order = order[size:]

    def sentence_bytes(self, source_tokens: int, beam: int) -> int:
        shape = self.description.architecture
        cache = 2 * (shape.decoder_layers + 2) * shape.width * self.limit(source_tokens)
        encoder = source_tokens * (4 * shape.decoder_layers * shape.width + shape.feed_forward)
        return 4 * (beam * (cache + 2 * self.description.vocab_size) + encoder)

    def limit(self, source_tokens: int) -> int:
        """The most tokens that a translation may have."""
        return int(2 * self.description.length_ratio * source_tokens) + 10

    def _search(self, sources: Sentences, beam: int, length_penalty: float) -> list[list[int]]:
        try:
            limits = [self.limit(length) for length in sources.lengths.tolist()]
            return beam_search(self.model, sources, limits, beam, length_penalty)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
        if len(sources) == 1:
            raise too_little_memory(f"translating one sentence with beam {beam}")
        self.batch_bytes //= 2
        halves = sources[: len(sources) // 2], sources[len(sources) // 2 :]
        return [ids for half in halves for ids in self._search(half, beam, length_penalty)]


def _rejoined(pieces: list[str]) -> str:
    """With spaces, except between the wide characters of Chinese and Japanese."""
    text = ""
    for piece in filter(None, pieces):
        wide = all(unicodedata.east_asian_width(end) in "WF" for end in text[-1:] + piece[0])
        hangul = "HANGUL" in unicodedata.name(piece[0], "")
        text += piece if not text or (wide and not hangul) else " " + piece
    return text
