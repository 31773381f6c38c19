"""Many sentences as one array of code points, for counting and hashing without Python loops."""

import unicodedata
import zlib
from collections.abc import Sequence
from functools import cached_property

import numpy as np
from xxhash import xxh3_64_intdigest

# Kinds of character. UNSPACED letters belong to scripts that put no spaces between words.
_UNKNOWN, SPACE, PUNCTUATION, SYMBOL, DIGIT, LETTER, UNSPACED = range(7)
_EAST_ASIAN = ("CJK", "HIRAGANA", "KATAKANA", "KATAKANA-HIRAGANA", "IDEOGRAPHIC", "BOPOMOFO")
_UNSPACED_SCRIPTS = (*_EAST_ASIAN, "THAI", "LAO", "KHMER", "MYANMAR", "TIBETAN", "YI")
_STEM_LETTERS = 5

# Per code point, filled in as characters turn up: a whole table would take a second per job.
_KINDS, _SCRIPTS = np.zeros((2, 0x110000), np.uint8)
_FOLDED = np.zeros(0x110000, np.uint32)


class Characters:
    """Each sentence is followed by a line feed, so none is empty."""

    def __init__(self, texts: Sequence[str]) -> None:
        self.texts = list(texts)
        self.lengths = np.fromiter(map(len, texts), np.int64, len(texts))
        self.ends = np.cumsum(self.lengths + 1)

    def __len__(self) -> int:
        return len(self.texts)

    @cached_property
    def codes(self) -> np.ndarray:
        text = "\n".join([*self.texts, ""])
        return np.frombuffer(text.encode("utf-32-le"), np.uint32).astype(np.intp)

    @cached_property
    def kinds(self) -> np.ndarray:
        kinds = _KINDS.take(self.codes)
        if kinds.all():
            return kinds
        for code in np.flatnonzero(np.bincount(self.codes[kinds == _UNKNOWN])).tolist():
            _KINDS[code], _SCRIPTS[code], _FOLDED[code] = _describe(chr(code))
        return _KINDS.take(self.codes)

    @cached_property
    def scripts(self) -> np.ndarray:
        """A number per script; 0 for what is no letter of one."""
        _ = self.kinds
        return _SCRIPTS.take(self.codes)

    @cached_property
    def folded(self) -> np.ndarray:
        """In lower case, with ASCII digits for all others; 0 for space and punctuation."""
        _ = self.kinds
        return _FOLDED.take(self.codes)

    def folded_at(self, places: np.ndarray) -> np.ndarray:
        _ = self.kinds
        return _FOLDED.take(self.codes[places])

    @cached_property
    def letters(self) -> np.ndarray:
        return self.count(self.kinds >= LETTER)

    def count(self, marked: np.ndarray) -> np.ndarray:
        """Marked characters per sentence."""
        starts = self.ends - self.lengths - 1
        return np.add.reduceat(marked.view(np.uint8), starts, dtype=np.int32)

    def sentence_at(self, places: np.ndarray) -> np.ndarray:
        return np.searchsorted(self.ends, places, "right")

    @cached_property
    def keys(self) -> np.ndarray:
        """Equal for sentences that differ only in case, punctuation and spacing."""
        significant = self.kinds >= SYMBOL
        content, ends = self.folded[significant].tobytes(), 4 * self.count(significant).cumsum()
        spans = zip([0, *ends.tolist()], ends.tolist(), self.texts, strict=False)
        keys = (xxh3_64_intdigest(content[a:b] or text.encode()) for a, b, text in spans)
        return np.fromiter(keys, np.uint64, len(self))

    @cached_property
    def words(self) -> tuple[np.ndarray, np.ndarray]:
        """Each word's sentence, and a hash of its first letters. An unspaced letter is a word."""
        alone, inside = self.kinds == UNSPACED, (self.kinds == LETTER) | (self.kinds == DIGIT)
        starts = np.flatnonzero(alone | inside & ~np.roll(inside, 1))
        hashes, going = self.folded[starts].astype(np.uint64), inside[starts]
        for offset in range(1, _STEM_LETTERS):
            going &= inside.take(starts + offset, mode="clip")
            letters = self.folded.take(starts + offset, mode="clip") * going
            hashes = hashes * np.uint64(1_000_003) + letters
        return self.sentence_at(starts), hashes


def sentence_keys(texts: Sequence[str]) -> np.ndarray:
    parts = (Characters(texts[at : at + 2000]).keys for at in range(0, len(texts), 2000))
    return np.concatenate([np.empty(0, np.uint64), *parts])


def _describe(character: str) -> tuple[int, int, int]:
    """Its kind, its script and its folded form."""
    category = unicodedata.category(character)
    if character.isspace() or character == "\u200b":
        return SPACE, 0, 0
    if category == "Nd":
        return DIGIT, 0, ord("0") + unicodedata.digit(character)
    if category[0] == "P" or category in ("Cc", "Cf"):
        return PUNCTUATION, 0, 0
    if category[0] not in "LM" and category not in ("Cn", "Co"):
        return SYMBOL, 0, ord(character)
    # Unassigned code points count as letters: they may be a script newer than Python's tables.
    plain = unicodedata.normalize("NFKC", character)
    plain = plain if len(plain) == 1 else character
    name = unicodedata.name(plain, "UNKNOWN").split()[0]
    script = "CJK" if name in (*_EAST_ASIAN, "HANGUL") else name
    number = 0 if script in ("COMBINING", "MODIFIER") else zlib.crc32(script.encode()) % 255 + 1
    lower = plain.casefold() if len(plain.casefold()) == 1 else plain.lower()[0]
    return UNSPACED if name in _UNSPACED_SCRIPTS else LETTER, number, ord(lower)
