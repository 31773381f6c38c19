"""Cutting a line into pieces no longer than a model can translate."""

import re
from collections.abc import Iterator

import sentencex

from snakemt.config.values import primary_code
from snakemt.model.description import Description
from snakemt.vocab.vocabulary import Vocabulary

# Where to cut a sentence that is too long: after a clause, else after a word.
_BREAKS = [re.compile(r"[,;:.!?–—]\s|[、，；：。،]"), re.compile(r"\s")]


class Segmenter:
    def __init__(self, description: Description, vocabulary: Vocabulary) -> None:
        self._language = primary_code(description.source)
        self._vocabulary = vocabulary
        self.usual_tokens = description.usual_source_tokens
        # A sentence cut in two suffers more than one slightly longer than any seen.
        self.max_tokens = max(description.longest_source_tokens * 5 // 4, 16)

    def split(self, line: str) -> list[str]:
        """Its sentences; those that are too long, in parts of the usual length."""
        pieces: list[str] = []
        # sentencex panics on white space of several bytes, such as a no-break space.
        for sentence in sentencex.segment(self._language, re.sub(r"\s", " ", line)):
            if sentence := sentence.strip():
                fits = self._tokens(sentence) <= self.max_tokens
                pieces += [sentence] if fits else self._halves(sentence)
        return pieces

    def _halves(self, text: str) -> Iterator[str]:
        if len(text) < 2 or self._tokens(text) <= max(self.usual_tokens, 16):
            yield text
            return
        middle, margin = len(text) // 2, len(text) // 4
        cut = middle
        for pattern in _BREAKS:
            if cuts := [m.end() for m in pattern.finditer(text, margin, len(text) - margin - 1)]:
                cut = min(cuts, key=lambda place: abs(place - middle))
                break
        for half in text[:cut].strip(), text[cut:].strip():
            yield from self._halves(half) if half else ()

    def _tokens(self, text: str) -> int:
        return len(self._vocabulary.encode([text])[0])
