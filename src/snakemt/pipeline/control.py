"""What the top-level Snakemake process does besides scheduling."""

import os
import signal
import threading
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import psutil
from filelock import FileLock, Timeout

from snakemt.allocator import skip_last_collection
from snakemt.errors import UserError
from snakemt.files import read_json, write_json, write_text
from snakemt.hashing import file_digest
from snakemt.layout import Results
from snakemt.pipeline.project import Project
from snakemt.pipeline.settings import JobSettings

_held_for_life: list[FileLock] = []


def lock_results(results: Results) -> None:
    """Until this process ends, however it ends."""
    lock = FileLock(results.root / ".lock", thread_local=False)
    try:
        results.root.mkdir(parents=True, exist_ok=True)
        lock.acquire(timeout=3)
    except Timeout:
        raise UserError(
            f"{results.root} is in use by another run. Wait for it, stop it, or set `results` to "
            "another folder."
        ) from None
    except OSError as error:
        raise UserError(f"results: cannot write to {results.root} ({error.strerror}).") from None
    _held_for_life.append(lock)


def take_over(project: Project, dry_run: bool) -> None:
    """A dry run beside a real one must not change the settings under its jobs."""
    skip_last_collection()
    try:
        lock_results(project.results)
    except UserError:
        if dry_run:
            return
        raise
    write_settings(project)


def write_settings(project: Project) -> None:
    """Only those that changed, as their files are the jobs' inputs."""
    results = project.results
    if project.tested_before:
        write_json(results.held_out_test_marker, sorted(project.tested_before))
    digests = _FileDigests(results.settings("digests"))
    for path, settings in JobSettings(project, digests.of):
        text = settings.model_dump_json(indent=2, exclude_defaults=True) + "\n"
        if not path.exists() or path.read_bytes() != text.encode():
            write_text(path, text)


def pass_on_sigterm(also: Callable[[], None]) -> None:
    """Snakemake would wait for its jobs to finish, which for training may be days."""
    own = signal.getsignal(signal.SIGTERM)

    def handle(*arguments: Any) -> None:
        if callable(own):
            own(*arguments)
        also()
        for child in psutil.Process().children():
            with suppress(psutil.Error):
                child.terminate()

    signal.signal(signal.SIGTERM, handle)


def end_promptly() -> None:
    """The timers of Snakemake's limit on jobs a second would keep its process for another one."""
    for thread in threading.enumerate():
        if isinstance(thread, threading.Timer):
            thread.cancel()


def preceded(function: Callable[..., None], first: Callable[..., None]) -> Callable[..., None]:
    """Defined here, as Snakemake would blame every failure on a Snakefile that it runs through."""

    def both(**arguments: Any) -> None:
        first(**arguments)
        function(**arguments)

    return both


class _FileDigests:
    """Digests of the user's files, computed again only when a file has been written to."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self._known = read_json(path) if path.exists() else {}

    def of(self, file: str) -> str:
        status, key = os.stat(file), os.path.abspath(file)
        stamp = [status.st_size, status.st_mtime_ns, status.st_ctime_ns, status.st_ino]
        if self._known.get(key, {}).get("stamp") != stamp:
            self._known[key] = {"stamp": stamp, "digest": file_digest(Path(file))}
            write_json(self._path, self._known)
        return str(self._known[key]["digest"])
