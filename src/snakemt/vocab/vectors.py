"""Pretrained word vectors, from the text files of word2vec, GloVe and fastText."""

from collections import Counter
from dataclasses import dataclass
from itertools import chain

import numpy as np

from snakemt.corpus.formats.lines import split_lines, text_blocks
from snakemt.corpus.formats.opening import opened
from snakemt.errors import UserError
from snakemt.vocab.vocabulary import END, Vocabulary
from snakemt.vocab.words import JOINER


@dataclass(frozen=True)
class Vectors:
    rows: np.ndarray  # the ids that have one
    values: np.ndarray  # [rows, width]

    def coverage(self, vocabulary: Vocabulary, texts: list[str]) -> dict[str, float]:
        counts = Counter(chain.from_iterable(vocabulary.encode(texts)))
        del counts[END]
        words = sum(not vocabulary.tag(piece) for piece in vocabulary.pieces)
        return {
            "words": len(self.rows),
            "of_vocabulary": len(self.rows) / (words - 1 - len(vocabulary.slots)),
            "of_text": sum(counts[row] for row in self.rows.tolist()) / counts.total(),
        }


def read_vectors(path: str, key: str, vocabulary: Vocabulary) -> Vectors:
    """A word takes the vector of its own spelling, else of its lower case."""
    words = [piece.strip(JOINER) for piece in vocabulary.pieces]
    wanted = {spelling for word in words[END + 1 :] for spelling in (word, word.lower())}
    found: dict[str, np.ndarray] = {}
    width = 0
    if path.endswith((".bin", ".bin.gz")):
        raise UserError(f"{path}: binary vectors cannot be read. Give {key} the .vec or .txt form.")
    with opened(path) as file:
        for number, line in enumerate(split_lines(text_blocks(file, path, "utf-8")), 1):
            word, _, rest = line.replace("\t", " ").strip(" ").partition(" ")
            is_header = not width and word.isdecimal() and rest.isdecimal()
            if is_header or not word or (width and (word not in wanted or word in found)):
                continue
            cells = rest.split()
            width = width or len(cells)
            try:
                values = np.array(cells[-width:], np.float32)
                if len(cells) < max(width, 2) or not np.isfinite(values).all():
                    raise ValueError
                if len(cells) > width and np.array(cells, np.float32).size:
                    raise IndexError
            except (ValueError, IndexError) as error:
                if len(cells) > width and isinstance(error, ValueError):
                    continue  # GloVe has a few entries of several words
                raise UserError(
                    f"{path}, line {number}: expected a word and {width if width > 1 else 'its'} "
                    f"numbers. Give {key} a word2vec, GloVe or fastText text file."
                ) from None
            found[word] = values
    spellings = {
        row: word if word in found else word.lower() for row, word in enumerate(words) if row > END
    }
    rows = [row for row, word in spellings.items() if word in found]
    if not rows:
        raise UserError(f"{path}: has none of the vocabulary's words. Check the language of {key}.")
    return Vectors(np.array(rows), np.stack([found[spellings[row]] for row in rows]))
