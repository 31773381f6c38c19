"""What a file's name says about its format."""

from pathlib import Path

TABLE_FORMATS = (".tsv", ".tab", ".txt", ".csv")


def table_format(path: str) -> str | None:
    suffix = Path(path.lower().removesuffix(".gz")).suffix
    return suffix if suffix in TABLE_FORMATS else None
