"""What a file's name says about its format, and which files a pattern stands for."""

import glob
import os
from pathlib import Path

COMPRESSIONS = (".gz", ".bz2", ".xz", ".zst", ".zstd")
FORMATS = {
    **dict.fromkeys([".tsv", ".tab", ".txt"], "tsv"),
    ".csv": "csv",
    **dict.fromkeys([".xlsx", ".xlsm", ".ods"], "spreadsheet"),
    **dict.fromkeys([".jsonl", ".ndjson", ".json"], "json_lines"),
    ".parquet": "parquet",
    ".tmx": "tmx",
    **dict.fromkeys([".xlf", ".xliff", ".sdlxliff", ".mqxliff"], "xliff"),
    ".po": "po",
    ".zip": "moses",
}


def compression_of(path: str) -> str | None:
    suffix = Path(path).suffix.lower()
    return suffix if suffix in COMPRESSIONS else None


def format_of(path: str) -> str | None:
    return FORMATS.get(Path(path.lower().removesuffix(compression_of(path) or "")).suffix)


def expand(patterns: list[str]) -> list[str]:
    """A pattern that matches nothing stays, for the config check to name."""
    paths = []
    for pattern in map(os.path.expanduser, patterns):
        matches = [] if os.path.exists(pattern) else sorted(glob.glob(pattern, recursive=True))
        paths += matches or [pattern]
    return paths
