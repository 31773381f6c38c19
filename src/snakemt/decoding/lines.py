"""Taking a line apart into sentences for the model and text to keep, and putting it together."""

import re
import unicodedata
from collections import deque
from dataclasses import dataclass, field
from functools import partial

import regex

from snakemt.config.directions import Direction
from snakemt.decoding.casing import Recaser, in_capitals
from snakemt.decoding.restoring import Kept, restored
from snakemt.decoding.segments import Segmenter
from snakemt.decoding.unseen import Unseen
from snakemt.model.description import Description
from snakemt.vocab import spans
from snakemt.vocab.vocabulary import FULL_STOPS, SLOTS, Vocabularies

# A protected span stands as one of these: for a part of the sentence, or for tags and emoji.
_CONTENT, _DECOR = "\ufdd2", "\ufdd3"
_MARK = re.compile(f"[{_CONTENT}{_DECOR}]")
_IS_DECOR = regex.compile(rf"(?:{spans.TAG}|{spans.SYMBOL}|\\n)+")
_BREAK = r"[\t\n\r\v\f\x1c-\x1e\x85\u2028\u2029]"
_GAP = rf"[\s{_DECOR}]"
# What the model never sees: the line's two ends, tabs and breaks, and tags between sentences.
_OUTSIDE = re.compile(
    rf"((?<!{_GAP})(?:\A{_GAP}+|{_GAP}+\Z|{_GAP}*?{_BREAK}{_GAP}*|(?<=[.!?。！？।])\s*{_DECOR}{_GAP}*))"
)
# What opens an item of a list, a heading or a quotation.
_ITEM = (
    r"[-–—*+•◦‣·>]{1,6}|#{1,6}|\[[ xX]\]|\(?(?:\d{1,3}|[a-z]|[ivx]{2,4})\)"
    r"|\d{1,3}(?:\.\d{1,3}){0,6}\.|\d{1,3}(?:\.\d{1,3}){1,6}(?= +\p{Lu})"
)
_MARKER = regex.compile(
    rf"(?:\G|{_BREAK})(?: ++|{spans.TAG}){{0,9}}+\K(?:(?:{_ITEM})(?= )|[•◦‣・])"
)
_UNFINISHED = regex.compile(rf"[\p{{L}}\p{{M}}\p{{N}}{SLOTS}]\Z")
_LAST_STOP = re.compile(rf"(?<=[^.\s]) ?[{FULL_STOPS}]\Z")
_LINE_BREAKS = re.compile(_BREAK)


@dataclass
class Segment:
    text: str  # as the model reads it
    kept: list[Kept] = field(default_factory=list)
    shouted: bool = False


Line = list[Segment | str | None]  # None stands between two sentences


class LineSplitter:
    def __init__(
        self, description: Description, vocabularies: Vocabularies, direction: Direction
    ) -> None:
        self._recase = Recaser(vocabularies.source, direction.source)
        self.segmenter = Segmenter(
            description, vocabularies.source, direction.source, lambda text: self._recase(text)[0]
        )
        self._unseen, self._slots = Unseen(vocabularies.source), vocabularies.slots
        self._target = direction.target
        # A model that corrects text, or that reads it unpunctuated, is meant to add full stops.
        self._adds_no_stop = description.punctuated and direction != direction.reverse
        self._is_readable = str.isalnum if description.reads_numbers else str.isalpha

    def split(self, line: str) -> Line:
        markers = {marker.end(): marker.span() for marker in _MARKER.finditer(line)}
        unseen = self._unseen.spans(line) + self._unseen.entities(line)
        found = spans.merged([*spans.find_spans(line), *unseen, *markers.values()])
        protected = deque(line[start:stop] for start, stop in found)
        marks = [
            _DECOR if stop in markers or _IS_DECOR.fullmatch(text) else _CONTENT
            for text, (_, stop) in zip(protected, found, strict=True)
        ]
        marked = spans.replaced(line, found, marks) if found else line
        plain = not found and line.isprintable() and line == line.strip()
        as_it_was = partial(_MARK.sub, lambda _: protected.popleft())
        parts: Line = []
        for number, part in enumerate([marked] if plain else _OUTSIDE.split(marked)):
            if number % 2 or not any(map(self._is_readable, part)):
                parts.append(as_it_was(part))
                continue
            for later, sentence in enumerate(self.segmenter.split(part)):
                parts += [None] * bool(later)
                readable = any(map(self._is_readable, sentence))
                parts.append(
                    self._segment(sentence, protected) if readable else as_it_was(sentence)
                )
        return parts

    def join(self, parts: Line, outputs: list[str]) -> str:
        """`outputs` has the translation of each segment."""
        texts: list[str | None] = []
        translations = iter(outputs)
        for part in parts:
            if isinstance(part, Segment):
                # A model can write bytes that make no character.
                text = _LINE_BREAKS.sub(" ", next(translations).replace("\ufffd", "")).strip()
                if self._adds_no_stop and _UNFINISHED.match(part.text[-1:]):
                    text = _LAST_STOP.sub("", text)
                part = restored(
                    in_capitals(text, self._target) if part.shouted else text, part.kept
                )
            texts.append(part)
        return "".join(
            _between(texts[at - 1] or "", texts[at + 1] or "") if text is None else text
            for at, text in enumerate(texts)
        )

    def _segment(self, sentence: str, protected: deque[str]) -> Segment:
        text = unicodedata.normalize("NFC", sentence).translate(self._unseen.plainer)
        text, shouted = self._recase(text)
        places = [mark.start() for mark in _MARK.finditer(text)]
        if not places:
            return Segment(text, shouted=shouted)
        kept = [Kept.at(text, place, protected.popleft()) for place in places]
        # Spans beyond the slots are hidden from the model, and put back by their position.
        slots = iter(SLOTS[: self._slots])
        text = spans.spaced(_MARK.sub(lambda _: next(slots, " "), text))
        return Segment(" ".join(text.split()), kept, shouted)


def _between(left: str, right: str) -> str:
    """A space, except between the wide characters of Chinese and Japanese."""
    if not (left and right):
        return ""
    wide = all(unicodedata.east_asian_width(end) in "WF" for end in (left[-1], right[0]))
    return "" if wide and "HANGUL" not in unicodedata.name(right[0], "") else " "
