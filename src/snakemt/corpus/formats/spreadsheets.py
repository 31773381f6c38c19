"""xlsx and ods."""

import logging
import zipfile
from collections.abc import Iterator
from typing import Any

import pyarrow as pa
from python_calamine import CalamineError, CalamineWorkbook

from snakemt.config.jobs import Reading
from snakemt.corpus.formats.columns import AmbiguousColumns
from snakemt.corpus.formats.grids import HEAD_ROWS, Layout, Record, find_layout
from snakemt.corpus.formats.opening import check_whole_size, opened, unreadable
from snakemt.corpus.formats.tables import tables_of
from snakemt.errors import UserError

log = logging.getLogger(__name__)


def read_spreadsheet(path: str, settings: Reading) -> Iterator[pa.Table]:
    """Rows are numbered on from sheet to sheet."""
    sheets = _sheets(path)
    layouts: dict[str, Layout] = {}
    refusals = []
    for name, records in sheets.items():
        try:
            layouts[name] = find_layout(f"{path}, sheet {name}", records[:HEAD_ROWS], settings)
        except AmbiguousColumns:
            raise
        except UserError as refusal:
            refusals.append((len(records), refusal))
    if not layouts:
        raise max(refusals, key=lambda refusal: refusal[0])[1]
    # Beside a sheet with a header, two columns without one are more likely notes.
    layouts = {name: x for name, x in layouts.items() if x.header_line} or layouts
    if skipped := [name for name in sheets if name not in layouts]:
        log.warning(
            f"{path}: not read, as no header names both languages: sheets {', '.join(skipped)}."
        )
    before = 0
    for name, layout in layouts.items():
        log.info(f"{path}: row 1 of sheet {name} is line {before + 1}.")
        rows = (
            row._replace(line=before + row.line)
            for row in layout.rows(f"{path}, sheet {name}", sheets[name])
        )
        yield from tables_of(path, rows)
        before += len(sheets[name])


def _sheets(path: str) -> dict[str, list[Record]]:
    with opened(path) as file:
        check_whole_size(path, sum(part.file_size for part in zipfile.ZipFile(file).infolist()))
        file.seek(0)
        try:
            book = CalamineWorkbook.from_filelike(file)
            grids = {
                name: book.get_sheet_by_name(name, load_merged_cells=False).to_python(
                    skip_empty_area=False
                )
                for name in book.sheet_names
            }
        except CalamineError as error:
            raise unreadable(path, error) from None
    return {
        name: [(line, list(map(_cell_text, cells))) for line, cells in enumerate(grid, 1)]
        for name, grid in grids.items()
    }


def _cell_text(value: Any) -> str:
    """As a spreadsheet shows a value that has no format."""
    if isinstance(value, bool):
        return str(value).upper()
    return f"{value:.15g}" if isinstance(value, float) else str(value)
