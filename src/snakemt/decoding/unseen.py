"""Characters that a model has no piece for."""

import unicodedata

import regex

from snakemt.vocab.spans import XML_ENTITY, Span
from snakemt.vocab.vocabulary import Vocabulary
from snakemt.vocab.words import JOINER

# Typography that means the same; the first that the model knows is taken.
_ALIKE = ["'’‘‚′ʼ", '"“”„«»″', "-–—‐‑−", " \u00a0\u202f\u2009\u3000"]
_INVISIBLE = "\u00ad\u200b\u200e\u200f\u202a\u202b\u202c\u2060\u2066\u2067\u2068\u2069\ufeff"
_OTHERS = {"…": "...", **dict.fromkeys(_INVISIBLE, "")}
_UNIT = regex.compile(r"(\p{L}[\p{L}\p{M}]*)|\X")


class Unseen:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._known = known = vocabulary.characters
        self._reads_entities = all(
            name in vocabulary.ids or JOINER + name in vocabulary.ids for name in ("apos", "quot")
        )
        self._scripts = {_script(character) for character in known if character.isalpha()}
        self.plainer = {ord(old): new for old, new in _OTHERS.items() if old not in known}
        for group in _ALIKE:
            if usual := next((character for character in group if character in known), None):
                self.plainer |= {ord(old): usual for old in group if old not in known}

    def entities(self, text: str) -> list[Span]:
        return [] if self._reads_entities else [found.span() for found in XML_ENTITY.finditer(text)]

    def spans(self, text: str) -> list[Span]:
        """Symbols, and words of a script that the model does not read."""
        if not (strange := {c for c in set(text) - self._known if self._is_strange(c)}):
            return []
        found: list[Span] = []
        for unit in _UNIT.finditer(text):
            if not unit[1] and unit[0][0] in strange:
                found.append(unit.span())
            elif unit[1] and any(character in strange for character in unit[1]):
                start, stop = unit.span()
                places = [at for at in range(start, stop) if text[at] in strange]
                end = places[-1] + 1
                while end < stop and not text[end].isalpha():
                    end += 1
                # Words in a row take one slot.
                joins = (
                    found and text[found[-1][1] : places[0]] == " " and text[found[-1][0]].isalpha()
                )
                found.append((found.pop()[0] if joins else places[0], end))
        return found

    def _is_strange(self, character: str) -> bool:
        category = unicodedata.category(character)
        if category[0] == "L":
            return _script(character) not in self._scripts and category != "Lm"
        ordinary = ord(character) in self.plainer or character in ".,;:!?()。，、।؟،"
        return not ordinary and (category[0] in "SP" or category in ("No", "Nl", "Co"))


def _script(letter: str) -> str:
    return unicodedata.name(unicodedata.normalize("NFKC", letter)[0], "?").partition(" ")[0]
