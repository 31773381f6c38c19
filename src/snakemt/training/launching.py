"""Starting a team through torchrun: on this machine, or on each node of a Slurm job."""

import logging
import os
import signal
import socket
import subprocess
import sys
from contextlib import suppress

from snakemt.errors import Interrupted, UserError
from snakemt.terminal import ERROR_PREFIX
from snakemt.training.job import TrainingJob


def launch_team(job: TrainingJob, size: int, on_gpus: bool) -> None:
    nodes = job.train.nodes if "SLURM_JOB_NODELIST" in os.environ else 1
    threads = max(int(os.getenv("OMP_NUM_THREADS") or os.cpu_count() or 1) * nodes // size, 1)
    os.environ["OMP_NUM_THREADS"] = str(threads)
    logs = [
        h.baseFilename
        for h in logging.getLogger("snakemt").handlers
        if isinstance(h, logging.FileHandler)
    ]
    rank = ["-m", "snakemt.training.rank", str(job.results.root), job.name, str(int(on_gpus))]
    rank += [str(job.memory_mb or 0), *logs]
    job.run.failure.unlink(missing_ok=True)
    options = [f"--nproc-per-node={size // nodes}", "--max-restarts=0"]
    stopped = _on_nodes(nodes, [*options, *rank]) if nodes > 1 else _here([*options, *rank])
    if job.run.finished:
        return
    cause = job.run.failure.read_text(encoding="utf-8") if job.run.failure.exists() else ""
    if cause.startswith(ERROR_PREFIX):
        raise UserError(cause.removeprefix(ERROR_PREFIX))
    if stopped:
        raise KeyboardInterrupt
    raise Interrupted("a process of this training died, perhaps killed for lack of memory.")


def _here(arguments: list[str]) -> bool:
    """In this process, so that the ranks are its children. Returns whether it was told to stop."""
    from torch.distributed import run
    from torch.distributed.elastic.multiprocessing.api import SignalException
    from torch.distributed.elastic.multiprocessing.errors import ChildFailedError

    logging.getLogger("torch.distributed").setLevel(logging.CRITICAL)
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    try:
        with suppress(ChildFailedError):
            run.run(
                run.parse_args(["--master-addr=127.0.0.1", f"--master-port={port}", *arguments])
            )
    except SignalException:
        return True
    return False


def _on_nodes(nodes: int, arguments: list[str]) -> bool:
    with socket.create_server(("", 0)) as probe:
        address = f"{socket.gethostname()}:{probe.getsockname()[1]}"
    cpus = os.getenv("SLURM_CPUS_PER_TASK")
    srun = ["srun", f"--nodes={nodes}", f"--ntasks={nodes}", "--kill-on-bad-exit"]
    srun += [f"--cpus-per-task={cpus}"] if cpus else []
    meeting = [f"--nnodes={nodes}", "--rdzv-backend=c10d", f"--rdzv-endpoint={address}"]
    command = [*srun, sys.executable, "-m", "torch.distributed.run", *meeting, *arguments]
    # Slurm signals the ranks itself, and they watch the time limit.
    stops: list[int] = []
    signal.signal(signal.SIGTERM, lambda number, _: stops.append(number))
    subprocess.run(command, check=False)
    return bool(stops)
