"""Editing SentencePiece's model files."""

import logging
from collections import Counter
from collections.abc import Iterable
from itertools import chain
from pathlib import Path
from typing import Any

from sentencepiece import sentencepiece_model_pb2

from snakemt.errors import UserError
from snakemt.vocab.vocabulary import END, SLOTS, START, UNKNOWN, WORDS_MARK, Vocabulary

_SCHEMA: Any = sentencepiece_model_pb2
_KIND = _SCHEMA.ModelProto.SentencePiece
_SPECIAL = {UNKNOWN: "<unk>", START: "<s>", END: "</s>"}

log = logging.getLogger(__name__)


def parsed(vocabulary: Vocabulary) -> Any:
    return _SCHEMA.ModelProto.FromString(vocabulary.proto)


def kind_of(vocabulary: Vocabulary) -> str:
    """`BPE`, `UNIGRAM`, `CHAR` or `WORD`."""
    return str(_SCHEMA.TrainerSpec.ModelType.Name(parsed(vocabulary).trainer_spec.model_type))


def with_tags(vocabulary: Vocabulary, tags: Iterable[str]) -> Vocabulary:
    model = parsed(vocabulary)
    for tag in tags:
        piece = model.pieces[vocabulary.ids[tag]] if tag in vocabulary.ids else model.pieces.add()
        piece.piece, piece.type = tag, _KIND.CONTROL
    return _built(model)


def with_pieces(vocabulary: Vocabulary, scores: dict[str, float]) -> Vocabulary:
    model = parsed(vocabulary)
    for piece, score in scores.items():
        model.pieces.add(piece=piece, score=score)
    return _built(model)


def without_prefix(vocabulary: Vocabulary) -> Vocabulary:
    """Encodes a text as the middle of a word, unless it starts with a space."""
    model = parsed(vocabulary)
    model.normalizer_spec.add_dummy_prefix = model.normalizer_spec.remove_extra_whitespaces = False
    return _built(model)


def without_rare_pieces(vocabulary: Vocabulary, texts: list[str], fewest: int) -> Vocabulary:
    """Rare pieces keep their ids, but text is spelled with their parts."""
    counts = Counter(chain.from_iterable(vocabulary.encode(texts)))
    model = parsed(vocabulary)
    for number, piece in enumerate(model.pieces):
        if piece.type == _KIND.NORMAL and len(piece.piece) > 1 and counts[number] < fewest:
            piece.type = _KIND.UNUSED
    return _built(model)


def no_words() -> Vocabulary:
    """A word vocabulary to add words to."""
    model = _SCHEMA.ModelProto()
    model.trainer_spec.model_type = _SCHEMA.TrainerSpec.WORD
    for piece in *_SPECIAL.values(), WORDS_MARK:
        model.pieces.add(piece=piece, type=_KIND.CONTROL if model.pieces else _KIND.UNKNOWN)
    for slot in SLOTS:
        model.pieces.add(piece=slot)
    return _built(model)


def supplied(path: str, key: str) -> Vocabulary:
    """The user's own, with the three special pieces moved to the front if they are elsewhere."""
    try:
        vocabulary = Vocabulary.of(Path(path).read_bytes())
        model = parsed(vocabulary)
        names = (
            model.trainer_spec.unk_piece,
            model.trainer_spec.bos_piece,
            model.trainer_spec.eos_piece,
        )
        if not model.pieces:
            raise ValueError
    except (RuntimeError, ValueError):
        raise UserError(
            f"{path}: not a SentencePiece model. Give {key} the .model file, not the .vocab."
        ) from None
    if tuple(vocabulary.pieces[:3]) == names:
        return vocabulary
    log.warning(f"{path}: its ids are renumbered, so that {', '.join(names)} come first.")
    others = [_KIND.FromString(p.SerializeToString()) for p in model.pieces if p.piece not in names]
    del model.pieces[:]
    for name in names:
        model.pieces.add(piece=name, type=_KIND.CONTROL if model.pieces else _KIND.UNKNOWN)
    model.pieces.extend(others)
    return _built(model)


def _built(model: Any) -> Vocabulary:
    return Vocabulary.of(model.SerializeToString())
