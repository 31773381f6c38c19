"""The machine's GPUs as its driver lists them, and lending them to jobs. No torch is needed."""

import logging
import os
import shutil
import subprocess
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from snakemt.errors import UserError

VISIBLE = "CUDA_VISIBLE_DEVICES"

log = logging.getLogger(__name__)


def installed_gpus() -> list[str]:
    """Their names; none if they are all hidden. A driver that cannot start lists its complaint."""
    if os.getenv(VISIBLE) in ("", "-1") or not shutil.which("nvidia-smi"):
        return []
    query = ["nvidia-smi", "--query-gpu=name", "--format=csv,noheader"]
    done = subprocess.run(query, capture_output=True, text=True, check=False)
    if "mismatch" in (said := done.stdout + done.stderr):
        raise unusable_gpu(said.strip().partition("\n")[0], "Restart the machine")
    return [] if done.returncode else done.stdout.strip().splitlines()


def visible_gpus() -> list[str]:
    if VISIBLE in os.environ:
        return [name.strip() for name in os.environ[VISIBLE].split(",") if name not in ("", "-1")]
    return [str(number) for number in range(len(installed_gpus()))]


def unusable_gpu(cause: str, remedy: str, name: str = "") -> UserError:
    return UserError(
        f"This machine has a GPU{name and f' ({name})'}, but it cannot be used: {cause}. {remedy}. "
        "To work on the CPU, give `--resources gpu=0`, or `--cpu` to `snakemt translate`."
    )


@contextmanager
def leased(folder: Path, count: int) -> Iterator[list[str]]:
    """Waits for so many of the visible GPUs, and hides the others from this process."""
    from filelock import FileLock, Timeout

    visible = visible_gpus() if count else []
    if 0 < len(visible) < count:
        raise UserError(
            f"train.gpus: {count} GPUs are asked for, but {len(visible)} can be seen. "
            f"Lower it, or give `--resources gpu={len(visible)}`."
        )
    held: list[str] = []
    with ExitStack() as locks:
        if visible:
            folder.mkdir(parents=True, exist_ok=True)
            # One job collects at a time, so that two cannot each wait for the other's.
            with FileLock(folder / "queue.lock"):
                while len(held) < count:
                    for name in visible:
                        if name not in held and len(held) < count:
                            with suppress(Timeout):
                                lock = FileLock(
                                    folder / f"{name.replace('/', '-')}.lock", timeout=0
                                )
                                locks.enter_context(lock)
                                held.append(name)
                    time.sleep(0.2 * (len(held) < count))
            os.environ[VISIBLE] = ",".join(held)
            log.info(f"Holding GPU {os.environ[VISIBLE]}.")
        yield held
