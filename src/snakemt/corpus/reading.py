"""Any supported form of parallel text, as tables."""

from collections.abc import Callable, Iterator
from importlib import import_module

import pyarrow as pa

from snakemt.config.formats import format_of
from snakemt.config.jobs import Reading
from snakemt.corpus.formats.aligned import read_aligned

# By name, so that a job loads only the libraries of its own format.
_READERS = {
    "tsv": "delimited.read_delimited",
    "csv": "delimited.read_delimited",
    "spreadsheet": "spreadsheets.read_spreadsheet",
    "json_lines": "records.read_json_lines",
    "parquet": "records.read_parquet",
    "tmx": "tmx.read_tmx",
    "xliff": "xliff.read_xliff",
    "po": "po.read_po",
    "moses": "aligned.read_moses",
}


def read_parts(settings: Reading, version: int = 0) -> Iterator[tuple[str, Iterator[pa.Table]]]:
    """Each file's name and text; of aligned files, the source's name."""
    for path in settings.text.file or []:
        module, name = _READERS[format_of(path) or ""].split(".")
        reader: Callable[[str, Reading], Iterator[pa.Table]]
        reader = getattr(import_module(f"snakemt.corpus.formats.{module}"), name)
        yield path, reader(path, settings)
    if settings.text.files:
        sources, targets = (settings.text.files[side] for side in settings.sides)
        if len(sources) != len(targets):
            sources, targets = ([side[version % len(side)]] for side in (sources, targets))
        for paths in zip(sources, targets, strict=True):
            yield paths[0], read_aligned(paths, settings)


def versions(settings: Reading) -> tuple[int, int]:
    """How many wordings of each side there are: a set may have several references."""
    sources, targets = (len((settings.text.files or {}).get(side, [])) for side in settings.sides)
    return (1, 1) if sources == targets else (sources, targets)
