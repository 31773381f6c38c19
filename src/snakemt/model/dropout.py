"""Dropout whose masks are random stretches of one fixed mask, as drawing them is slow on a CPU."""

from functools import lru_cache

import torch
from torch import Tensor

STARTS, ALIGNMENT = 2**17, 16  # how many stretches there are, and how far apart they begin


def dropout(x: Tensor, rate: float) -> Tensor:
    return x * _mask(x, rate) if rate else x


def add_with_dropout(residual: Tensor, x: Tensor, rate: float) -> Tensor:
    return torch.addcmul(residual, x, _mask(x, rate)) if rate else residual + x


def _mask(like: Tensor, rate: float) -> Tensor:
    """Zeros at `rate`, to the nearest 256th, and elsewhere the factor that keeps the mean."""
    size, start = like.numel(), int(torch.randint(STARTS, ())) * ALIGNMENT
    longest = max(1 << size.bit_length(), STARTS * ALIGNMENT)
    whole = _long_mask(longest, min(round(rate * 256), 255), like.dtype, like.device)
    return whole[start : start + size].view_as(like)


@lru_cache(maxsize=8)
def _long_mask(longest: int, threshold: int, dtype: torch.dtype, device: torch.device) -> Tensor:
    words = torch.empty((longest + STARTS * ALIGNMENT) // 8, dtype=torch.int64, device=device)
    generator = torch.Generator(device).manual_seed(threshold)
    noise = words.random_(-(2**63), None, generator=generator).view(torch.uint8)
    return noise.ge_(threshold).to(dtype).mul_(256 / (256 - threshold))
