"""TSV and CSV."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from snakemt.config.formats import table_format
from snakemt.config.jobs import Reading
from snakemt.corpus.columns import Record, find_columns
from snakemt.corpus.lines import read_lines
from snakemt.corpus.rows import Row
from snakemt.errors import UserError

_HEAD_LINES = 2000
_QUOTED = re.compile(r'(?<![^\t\n])"(?:[^"]|"")*"(?![^\t\n])')


def read_delimited(path: str, settings: Reading) -> Iterator[Row]:
    lines = read_lines(path, settings.text.encoding)
    head = list(islice(lines, _HEAD_LINES))
    separator = _separator(head, table_format(path) == ".csv")
    quoted = separator != "\t" or _written_by_a_spreadsheet(head)
    records = _records(path, chain(head, lines), separator, quoted)
    first = list(islice(records, _HEAD_LINES))
    columns = find_columns(path, first, settings)
    source, target = columns.positions
    for line, cells in chain(first[columns.first_row :], records):
        if len(cells) == columns.width or columns.fits(cells):
            yield Row(line, (cells[source], cells[target]))
        elif not "".join(cells).strip():
            yield Row(line, ("", ""))
        else:
            problem = f"{len(cells)} cells where the other rows have {columns.width}"
            yield Row(line, (separator.join(cells), ""), problem)


def _records(path: str, lines: Iterable[str], separator: str, quoted: bool) -> Iterator[Record]:
    if not quoted:
        yield from enumerate((line.split(separator) for line in lines), 1)
        return
    reader = csv.reader(_for_csv(lines), delimiter=separator, strict=True, skipinitialspace=True)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        raise UserError(
            f"{path}, line {line}: broken quotes ({error}). A cell that starts with a quote must "
            'end with one and have those inside doubled: "She said ""no""".'
        ) from None


def _for_csv(lines: Iterable[str]) -> Iterator[str]:
    # The csv module takes a lone CR for a line's end.
    return (line.replace("\r", " ") + "\n" for line in lines)


def _separator(head: list[str], is_csv: bool) -> str:
    """The one that splits the most rows into the same number of cells."""
    if not is_csv and any("\t" in line for line in head):
        return "\t"
    lines = re.sub(r'"(?:[^"]|"")*"', "", "\n".join(head)).split("\n")

    def regular_rows(separator: str) -> int:
        widths = Counter(line.count(separator) for line in lines if separator in line)
        return max(widths.values(), default=0)

    # Sentences hold commas far more often than tabs or semicolons, so commas lose a tie.
    best = max("\t;,", key=regular_rows)
    # Under another name than .csv, scattered commas are more likely the text of one language.
    nearly_all = regular_rows(best) >= 0.9 * sum(bool(line.strip()) for line in lines)
    return best if is_csv or nearly_all else "\t"


def _written_by_a_spreadsheet(head: list[str]) -> bool:
    """Whether a TSV file's quotes wrap its cells, instead of being part of the text."""
    text = "\n".join(head)
    cells, outside = _QUOTED.findall(text), _QUOTED.sub("", text)
    if not cells or '"' in outside:
        return False
    doubled = any('""' in cell[1:-1] for cell in cells)
    broken = any("\n" in cell and "\t" not in cell for cell in cells)
    return doubled or broken or not re.search(r"[^\W\d]", outside)
