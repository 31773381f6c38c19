"""Rows of cells, from a text file or a sheet: where the data begins, and its two columns."""

import logging
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass

from snakemt.config.jobs import Reading
from snakemt.corpus.formats.columns import (
    ROLES,
    columns_not_found,
    match_columns,
    naming,
    plain_name,
)
from snakemt.corpus.formats.tables import Row
from snakemt.corpus.language_names import is_language_tag
from snakemt.errors import UserError
from snakemt.terminal import SHOWN

Record = tuple[int, list[str]]  # a line number and its cells

HEAD_ROWS = 2000
_HEADER_ROWS = 20

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Layout:
    positions: tuple[int, int]
    width: int
    header_line: int  # 0 where there is none

    def rows(self, path: str, records: Iterable[Record]) -> Iterator[Row]:
        source, target = self.positions
        if not self.header_line:
            columns = f"column {source + 1} as the source and {target + 1} as the target"
            log.info(f"{path}: no header found; reading every row, {columns}.", extra=SHOWN)
        needed = max(self.positions)
        for line, cells in records:
            if line <= self.header_line:
                # Were the header really a pair, so would these be: they must not vanish unseen.
                is_pair = len(cells) > needed and cells[source] and cells[target]
                if is_pair and line < self.header_line:
                    yield Row(line, cells[source], cells[target], "above_header")
            elif len(cells) == self.width or (len(cells) > needed and _blank(cells[self.width :])):
                yield Row(line, cells[source], cells[target])
            elif _blank(cells):
                yield Row(line, "", "")
            else:
                yield Row(line, "\t".join(cells), "", "malformed")


def find_layout(path: str, head: list[Record], settings: Reading) -> Layout:
    filled = [(line, cells) for line, cells in head if not _blank(cells)]
    if not filled:
        raise UserError(f"{path}: holds no text. Check {settings.key}.file.")
    given = [(settings.text.columns or {}).get(side) for side in settings.sides]
    by_position = all(isinstance(wanted, int) for wanted in given)
    for line, cells in filled[:_HEADER_ROWS]:
        positions = match_columns(path, cells, settings)
        names = (_is_name(cells[at], settings) for at in positions or ())
        if positions and (not by_position or all(names)):
            return Layout(positions, len(cells), line)

    widths = Counter(len(cells) for _, cells in filled)
    width = max(widths, key=lambda width: (widths[width], width))
    regular = [(line, cells) for line, cells in filled if len(cells) == width]
    line, first = next((row for row in regular if sum(map(bool, row[1])) > 1), regular[0])
    used = [at for at in range(width) if any(cells[at].strip() for _, cells in regular)]
    if by_position and (positions := match_columns(path, first, settings)):
        tops = [first[at] for at in positions]
        named = any(plain_name(n) in ROLES[0] + ROLES[1] or _is_name(n, settings) for n in tops)
        return Layout(positions, width, line if named else 0)
    half_a_header = any(_is_name(cell, settings) for cell in first) or all(
        is_language_tag(first[column].strip()) for column in used
    )
    if not settings.text.columns and len(used) == 2 and not half_a_header:
        return Layout((used[0], used[1]), width, 0)
    if width == 1:
        raise UserError(
            f"{path}: has one column, starting with {first[0][:30]!r}. "
            "Separate the languages with tabs, commas or semicolons."
        )
    raise columns_not_found(path, first, settings, "columns, which start with")


def _is_name(cell: str, settings: Reading) -> bool:
    roles = ROLES[0][:3] + ROLES[1][:4]
    return plain_name(cell) in roles or any(naming(side, [cell]) for side in settings.languages)


def _blank(cells: list[str]) -> bool:
    return not "".join(cells).strip()
