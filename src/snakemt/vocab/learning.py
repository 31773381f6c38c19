"""Learning a vocabulary: lossless subwords or characters, or words."""

import io
import logging
import tempfile
from collections import Counter
from itertools import chain
from pathlib import Path

import numpy as np
import sentencepiece

from snakemt.config.text_keys import VocabSide
from snakemt.vocab import protos
from snakemt.vocab.sampling import Sample
from snakemt.vocab.vocabulary import END, SLOTS, SPACE, START, UNKNOWN, Vocabulary
from snakemt.vocab.words import split_words

MOST_WORDS = 50_000
_RESERVED = 256 + 3 + len(SLOTS)  # bytes and special tokens
_COVERAGE = 0.9998

log = logging.getLogger(__name__)


def learn(side: VocabSide, sample: Sample, tags: list[str], threads: int) -> Vocabulary:
    texts = sample.texts
    if side.type == "word":
        empty = protos.with_tags(protos.no_words(), tags)
        words = new_words(empty, texts, side.min_frequency)[
            : (side.size or MOST_WORDS) - len(empty)
        ]
        return protos.with_pieces(empty, dict.fromkeys(words, 0.0))
    by_character = side.type == "character"
    common, rare = alphabet(texts, side.min_frequency if by_character else 1)
    size = max(side.size or size_for(sample.characters, len(common)), _RESERVED + 2 * len(tags) + 9)
    # Characters may take two thirds of the pieces; the rarer ones are spelled in bytes.
    room = (size - _RESERVED - len(tags) - 1) * (3 if by_character else 2) // 3
    kind = "char" if by_character else "bpe"
    vocabulary = Vocabulary(_train(texts, rare + common[room:], kind, size, tags, threads))
    if len(vocabulary) < size and not by_character:
        log.log(
            logging.WARNING if side.size else logging.INFO,
            f"vocab.size: the text has too few different words for {size} pieces, "
            f"so the vocabulary shrinks to {len(vocabulary)}.",
        )
    if side.min_frequency > 1 and not by_character:
        return protos.without_rare_pieces(vocabulary, texts, side.min_frequency)
    return vocabulary


def new_words(vocabulary: Vocabulary, texts: list[str], fewest: int) -> list[str]:
    """Commonest first."""
    counts = Counter(chain.from_iterable(map(split_words, texts)))
    return [word for word, n in counts.most_common() if n >= fewest and word not in vocabulary.ids]


def size_for(characters: int, alphabet: int) -> int:
    """4,000 pieces for 30,000 short pairs, growing to 32,000 for several million."""
    size = np.clip(4000 * (characters / 4e6) ** 0.36, 1000, 32_000)
    return int(round(max(size, 2 * alphabet + _RESERVED) / 500) * 500)


def alphabet(sample: list[str], fewest: int = 1) -> tuple[list[str], list[str]]:
    """The characters worth a piece, commonest first, and the rest."""
    counts: Counter[int] = Counter()
    for start in range(0, len(sample), 20_000):
        text = "".join(sample[start : start + 20_000]).replace(" ", "")
        found = np.bincount(np.frombuffer(text.encode("utf-32-le"), np.uint32))
        counts.update({int(code): int(found[code]) for code in np.flatnonzero(found)})
    codes, frequencies = zip(*counts.most_common(), strict=True)
    common = int(np.searchsorted(np.cumsum(frequencies), _COVERAGE * counts.total())) + 1
    common = max(min(common, sum(frequency >= fewest for frequency in frequencies)), 1)
    return list(map(chr, codes[:common])), list(map(chr, codes[common:]))


def _train(
    sample: list[str], left_out: list[str], kind: str, size: int, tags: list[str], threads: int
) -> bytes:
    blanks = dict.fromkeys(map(ord, [*left_out, *SLOTS, "\0"]), " ")
    model = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        # SentencePiece writes a space as U+2581, so a real one travels as a noncharacter.
        there, back = Path(folder, "there.tsv"), Path(folder, "back.tsv")
        there.write_text("2581\tFDD0\n")
        back.write_text("FDD0\t2581\n")
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text.translate(blanks) for text in sample),
            model_writer=model,
            model_type=kind,
            vocab_size=size,
            hard_vocab_limit=False,
            byte_fallback=True,
            control_symbols=tags,
            user_defined_symbols=[SPACE + slot for slot in SLOTS],
            character_coverage=1.0,
            normalization_rule_tsv=str(there),
            denormalization_rule_tsv=str(back),
            remove_extra_whitespaces=False,
            max_sentence_length=60_000,
            unk_id=UNKNOWN,
            bos_id=START,
            eos_id=END,
            num_threads=threads,
            minloglevel=2,
        )
    return model.getvalue()
