"""The device that a job runs on, and the memory it may use."""

import os
import resource
import sys
from pathlib import Path

import psutil
import torch

from snakemt.errors import UserError


def choose_device(gpus: int = 1) -> torch.device:
    return torch.device("cuda" if gpus and torch.cuda.is_available() else "cpu")


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    threads = torch.get_num_threads()
    return f"CPU, {threads} thread{'s' * (threads > 1)}"


def training_dtype(device: torch.device, precision: str) -> torch.dtype:
    """bf16 only where the hardware multiplies in it; emulated, it is slower than fp32."""
    if precision == "auto":
        if device.type == "cuda":
            fast = torch.cuda.is_bf16_supported(including_emulation=False)
        else:
            features = torch.cpu.get_capabilities()
            fast = bool(features.get("avx512_bf16") or features.get("amx_bf16"))
        precision = "bf16" if fast else "fp32"
    return torch.bfloat16 if precision == "bf16" else torch.float32


def memory_limit(device: torch.device, declared_mb: int | None) -> int:
    """Bytes: the least of every limit on this job. What other programs use is left aside."""
    if device.type == "cuda":
        return int(torch.cuda.get_device_properties(device).total_memory)
    limits = [psutil.virtual_memory().total, *_cgroup_limits()]
    limits += [(declared_mb or 0) * 10**6, int(os.getenv("SLURM_MEM_PER_NODE") or 0) << 20]
    for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
        if (soft := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(soft)
    return int(min(limit for limit in limits if limit))


def peak_memory_mb(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device) // 10**6
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak * (1 if sys.platform == "darwin" else 1024) // 10**6


def is_out_of_memory(error: BaseException) -> bool:
    # The CPU allocator and oneDNN raise plain RuntimeErrors.
    signs = (
        "can't allocate memory",
        "not enough memory",
        "bad_alloc",
        "could not create a primitive",
    )
    return isinstance(error, torch.OutOfMemoryError | MemoryError) or any(
        sign in str(error) for sign in signs
    )


def too_little_memory(task: str) -> UserError:
    return UserError(
        f"Out of memory: {task}. Give the job more memory (train.memory_mb), "
        "or choose a smaller preset, beam or shard.max_tokens."
    )


def _cgroup_limits() -> list[int]:
    membership = Path("/proc/self/cgroup")
    limits = []
    for entry in membership.read_text().splitlines() if membership.exists() else []:
        _, controllers, path = entry.split(":", 2)
        if controllers in ("", "memory"):
            group = Path("/sys/fs/cgroup", controllers, path.lstrip("/"))
            for folder in group, *group.parents:
                file = folder / ("memory.limit_in_bytes" if controllers else "memory.max")
                if os.access(file, os.R_OK) and (text := file.read_text().strip()).isdecimal():
                    limits.append(int(text))
    return limits
