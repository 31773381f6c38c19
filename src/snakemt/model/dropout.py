"""Dropout from raw random bytes, many times faster on a CPU than torch's own."""

import torch
from torch import Tensor


def dropout(x: Tensor, rate: float) -> Tensor:
    return x * _mask(x, rate) if rate else x


def add_with_dropout(residual: Tensor, x: Tensor, rate: float) -> Tensor:
    return torch.addcmul(residual, x, _mask(x, rate)) if rate else residual + x


def _mask(like: Tensor, rate: float) -> Tensor:
    """Zeros at `rate`, to the nearest 256th, and elsewhere the factor that keeps the mean."""
    threshold = min(round(rate * 256), 255)
    words = torch.empty(-(-like.numel() // 8), dtype=torch.int64, device=like.device)
    noise = words.random_(-(2**63), None).view(torch.uint8)[: like.numel()]
    return noise.ge_(threshold).to(like.dtype).mul_(256 / (256 - threshold)).view_as(like)
