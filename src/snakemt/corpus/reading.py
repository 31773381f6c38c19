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


def read_parts(settings: Reading, reference: int = 0) -> Iterator[tuple[str, Iterator[pa.Table]]]:
    """Each file's name and text; of aligned files, the source's name."""
    for path in settings.text.file or []:
        module, name = _READERS[format_of(path) or ""].split(".")
        reader: Callable[[str, Reading], Iterator[pa.Table]]
        reader = getattr(import_module(f"snakemt.corpus.formats.{module}"), name)
        yield path, reader(path, settings)
    if settings.text.files:
        sources, targets = (settings.text.files[side] for side in settings.sides)
        for paths in zip(sources, targets[reference:], strict=False):
            yield paths[0], read_aligned(paths, settings)


def reference_count(settings: Reading) -> int:
    sources, targets = ((settings.text.files or {}).get(side, [""]) for side in settings.sides)
    return len(targets) if len(sources) == 1 else 1
