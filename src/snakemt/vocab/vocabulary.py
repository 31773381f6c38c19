"""Text to token ids and back."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import sentencepiece

from snakemt.vocab.words import JOINER, join_words, split_words

UNKNOWN, START, END = 0, 1, 2
VOCAB_FILE, TARGET_VOCAB_FILE = "vocab.model", "vocab.target.model"
SPACE = "\u2581"
FULL_STOPS = ".。।։۔።"
# Noncharacters that stand in for what must come through unchanged, such as URLs.
SLOTS = "".join(chr(0xFDE0 + number) for number in range(6))
# Tags are control pieces, which no text is ever encoded as.
SYNTHETIC_TAG, WORDS_MARK = "<synthetic>", "<words>"


def language_tag(language: str) -> str:
    return f"<2{language}>"


class Vocabulary:
    """A SentencePiece model."""

    of_words = False

    def __init__(self, proto: bytes) -> None:
        self.proto = proto
        self._processor = sentencepiece.SentencePieceProcessor(model_proto=proto)

    @staticmethod
    def of(proto: bytes) -> "Vocabulary":
        plain = Vocabulary(proto)
        return WordVocabulary(proto) if plain.tag(WORDS_MARK) else plain

    def __len__(self) -> int:
        return len(self._processor)

    @cached_property
    def pieces(self) -> list[str]:
        return list(self._processor.id_to_piece(list(range(len(self)))))

    @cached_property
    def ids(self) -> dict[str, int]:
        return {piece: number for number, piece in enumerate(self.pieces)}

    @cached_property
    def encodes_words_apart(self) -> bool:
        """Whether a text's ids are those of its words in turn. A user's own model may differ."""
        spanning = self.of_words or any(SPACE in piece[1:] for piece in self.pieces)
        one, other, both = map(self.encode_one, ["a", "b", "a b"])
        return not spanning and both == one[:-1] + other

    @cached_property
    def characters(self) -> set[str]:
        """Those that have a piece."""
        return {piece for piece in self.pieces if len(piece) == 1} | {" "}

    @cached_property
    def slots(self) -> list[int]:
        return [self.ids[SPACE + slot] for slot in SLOTS if SPACE + slot in self.ids]

    def tag(self, name: str) -> list[int]:
        """Its id, or nothing if the vocabulary has no such tag."""
        number = self._processor.piece_to_id(name)
        return [number] if self._processor.is_control(number) else []

    def encode(self, texts: Sequence[str], threads: int = 1) -> list[list[int]]:
        """Token ids, each sentence ending in END."""
        return list(self._processor.encode(list(texts), add_eos=True, num_threads=threads))

    def encode_one(self, text: str) -> list[int]:
        """Without the thread that SentencePiece starts for a list."""
        return list(self._processor.encode(text, add_eos=True))

    def decode(self, ids: Sequence[int]) -> str:
        return str(self._processor.decode(list(ids)))

    def words_of_tokens(self, text: str) -> list[str]:
        """For each token but END, the word of the text that it is part of."""
        pieces = self._processor.encode(text, out_type=str)
        starts = [0, *(at for at, piece in enumerate(pieces) if at and piece.startswith(SPACE))]
        found = []
        for start, stop in zip(starts, [*starts[1:], len(pieces)], strict=True):
            words = split_words(self._processor.decode(pieces[start:stop]))
            found += [max(words, key=lambda w: len(w.strip(JOINER)), default="")] * (stop - start)
        return found


class WordVocabulary(Vocabulary):
    """Whole words and punctuation marks; the file only lists them."""

    of_words = True

    @cached_property
    def characters(self) -> set[str]:
        return set("".join(self.pieces)) | {" "}

    @cached_property
    def slots(self) -> list[int]:
        return [self.ids[slot] for slot in SLOTS]

    def encode(self, texts: Sequence[str], threads: int = 1) -> list[list[int]]:
        return list(map(self.encode_one, texts))

    def encode_one(self, text: str) -> list[int]:
        return [*(self.ids.get(word, UNKNOWN) for word in split_words(text)), END]

    def decode(self, ids: Sequence[int], unknown: Sequence[str] = ()) -> str:
        """`unknown` has, for each position, what to write for an unknown word."""
        words = [
            "".join(unknown[at : at + 1]) if number == UNKNOWN else self.pieces[number]
            for at, number in enumerate(ids)
            if not self._processor.is_control(number)
        ]
        return join_words(words)

    def words_of_tokens(self, text: str) -> list[str]:
        return split_words(text)


@dataclass(frozen=True)
class Vocabularies:
    """The two are one object where they are joint."""

    source: Vocabulary
    target: Vocabulary

    @classmethod
    def load(cls, folder: Path) -> "Vocabularies":
        source, other = (
            Vocabulary.of((folder / VOCAB_FILE).read_bytes()),
            folder / TARGET_VOCAB_FILE,
        )
        return cls(source, Vocabulary.of(other.read_bytes()) if other.exists() else source)

    @property
    def sides(self) -> dict[str, Vocabulary]:
        joint = self.source is self.target
        return {"joint": self.source} if joint else {"source": self.source, "target": self.target}

    @cached_property
    def digest(self) -> str:
        """Identifies what the ids mean. A file's own bytes also hold training options."""
        pieces = [vocabulary.pieces for vocabulary in self.sides.values()]
        return hashlib.sha256(json.dumps(pieces).encode()).hexdigest()

    @property
    def slots(self) -> int:
        return min(len(self.source.slots), len(self.target.slots))

    def tags(self, target: str, synthetic: bool = False) -> list[int]:
        """What stands before a source's tokens."""
        return self.source.tag(language_tag(target)) + self.source.tag(SYNTHETIC_TAG) * synthetic

    def save(self, folder: Path) -> None:
        for name, side in zip((VOCAB_FILE, TARGET_VOCAB_FILE), self.sides.values(), strict=False):
            (folder / name).write_bytes(side.proto)
