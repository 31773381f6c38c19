"""Putting protected spans back into a translation: each exactly once, whatever the model wrote."""

import re
from dataclasses import dataclass

import regex

from snakemt.vocab import spans
from snakemt.vocab.vocabulary import SLOTS

_SLOT = re.compile(f" ?([{SLOTS}])")
_ORDERED = regex.compile(f"{spans.TAG}|{spans.UNNUMBERED}")  # would break if they changed places
_UNSPACED = regex.compile(r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]")
_BOUNDARY = regex.compile(
    rf"\A|\Z|(?<=\S)(?=\s)|(?<=\w)(?=\p{{P}}+\Z)|(?<={_UNSPACED.pattern})(?!\p{{M}})"
)


@dataclass(frozen=True)
class Kept:
    text: str
    place: float  # in its source sentence, from 0 to 1
    before: str  # its neighbours there
    after: str

    @classmethod
    def at(cls, sentence: str, place: int, text: str) -> "Kept":
        before, after = sentence[place - 1 : place], sentence[place + 1 : place + 2]
        return cls(text, place / max(len(sentence) - 1, 1), before, after)


def restored(output: str, kept: list[Kept]) -> str:
    if not kept:
        return _SLOT.sub("", output).strip()
    text, places = "", dict[int, int]()
    for number, part in enumerate(_SLOT.split(output)):
        if not number % 2:
            text += part
        elif SLOTS.index(part) < len(kept):
            places.setdefault(SLOTS.index(part), len(text))
    boundaries = [match.start() for match in _BOUNDARY.finditer(text)]
    for number, span in enumerate(kept):
        if number not in places:
            places[number] = min(boundaries, key=lambda at: abs(at - span.place * len(text)))
    ordered = [number for number, span in enumerate(kept) if _ORDERED.search(span.text)]
    places |= dict(zip(ordered, sorted(places[number] for number in ordered), strict=True))

    found, done, last = "", 0, None
    for number in sorted(places, key=lambda number: (places[number], number)):
        found = _with_text(found, last, text[done : places[number]])
        span, done = kept[number], places[number]
        if found and not found.endswith(" "):
            follows_span = last is not None and found.endswith(last.text)
            found += (
                "" if not follows_span and _touches(span, span.before, found[-1], True) else " "
            )
        found, last = found + span.text, span
    return _with_text(found, last, text[done:]).strip()


def _with_text(found: str, last: Kept | None, text: str) -> str:
    word = text.lstrip()
    if not (last and word):
        return found + word
    # A letter straight after an address would become a part of it.
    touches = _touches(last, last.after, word[0], False) or (word == text and not word[0].isalnum())
    return found + ("" if touches else " ") + word


def _touches(span: Kept, in_source: str, in_output: str, on_left: bool) -> bool:
    """Whether a span stands against this neighbour with no space, as it did in the source."""
    if not in_source.strip():
        return False
    if span.text.endswith(">") and span.text.startswith("<"):
        inside = span.text.startswith("</") == on_left
        return inside or not in_output.isalnum() or bool(_UNSPACED.match(in_output))
    if _UNSPACED.match(in_source) or _UNSPACED.match(in_output):
        return bool(_UNSPACED.match(in_output)) or not in_output.isalnum()
    if in_source.isalnum():
        return in_output.isalnum() and not span.text[0 if on_left else -1].isalnum()
    return not in_output.isalnum() and (in_source == in_output or in_output not in ".,;:!?")
