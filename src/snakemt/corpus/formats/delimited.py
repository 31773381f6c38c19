"""TSV and CSV."""

import csv
import re
from collections import Counter, deque
from collections.abc import Iterator
from itertools import chain, islice

import pyarrow as pa

from snakemt.config.formats import format_of
from snakemt.config.jobs import Reading
from snakemt.corpus.formats.aligned import file_blocks
from snakemt.corpus.formats.grids import HEAD_ROWS, Record, find_layout
from snakemt.corpus.formats.lines import MAX_LINE_CHARACTERS, split_lines
from snakemt.corpus.formats.tables import tables_of

MAX_CELL_LINES = 200
_QUOTED = re.compile(r'(?<![^\t\n])"(?:[^"]|"")*"(?![^\t\n])')


def read_delimited(path: str, settings: Reading) -> Iterator[pa.Table]:
    lines = split_lines(file_blocks(path, settings))
    head = list(islice(lines, HEAD_ROWS))
    separator = _separator(head, format_of(path) == "csv")
    records: Iterator[Record]
    if separator != "\t" or _written_by_a_spreadsheet(head):
        records = _quoted_records(chain(head, lines), separator)
    else:
        records = enumerate((line.split(separator) for line in chain(head, lines)), 1)
    first = list(islice(records, HEAD_ROWS))
    return tables_of(path, find_layout(path, first, settings).rows(path, chain(first, records)))


def _quoted_records(lines: Iterator[str], separator: str) -> Iterator[Record]:
    """A line with broken quotes becomes one cell, and the lines it swallowed are read again."""
    csv.field_size_limit(MAX_LINE_CHARACTERS)
    again: deque[str] = deque()
    taken: list[str] = []

    def feed() -> Iterator[str]:
        while len(taken) < MAX_CELL_LINES:
            if (text := again.popleft() if again else next(lines, None)) is None:
                return
            taken.append(text)
            yield text.replace("\r", " ") + "\n"  # the csv module takes a lone CR for a line's end

    line = 1
    while True:
        try:
            for cells in csv.reader(
                feed(), delimiter=separator, strict=True, skipinitialspace=True
            ):
                yield line, cells
                line += len(taken)
                taken.clear()
            return
        except csv.Error:
            yield line, taken[:1]
            line += 1
            again.extendleft(reversed(taken[1:]))
            taken.clear()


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
