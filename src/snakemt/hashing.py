"""Hashes that are the same on every machine and in every release."""

import json
from collections.abc import Collection
from pathlib import Path
from typing import Any

import xxhash


def file_digest(path: Path) -> str:
    digest = xxhash.xxh3_128()
    with path.open("rb") as file:
        while block := file.read(1 << 22):
            digest.update(block)
    return digest.hexdigest()


def folder_digest(folder: Path) -> str:
    files = sorted(path for path in folder.iterdir() if path.is_file())
    return value_digest([(path.name, file_digest(path)) for path in files])


def value_digest(value: Collection[Any]) -> str:
    return xxhash.xxh3_128_hexdigest(json.dumps(value, sort_keys=True).encode())
