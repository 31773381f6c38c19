"""Text to token ids and back."""

import hashlib
import json
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path

import sentencepiece

UNKNOWN, START, END = 0, 1, 2
VOCAB_FILE = "vocab.model"


class Vocabulary:
    def __init__(self, path: Path) -> None:
        self.path = path
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=path.read_bytes())

    def __len__(self) -> int:
        return len(self._processor)

    @cached_property
    def pieces(self) -> list[str]:
        return list(self._processor.id_to_piece(list(range(len(self)))))

    @cached_property
    def digest(self) -> str:
        """Identifies what the ids mean. The file's own bytes also hold training options."""
        return hashlib.sha256(json.dumps(self.pieces).encode()).hexdigest()

    def encode(self, texts: Sequence[str], threads: int = 1) -> list[list[int]]:
        """Token ids, each sentence ending in END."""
        return list(self._processor.encode(list(texts), add_eos=True, num_threads=threads))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._processor.decode(list(ids)))
