"""XLIFF 1.2 and 2.x. A segment's number stands for its line."""

from collections.abc import Iterator

import pyarrow as pa

from snakemt.config.jobs import Reading
from snakemt.corpus.formats.columns import choose_columns, plain_name
from snakemt.corpus.formats.tables import Row, tables_of
from snakemt.corpus.formats.xml import XML_LANG, Element, Segments, elements
from snakemt.errors import UserError


def read_xliff(path: str, settings: Reading) -> Iterator[pa.Table]:
    pairs = dict.fromkeys(_languages(s) for s in _segments(path) if _child(s, "target") is not None)
    if not pairs:
        raise UserError(f"{path}: has no translations, only source text. Export it translated.")
    # A language that the file does not state is taken to be the config's.
    stated = {pair: (pair[0] or settings.source, pair[1] or settings.target) for pair in pairs}
    names = list({plain_name(tag): tag for pair in stated.values() for tag in pair}.values())
    wanted = [plain_name(names[0])] * 2
    if len(names) > 1 or settings.sides == settings.languages:
        wanted = [
            plain_name(names[at]) for at in choose_columns(path, names, settings, "languages")
        ]
    orders = {
        pair: order
        for pair, tags in stated.items()
        for order in (-1, 1)
        if list(map(plain_name, tags))[::order] == wanted
    }
    return tables_of(path, _rows(path, orders, settings.text.inline_codes == "placeholders"))


def _rows(path: str, orders: dict[tuple[str, str], int], placeholders: bool) -> Iterator[Row]:
    for number, segment in enumerate(_segments(path), 1):
        segments, order = Segments(placeholders), orders.get(_languages(segment))
        texts = [segments.text(_child(segment, side)) for side in ("source", "target")]
        problem = _state(segment) if order and texts[1] else "untranslated"
        source, target = texts[:: order or 1]
        yield Row(number, source, target, "malformed" if segments.malformed else problem)


def _segments(path: str) -> Iterator[Element]:
    for unit in elements(path, "trans-unit", "unit"):
        yield from unit.findall("{*}segment") or [unit]


def _child(segment: Element, name: str) -> Element | None:
    return segment.find(f"{{*}}{name}")


def _languages(segment: Element) -> tuple[str, str]:
    def language(side: str, *attributes: str) -> str:
        stated = (e.get(name) for e in segment.iterancestors() for name in attributes)
        child = _child(segment, side)
        return next(filter(None, stated), "" if child is None else child.get(XML_LANG, ""))

    source = language("source", "source-language", "srcLang")
    return source, language("target", "target-language", "trgLang")


def _state(segment: Element) -> str | None:
    target = _child(segment, "target")
    assert target is not None
    translate = (element.get("translate") for element in (segment, *segment.iterancestors()))
    state = target.get("state") or segment.get("state") or ""
    if next(filter(None, translate), "yes") == "no" or state in ("new", "needs-translation"):
        return "untranslated"
    unfinished = state.startswith("needs-") or state == "initial"
    return "fuzzy" if unfinished and segment.get("approved") != "yes" else None
