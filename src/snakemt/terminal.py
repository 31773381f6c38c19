"""Where messages go: all to a job's log, and those that matter also to the terminal."""

import errno
import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from snakemt.errors import Interrupted, UserError

SHOWN = {"shown": True}  # as `extra`, puts a message on the terminal without making it a warning
ERROR_PREFIX, FAILED_PREFIX, STOPPED_PREFIX = "Error: ", "Failed: ", "Stopped: "
SLURM_JOB_PREFIX = "Slurm job "
DONE = "Done in {:.1f} s, with at most {} MB."

log = logging.getLogger("snakemt")


def last_words(log_file: Path) -> list[str]:
    """The lines in which a job said why it ended early."""
    lines = log_file.read_text(encoding="utf-8", errors="replace").split("\n")
    return [
        line for line in lines if line.startswith((ERROR_PREFIX, FAILED_PREFIX, STOPPED_PREFIX))
    ]


class _Terminal(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time, as a progress bar replaces the stream.
        print(self.format(record), file=sys.stderr, flush=True)


@contextmanager
def reporting_to(log_file: Path | None) -> Iterator[None]:
    """Sends messages on, and ends the process with a short message if the body fails."""
    terminal = _Terminal()
    log.setLevel(logging.INFO)
    log.propagate = False
    log.addHandler(terminal)
    try:
        if log_file:
            terminal.addFilter(lambda r: r.levelno >= logging.WARNING or hasattr(r, "shown"))
            log_file.parent.mkdir(parents=True, exist_ok=True)
            log.addHandler(logging.FileHandler(log_file, encoding="utf-8"))
            logging.raiseExceptions = False  # a full disk must not bury the message about it
        yield
    except UserError as error:
        log.error(f"{ERROR_PREFIX}{error}")
        sys.exit(1)
    except Interrupted as error:
        log.error(f"{FAILED_PREFIX}{error} The same command resumes the work.")
        sys.exit(1)
    except KeyboardInterrupt:
        if log_file:
            log.warning(f"{STOPPED_PREFIX}as requested. The same command resumes the work.")
        sys.exit(130)
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            log.error(f"{ERROR_PREFIX}{error}. Free some disk space; the same command resumes.")
        elif isinstance(error, PermissionError | FileNotFoundError | IsADirectoryError):
            log.error(f"{ERROR_PREFIX}{error.filename}: {error.strerror}.")
        else:
            log.exception(f"{ERROR_PREFIX}this is a bug in snakemt: {error!r}")
        sys.exit(1)
