"""The device that a job runs on, and the memory it may use."""

import os
import resource
from collections.abc import Callable
from pathlib import Path

import psutil
import torch

from snakemt.allocator import peak_resident_mb
from snakemt.errors import UserError
from snakemt.gpus import installed_gpus, unusable_gpu

DTYPES = {"bf16": torch.bfloat16, "fp16": torch.float16, "fp32": torch.float32}
_OTHER_TORCH = "Install the build of torch that pytorch.org gives for this card and driver"


def choose_device(gpus: int = 1, wanted: str = "auto") -> torch.device:
    """Refuses to leave a GPU idle that the machine has but torch cannot use."""
    if wanted == "mps":
        if not torch.backends.mps.is_available():
            raise UserError("The device mps needs a Mac with Apple silicon. Remove that setting.")
        return torch.device("mps")
    if gpus and torch.cuda.is_available():
        device = torch.device("cuda", int(os.getenv("LOCAL_RANK", "0")))
        try:
            torch.cuda.set_device(device)
            torch.ones(1, device=device).add_(1).item()
        except RuntimeError as error:
            raise unusable_gpu(str(error).partition("\n")[0], _OTHER_TORCH) from None
        return device
    if gpus and (names := installed_gpus()):
        if not torch.version.cuda:
            raise unusable_gpu(
                f"torch {torch.__version__} is built for CPUs only", _OTHER_TORCH, names[0]
            )
        cause = f"its driver does not start CUDA {torch.version.cuda}"
        raise unusable_gpu(cause, f"Update the driver, or {_OTHER_TORCH.lower()}", names[0])
    return torch.device("cpu")


def read_later(values: torch.Tensor) -> Callable[[], list[float]]:
    """The call waits only for the work queued so far, so a GPU is never left without any."""
    if not values.is_cuda:
        return values.tolist
    copy = torch.empty(values.shape, pin_memory=True).copy_(values, non_blocking=True)
    arrived = torch.cuda.current_stream().record_event()

    def read() -> list[float]:
        arrived.synchronize()
        return copy.tolist()

    return read


def describe(device: torch.device) -> str:
    if device.type == "cuda":
        return torch.cuda.get_device_name(device)
    if device.type == "mps":
        return "Apple MPS"
    threads = torch.get_num_threads()
    return f"CPU, {threads} thread{'s' * (threads > 1)}"


def working_dtype(device: torch.device, precision: str) -> torch.dtype:
    """Half precision only where the hardware multiplies in it; emulated, it is slower than fp32."""
    if precision == "auto":
        if device.type == "cuda":
            major = torch.cuda.get_device_capability(device)[0]
            precision = "bf16" if major >= 8 else "fp16" if major == 7 else "fp32"
        else:
            features = torch.cpu.get_capabilities() if device.type == "cpu" else {}
            precision = (
                "bf16" if features.get("avx512_bf16") or features.get("amx_bf16") else "fp32"
            )
    return DTYPES[precision]


def memory_limit(device: torch.device, declared_mb: int | None) -> int:
    """Bytes: the least of every limit on this job. What other programs use is left aside."""
    if device.type == "cuda":
        total = torch.cuda.get_device_properties(device).total_memory
        return int(total * torch.cuda.get_per_process_memory_fraction(device))
    limits = [psutil.virtual_memory().total, *_cgroup_limits()]
    limits += [(declared_mb or 0) * 10**6, int(os.getenv("SLURM_MEM_PER_NODE") or 0) << 20]
    for kind in resource.RLIMIT_AS, resource.RLIMIT_DATA:
        if (soft := resource.getrlimit(kind)[0]) != resource.RLIM_INFINITY:
            limits.append(soft)
    return int(min(limit for limit in limits if limit)) // int(os.getenv("LOCAL_WORLD_SIZE", "1"))


def peak_memory_mb(device: torch.device) -> int:
    if device.type == "cuda":
        return torch.cuda.max_memory_allocated(device) // 10**6
    return peak_resident_mb()


def is_out_of_memory(error: BaseException) -> bool:
    # The CPU allocator and oneDNN raise plain RuntimeErrors.
    signs = (
        "can't allocate memory",
        "not enough memory",
        "bad_alloc",
        "out of memory",
        "ALLOC_FAILED",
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
