"""What a job asks Slurm for, and ending the jobs that a lost controller left."""

import getpass
import subprocess
import sys
import time

from snakemt.config.schema import Cluster
from snakemt.hashing import value_digest
from snakemt.layout import Results

RESOURCES = (
    *("mem_mb", "runtime", "gpu", "gres", "gpu_model", "slurm_partition", "slurm_account"),
    *("nodes", "mpi", "tasks", "tasks_per_gpu"),
)


def resources(
    cluster: Cluster, mem_mb: int, minutes: int, gpus: int, nodes: int, growth: int
) -> dict[str, int | str | None]:
    """As Snakemake's Slurm plugin names them. `growth` multiplies memory and time."""
    found: dict[str, int | str | None] = {
        "mem_mb": min(mem_mb * growth, cluster.max_memory_mb),
        "runtime": min(minutes * growth, cluster.max_minutes),
        "gpu": 0,
        "slurm_partition": (gpus and cluster.gpu_partition) or cluster.partition,
        "slurm_account": cluster.account,
    }
    if nodes > 1:
        # `mpi` leaves srun to the job, and `gres` counts per node.
        kind = f"{cluster.gpu_type}:" if cluster.gpu_type else ""
        found |= {"nodes": nodes, "mpi": "srun", "tasks": nodes, "tasks_per_gpu": 0}
        found |= {"gres": f"gpu:{kind}{gpus // nodes}"} if gpus else {}
    elif gpus:
        found |= {"gpu": gpus, "gpu_model": cluster.gpu_type, "nodes": 1}
    return found


def job_prefix(results: Results) -> str:
    """Starts the name of every job that works in this results folder."""
    return f"snakemt-{value_digest([str(results.root.resolve())])[:10]}"


def cancel_jobs(results: Results, wait: bool) -> None:
    """A training saves as it is cancelled."""
    if jobs := _jobs(results):
        print(
            f"Stopping Slurm job {', '.join(jobs)}, which works in {results.root}.", file=sys.stderr
        )
        subprocess.run(["scancel", *jobs], check=False)
    while wait and jobs:
        time.sleep(2)
        jobs = _jobs(results)


def _jobs(results: Results) -> list[str]:
    command = ["squeue", "--noheader", "--user", getpass.getuser(), "--format", "%i %j"]
    try:
        listing = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    except (OSError, subprocess.CalledProcessError) as error:
        said = (getattr(error, "stderr", None) or str(error)).strip()
        sys.exit(
            f"Error: Slurm does not answer ({said}). Run the profile on a cluster's login node."
        )
    rows = (line.partition(" ") for line in listing.splitlines())
    return [number for number, _, name in rows if name.startswith(job_prefix(results))]
