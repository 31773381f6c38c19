"""Cutting a line into pieces no longer than a model can translate."""

import re
from collections.abc import Callable, Iterator

import regex
import sentencex

from snakemt.config.directions import primary_code
from snakemt.model.description import Description
from snakemt.vocab.vocabulary import Vocabulary

# Where to cut a sentence that is too long: after a clause, else after a word.
_BREAKS = [re.compile(r"[,;:.!?–—]\s|[、，；：。،]"), re.compile(r"\s")]
_INNER_STOP = regex.compile(r"\p{Sentence_Terminal}\W*\w")
_FEWEST_WORDS = 3  # before a full stop; fewer are more likely an abbreviation or a number


class Segmenter:
    def __init__(
        self,
        description: Description,
        vocabulary: Vocabulary,
        language: str,
        as_read: Callable[[str], str],
    ) -> None:
        """`as_read` gives a text as the model will see it, which is the length that counts."""
        self._language = primary_code(language)
        self._vocabulary, self._as_read = vocabulary, as_read
        self.usual_tokens = description.usual_source_tokens
        # A sentence cut in two suffers more than one slightly longer than any seen.
        self.max_tokens = max(description.longest_source_tokens * 5 // 4, 16)

    def split(self, line: str) -> list[str]:
        """Its sentences; those that are too long, in parts of the usual length."""
        is_long = self._tokens(line) > self.usual_tokens
        if not (is_long or _INNER_STOP.search(line)):
            return [line]
        sentences: list[str] = []
        # sentencex panics on white space of several bytes, such as a no-break space.
        for text in sentencex.segment(self._language, re.sub(r"\s", " ", line)):
            if not is_long and sentences and _runs_on(sentences[-1].strip(), text.strip()):
                sentences[-1] += text
            else:
                sentences.append(text)
        return [
            piece
            for text in filter(None, map(str.strip, sentences))
            for piece in ([text] if self._tokens(text) <= self.max_tokens else self._halves(text))
        ]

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
        return len(self._vocabulary.encode_one(self._as_read(text)))


def _runs_on(first: str, second: str) -> bool:
    doubtful = len(first.split()) < _FEWEST_WORDS or second[:1].islower() or second[:1].isdigit()
    return first.endswith(".") and doubtful
