"""Learning one lossless BPE vocabulary for both languages."""

import io
import logging
import tempfile
from collections import Counter
from pathlib import Path

import numpy as np
import sentencepiece

from snakemt.config.jobs import VocabLearning
from snakemt.corpus.keys import scramble
from snakemt.corpus.stored import read_batches
from snakemt.files import read_json, written_aside
from snakemt.layout import Results
from snakemt.vocab.vocabulary import END, START, UNKNOWN, Vocabulary

_RESERVED = 256 + 3  # bytes and special tokens
_COVERAGE = 0.9998

log = logging.getLogger(__name__)


def learn_vocab(results: Results, name: str, threads: int) -> None:
    settings = VocabLearning.load(results.settings("vocab", name))
    characters = sum(read_json(results.stats(corpus))["characters"] for corpus in settings.corpora)
    sample = _sample(results, settings, settings.vocab.sample_characters / characters)
    alphabet, rare = _alphabet(sample)
    size = settings.vocab.size or size_for(characters, len(alphabet))
    # Characters may take two thirds of the pieces; the rarer ones are spelled in bytes.
    room = (size - _RESERVED) * 2 // 3
    with written_aside(results.vocab(name)) as path:
        path.write_bytes(_train(sample, rare + alphabet[room:], size, threads))
    reached = len(Vocabulary(results.vocab(name)))
    if reached < size:
        log.log(
            logging.WARNING if settings.vocab.size else logging.INFO,
            f"vocab.size: the text has too few different words for {size} pieces, "
            f"so the vocabulary shrinks to {reached}.",
        )
    log.info("Learned %d pieces from %d sentences.", reached, len(sample))


def size_for(characters: int, alphabet: int) -> int:
    """4,000 pieces for 30,000 short pairs, growing to 32,000 for several million."""
    size = np.clip(4000 * (characters / 4e6) ** 0.36, 1000, 32_000)
    return int(round(max(size, 2 * alphabet + _RESERVED) / 500) * 500)


def _sample(results: Results, settings: VocabLearning, share: float) -> list[str]:
    sample: list[str] = []
    seen = 0
    for corpus in settings.corpora:
        for batch in read_batches(results.kept(corpus)):
            chosen = scramble(np.arange(seen, seen + len(batch)), settings.seed) < share * 2**64
            chosen[0] |= not seen
            seen += len(batch)
            for language in settings.sides:
                sample += batch[language].filter(chosen).to_pylist()
    return sample


def _alphabet(sample: list[str]) -> tuple[list[str], list[str]]:
    """The characters worth a piece, commonest first, and the rest."""
    counts: Counter[int] = Counter()
    for start in range(0, len(sample), 20_000):
        text = "".join(sample[start : start + 20_000]).replace(" ", "")
        found = np.bincount(np.frombuffer(text.encode("utf-32-le"), np.uint32))
        counts.update({int(code): int(found[code]) for code in np.flatnonzero(found)})
    codes, frequencies = zip(*counts.most_common(), strict=True)
    common = int(np.searchsorted(np.cumsum(frequencies), _COVERAGE * counts.total())) + 1
    return list(map(chr, codes[:common])), list(map(chr, codes[common:]))


def _train(sample: list[str], left_out: list[str], size: int, threads: int) -> bytes:
    blanks = dict.fromkeys(map(ord, [*left_out, "\0"]), " ")
    model = io.BytesIO()
    with tempfile.TemporaryDirectory() as folder:
        # SentencePiece writes a space as U+2581, so a real one travels as a noncharacter.
        there, back = Path(folder, "there.tsv"), Path(folder, "back.tsv")
        there.write_text("2581\tFDD0\n")
        back.write_text("FDD0\t2581\n")
        sentencepiece.SentencePieceTrainer.train(
            sentence_iterator=(text.translate(blanks) for text in sample),
            model_writer=model,
            model_type="bpe",
            vocab_size=size,
            hard_vocab_limit=False,
            byte_fallback=True,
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
