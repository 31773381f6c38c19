"""Text in capitals is translated in its usual case, which the vocabulary tells, and put back."""

from functools import cached_property, lru_cache

import regex

from snakemt.config.directions import primary_code
from snakemt.vocab.vocabulary import SPACE, UNKNOWN, Vocabulary

_WORD = regex.compile(r"\p{L}[\p{L}\p{M}]*")
_LOUD_WORD = regex.compile(r"\b\p{Lu}{4,}\b")
_FEWEST_TITLE_WORDS = 4
_DOTTED = ("tr", "az")  # where I is the capital of ı, and İ of i


class Recaser:
    def __init__(self, vocabulary: Vocabulary, language: str) -> None:
        self._vocabulary, self._language = vocabulary, primary_code(language)
        self._usual = lru_cache(100_000)(self._find_usual)

    def __call__(self, text: str) -> tuple[str, bool]:
        """The text to translate, and whether its translation should be in capitals."""
        if not (text.isupper() or text.istitle()):
            return _LOUD_WORD.sub(self._quieter, text), False
        words, shouted = _WORD.findall(text), text.isupper()
        cased = sum(len(word) for word in words if word[0].isupper())
        if cased < 0.6 * sum(map(len, words)) or len(words) < (
            1 if shouted else _FEWEST_TITLE_WORDS
        ):
            return text, False
        usual = _WORD.sub(lambda word: self._usual(word[0]), text)
        if self._starts_with_capitals:
            usual = _WORD.sub(
                lambda word: in_capitals(word[0][0], self._language) + word[0][1:], usual, 1
            )
        # A model that was trained on capitals spells them no worse.
        return (usual, shouted) if self._cost(usual)[0] < self._cost(text)[0] else (text, False)

    def _quieter(self, word: regex.Match[str]) -> str:
        """Only a word that the model knows whole, and not in capitals; others may be acronyms."""
        usual = self._usual(word[0])
        return usual if self._cost(usual)[0] == 2 and self._cost(word[0])[0] > 3 else word[0]

    @cached_property
    def _starts_with_capitals(self) -> bool:
        pieces = self._vocabulary.pieces
        return any(
            len(word := piece.lstrip(SPACE)) > 1 and word.istitle() and word.isalpha()
            for piece in pieces
        )

    def _find_usual(self, word: str) -> str:
        dotted = self._language in _DOTTED
        lower = (word.replace("I", "ı").replace("İ", "i") if dotted else word).lower()
        spellings = [lower, lower.replace("ss", "ß")] if self._language == "de" else [lower]
        forms = [form for low in spellings for form in (low, word[0] + low[1:])] + [word]
        if self._language == "en" and lower == "i" and self._starts_with_capitals:
            return "I"
        return min(forms, key=self._cost)

    def _cost(self, text: str) -> tuple[int, int]:
        """Commoner forms have fewer pieces, and pieces that were learned earlier."""
        ids = self._vocabulary.encode_one(text)
        return len(ids) + 2 * ids.count(UNKNOWN), max(ids) if len(ids) == 2 else 0


def in_capitals(text: str, language: str) -> str:
    """With the capital ẞ, which unlike SS keeps the spelling."""
    dotted = primary_code(language) in _DOTTED
    return (text.replace("i", "İ") if dotted else text).replace("ß", "ẞ").upper()
