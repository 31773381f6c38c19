"""Reading a cleaned corpus back."""

from collections.abc import Iterator
from pathlib import Path

import pyarrow as pa
import pyarrow.parquet as pq


def read_batches(
    folder: Path, pair: str, columns: list[str] | None = None
) -> Iterator[pa.RecordBatch]:
    for part in sorted(folder.glob(f"{pair}.*.parquet")):
        yield from pq.ParquetFile(part).iter_batches(50_000, columns=columns)
