"""TMX translation memories. A unit's number stands for its line."""

import re
from collections.abc import Iterator

import pyarrow as pa

from snakemt.config.jobs import Reading
from snakemt.corpus.formats.columns import choose_columns, plain_name
from snakemt.corpus.formats.tables import Row, tables_of
from snakemt.corpus.formats.xml import XML_LANG, Element, Segments, elements


def read_tmx(path: str, settings: Reading) -> Iterator[pa.Table]:
    # A first pass, as a tag that makes the choice ambiguous may come last.
    tags = dict.fromkeys(
        _tag(v) for unit in elements(path, "tu") for v in unit.iterchildren("{*}tuv")
    )
    names = list({plain_name(tag): tag for tag in tags}.values())
    wanted = [plain_name(names[at]) for at in choose_columns(path, names, settings, "languages")]
    sides = {tag: wanted.index(plain_name(tag)) for tag in tags if plain_name(tag) in wanted}
    return tables_of(path, _rows(path, sides, settings.text.inline_codes == "placeholders"))


def _rows(path: str, sides: dict[str, int], placeholders: bool) -> Iterator[Row]:
    for number, unit in enumerate(elements(path, "tu"), 1):
        found = {sides.get(_tag(v)): v for v in unit.iterchildren("{*}tuv", reversed=True)}
        segments = Segments(placeholders)
        source, target = (
            segments.text(found[side].find("{*}seg")) if side in found else "" for side in (0, 1)
        )
        problem = (
            "malformed" if segments.malformed else None if source and target else "untranslated"
        )
        dated = [unit, *(found[side] for side in (0, 1) if side in found)]
        dates = (e.get("changedate") or e.get("creationdate") or "" for e in dated)
        yield Row(number, source, target, problem, max(re.sub(r"\D", "", d) for d in dates) or None)


def _tag(variant: Element) -> str:
    return str(variant.get(XML_LANG) or variant.get("lang") or "")
