"""Label-smoothed cross-entropy, a chunk of tokens at a time, with its gradient formed directly."""

from typing import Any

import torch
from torch import Tensor

from snakemt.config.presets import NO_DROPOUT, DropoutRates
from snakemt.model.network import Network, Prepared

CHUNK_LOGITS = {"cpu": 2**22, "mps": 2**24, "cuda": 2**28}


def chunk_tokens(vocab_size: int, device: torch.device) -> int:
    """A power of two whose logits stay within the processor's cache."""
    return 1 << max(6, (CHUNK_LOGITS[device.type] // vocab_size).bit_length() - 1)


def forward_pass(
    model: Network, batch: Prepared, rates: DropoutRates = NO_DROPOUT, smoothing: float = 0.0
) -> Tensor:
    """[cross-entropy, correct tokens], summed over the batch.

    The cross-entropy's value is unsmoothed, so that runs compare; its gradient is smoothed.
    """
    states, table = model.states(batch, rates), model.output_table
    return _Loss.apply(
        states, table, batch.labels, batch.real_tokens, smoothing, states.requires_grad
    )


class _Loss(torch.autograd.Function):
    @staticmethod
    def forward(
        context: Any,
        states: Tensor,  # [tokens, width]
        embedding: Tensor,  # [vocabulary, width]
        labels: Tensor,
        real: int,
        smoothing: float,
        learning: bool,
    ) -> Tensor:
        totals = torch.zeros(2, device=states.device)
        if learning:
            context.to_states = torch.empty_like(states)
            context.to_embedding = torch.zeros_like(embedding)
        size = chunk_tokens(len(embedding), states.device)
        for start in range(0, len(states), size):
            chunk = states[start : start + size]
            wanted = torch.arange(len(chunk), device=labels.device), labels[start : start + size]
            counted = max(real - start, 0)
            probabilities = (chunk @ embedding.T).softmax(-1)
            right = probabilities[wanted].float()
            totals[0] -= (
                right[:counted]
                .clamp(min=6e-8 if chunk.dtype == torch.float16 else 1e-30)
                .log()
                .sum()
            )
            totals[1] += (right[:counted] >= _row_maxima(probabilities[:counted])).sum()
            if learning:
                errors = probabilities.index_put_(wanted, (right - 1 + smoothing).to(chunk.dtype))
                errors[counted:] = 0
                torch.mm(errors, embedding, out=context.to_states[start : start + size])
                context.to_embedding.addmm_(errors.T, chunk)
        if learning and smoothing:
            # The uniform part of the smoothed label is the same for every token.
            context.to_states[:real].sub_(embedding.mean(0), alpha=smoothing)
            context.to_embedding.sub_(states[:real].sum(0), alpha=smoothing / len(embedding))
        return totals

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        scale = gradient[0]
        return context.to_states.mul_(scale), context.to_embedding.mul_(scale), *[None] * 4


def _row_maxima(probabilities: Tensor) -> Tensor:
    if probabilities.dtype != torch.bfloat16:
        return probabilities.amax(1)
    # Positive floats order as their bits do, and integers reduce several times faster.
    return probabilities.view(torch.int16).amax(1).view(torch.bfloat16)
