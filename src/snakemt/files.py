"""Writing files so that a crash leaves either the old content or the new."""

import json
import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

PARTIAL = ".partial"


@contextmanager
def written_aside(path: Path) -> Iterator[Path]:
    """Yield a path at which to make a file or folder; it then replaces `path`, synced."""
    path.parent.mkdir(parents=True, exist_ok=True)
    aside = path.with_name(f".{path.name}{PARTIAL}")
    remove(aside)
    try:
        yield aside
        for written in [*aside.rglob("*"), aside]:
            _sync(written)
        if path.is_dir():
            discard(path)
        aside.replace(path)
        _sync(path.parent)
    finally:
        remove(aside)


def remove(path: Path) -> None:
    """Delete a file or folder, if it is there."""
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def discard(folder: Path) -> None:
    """Delete a folder so that a kill cannot leave half of it under its name."""
    doomed = folder.with_name(f".{folder.name}.discarded")
    remove(doomed)
    remove(folder.rename(doomed))


def link_tree(source: Path, destination: Path, only: set[str] | None = None) -> None:
    """Copy a folder whose files never change, sharing their space where the disk can."""

    def unwanted(folder: str, names: list[str]) -> set[str]:
        return set(names) - only if only and Path(folder) == source else set()

    with written_aside(destination) as aside:
        shutil.copytree(source, aside, ignore=unwanted, copy_function=link)


def link(old: str | Path, new: str | Path) -> None:
    try:
        os.link(old, new)
    except OSError:
        shutil.copyfile(old, new)


def write_text(path: Path, text: str) -> None:
    with written_aside(path) as aside:
        aside.write_text(text, encoding="utf-8", newline="")


def write_lines(path: Path, lines: list[str]) -> None:
    write_text(path, "".join(line + "\n" for line in lines))


def read_lines(path: Path) -> list[str]:
    """The lines of a file made by `write_lines`."""
    return path.read_bytes().decode().split("\n")[:-1]


def write_json(path: Path, value: Any) -> None:
    write_text(path, json.dumps(value, indent=2, ensure_ascii=False) + "\n")


def read_json(path: Path) -> Any:
    return json.loads(path.read_bytes())


def read_json_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in read_lines(path)]


def _sync(path: Path) -> None:
    descriptor = os.open(path, os.O_RDONLY)
    try:
        os.fsync(descriptor)
    finally:
        os.close(descriptor)
