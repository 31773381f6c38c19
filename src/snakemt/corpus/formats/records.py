"""JSON Lines and Parquet, flat or nested as in Hugging Face's `translation: {en, de}`."""

import json
from collections.abc import Iterator
from itertools import chain, islice
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from snakemt.config.jobs import Reading
from snakemt.corpus.formats.aligned import file_blocks
from snakemt.corpus.formats.columns import choose_columns
from snakemt.corpus.formats.grids import HEAD_ROWS
from snakemt.corpus.formats.lines import split_lines
from snakemt.corpus.formats.opening import opened, unreadable
from snakemt.corpus.formats.tables import Row, tables_of
from snakemt.errors import UserError

Keys = tuple[str, ...]
# Numbers stay as they were written: 1.10 is not 1.1.
_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=lambda _: None)


def read_json_lines(path: str, settings: Reading) -> Iterator[pa.Table]:
    records = map(_parsed, split_lines(file_blocks(path, settings)))
    head = list(islice(records, HEAD_ROWS))
    if not any(isinstance(record, dict) and record for record in head):
        raise UserError(f"{path}: not JSON Lines. Save it with one JSON object on each line.")
    return tables_of(path, _rows(chain(head, records), _choose(path, head, settings)))


def read_parquet(path: str, settings: Reading) -> Iterator[pa.Table]:
    with opened(path) as file:
        try:
            parquet = pq.ParquetFile(file)
            keys = _choose(path, [_shape(parquet.schema_arrow)], settings)
            batches = parquet.iter_batches(HEAD_ROWS, columns=list({key[0] for key in keys}))
            records = chain.from_iterable(batch.to_pylist() for batch in batches)
            yield from tables_of(path, _rows(records, keys))
        except pa.ArrowException as error:
            raise unreadable(path, error) from None


def _parsed(line: str) -> Any:
    try:
        record = _DECODER.decode(line) if line.strip() else {}
    except (ValueError, RecursionError):
        return line
    return record if isinstance(record, dict) else line


def _shape(fields: Any) -> dict[str, Any]:
    return {f.name: _shape(f.type) if pa.types.is_struct(f.type) else "" for f in fields}


def _leaves(record: Any, above: Keys = ()) -> Iterator[Keys]:
    for key, value in record.items() if isinstance(record, dict) else ():
        yield from _leaves(value, (*above, key)) if isinstance(value, dict) else [(*above, key)]


def _choose(path: str, records: list[Any], settings: Reading) -> list[Keys]:
    leaves = list(dict.fromkeys(leaf for record in records for leaf in _leaves(record)))
    leaves = [leaf for leaf in leaves if not any(leaf == other[:-1] for other in leaves)]
    dotted = any("." in str(name) for name in (settings.text.columns or {}).values())
    names = [".".join(leaf) if dotted else leaf[-1] for leaf in leaves]
    return [leaves[at] for at in choose_columns(path, names, settings, "keys")]


def _rows(records: Iterator[Any], keys: list[Keys]) -> Iterator[Row]:
    for line, record in enumerate(records, 1):
        source, target = (_value(record, side) for side in keys)
        if isinstance(record, str):
            yield Row(line, record, "", "malformed")
        else:
            nested = isinstance(source, list | dict | bytes) or isinstance(
                target, list | dict | bytes
            )
            yield Row(line, str(source), str(target), "malformed" if nested else None)


def _value(record: Any, keys: Keys) -> Any:
    for key in keys:
        record = record.get(key) if isinstance(record, dict) else None
    return "" if record is None or record != record else record  # NaN is a missing value
