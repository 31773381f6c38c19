"""What TMX and XLIFF share: safe streaming, and text without its inline codes."""

import re
import sys
import unicodedata
from collections.abc import Iterator
from typing import Any

from lxml import etree

from snakemt.corpus.formats.opening import opened
from snakemt.errors import UserError

Element = Any
XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"

_OPENING, _CLOSING = ("bpt", "bx", "sc"), ("ept", "ex", "ec")
_ALONE = ("ph", "x", "it", "ut")
_AROUND = ("g", "pc", "hi")
# Noncharacters, which mark where a code stood until the spaces around it are settled.
_GAP, _SEAM = "\ufdd1", "\ufdd2"
_CODES = re.compile(f" ?[{_GAP}{_SEAM}][ {_GAP}{_SEAM}]*")


def elements(path: str, *names: str) -> Iterator[Element]:
    """Each is complete when it is yielded, and freed afterwards."""
    with opened(path) as file:
        events = etree.iterparse(
            file,
            tag=[f"{{*}}{name}" for name in names],
            resolve_entities=False,
            no_network=True,
            load_dtd=False,
            remove_comments=True,
            remove_pis=True,
        )
        try:
            for _, element in events:
                yield element
                element.clear()
                while element.getprevious() is not None:
                    del element.getparent()[0]
        except etree.XMLSyntaxError as error:
            raise UserError(
                f"{path}: not well-formed XML ({error.msg}). Mend that place, or export it again."
            ) from None


class Segments:
    """The texts of one unit. A code has the same placeholder in each of them."""

    def __init__(self, placeholders: bool) -> None:
        self._placeholders = placeholders
        self._numbers: dict[tuple[str, str], int] = {}
        self.malformed = False

    def text(self, element: Element | None) -> str:
        if element is None or not len(element):
            return "" if element is None else element.text or ""
        self._unnamed = 0
        self._pair_names: dict[str, str] = {}
        return _CODES.sub(_space_if_needed, "".join(self._parts(element)))

    def _parts(self, element: Element) -> Iterator[str]:
        yield element.text or ""
        for child in element:
            if not isinstance(child.tag, str):  # an entity, whose text is unknown
                self.malformed = True
            elif (name := etree.QName(child).localname) in _OPENING + _CLOSING + _ALONE:
                yield self._code(child, "end" if name in _CLOSING else "start", name in _ALONE)
            elif name in _AROUND:
                yield self._code(child, "start", False)
                yield from self._parts(child)
                yield self._code(child, "end", False)
            elif name == "cp":
                code = child.get("hex", "")
                valid = re.fullmatch("[0-9A-Fa-f]{1,6}", code) and int(code, 16) <= sys.maxunicode
                yield chr(int(code, 16)) if valid else ""
            else:
                yield from self._parts(child)
            yield child.tail or ""

    def _code(self, code: Element, role: str, alone: bool) -> str:
        if not self._placeholders:
            return _GAP if alone and not code.get("pos") else _SEAM
        # TMX links languages by `x` and a pair's halves by `i`; XLIFF uses ids for both.
        pair = code.get("i") or code.get("rid") or code.get("startRef") or code.get("id") or ""
        if role == "start" or not (name := self._pair_names.get(pair)):
            self._unnamed += 1
            name = code.get("x") or pair or f"#{self._unnamed}"
            self._pair_names[pair] = name
        return f"{{{self._numbers.setdefault((role, name), len(self._numbers) + 1)}}}"


def _space_if_needed(codes: re.Match[str]) -> str:
    """A code on its own may be a line break or a picture, so the words beside it stay apart."""
    after = codes.string[codes.end() : codes.end() + 1]
    word_follows = after.isalnum() and unicodedata.east_asian_width(after) != "W"
    return " " if " " in codes[0] or (_GAP in codes[0] and word_follows) else ""
