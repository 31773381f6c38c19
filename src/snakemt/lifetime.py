"""Ending a job before its scheduler does, and with the process that started it."""

import os
import re
import signal
import subprocess
import threading
import time

_LEAST_MARGIN, _MOST_MARGIN = 20, 300  # seconds to save in; between these, a tenth of the time


def end_with_parent(at_once: bool = False) -> None:
    """A job must not run on unseen after what started it was killed."""

    def watch(parent: int) -> None:
        while os.getppid() == parent:
            time.sleep(0.2)
        os.kill(os.getpid(), signal.SIGKILL if at_once else signal.SIGTERM)

    threading.Thread(target=watch, args=[os.getppid()], daemon=True).start()


def time_to_stop() -> float:
    """On the monotonic clock: when to save, ahead of a Slurm job's limit. Elsewhere, never."""
    if not (job := os.getenv("SLURM_JOB_ID")):
        return float("inf")
    try:
        command = ["squeue", "--noheader", "--jobs", job, "--format", "%L"]
        said = subprocess.run(
            command, capture_output=True, text=True, timeout=60, check=False
        ).stdout
    except (OSError, subprocess.TimeoutExpired):
        said = ""  # Slurm's own SIGTERM at the limit also saves
    if not (left := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):(\d+)", said.strip())):
        return float("inf")
    units = zip(left.groups("0"), (86_400, 3600, 60, 1), strict=True)
    seconds = sum(int(count) * unit for count, unit in units)
    return time.monotonic() + seconds - min(max(seconds / 10, _LEAST_MARGIN), _MOST_MARGIN)
