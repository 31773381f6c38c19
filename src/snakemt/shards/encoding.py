"""Token ids for much text at once, with each distinct word encoded only once."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from snakemt.shards.sentences import Sentences
from snakemt.vocab.vocabulary import END, Vocabulary


def encoded(vocabulary: Vocabulary, texts: list[str], threads: int) -> Sentences:
    """The same ids as `vocabulary.encode` gives."""
    if not (vocabulary.encodes_words_apart and all(texts)):
        return Sentences.of(vocabulary.encode(texts, threads))
    split = pc.split_pattern(pa.array(texts, pa.large_string()), " ")
    words = split.flatten().dictionary_encode()
    distinct = words.dictionary.to_pylist()
    ids = vocabulary.encode(distinct, threads)
    if "" in distinct:  # a spare space, which has its id only beside a word
        ids[distinct.index("")] = vocabulary.encode_one("a ")[len(vocabulary.encode_one("a")) - 1 :]
    found = Sentences.of([word[:-1] for word in ids])[words.indices.to_numpy()]  # without END
    ends = found.lengths.cumsum()[split.offsets.to_numpy()[1:] - 1]
    return Sentences(np.insert(found.tokens, ends, END), np.diff(ends, prepend=0) + 1)
