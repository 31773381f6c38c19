"""Attention over packed sentences, with rotary positions."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention

from snakemt.model.dropout import dropout
from snakemt.model.packing import Packed

ROTARY_BASE = 10_000.0
HIDDEN = -30_000.0  # finite in every dtype, and zero after the softmax


class Rotary:
    """Turns the two halves of each head by an angle that grows with the position."""

    def __init__(self, positions: Tensor, heads: int, like: Tensor) -> None:
        """`positions` has one for each of `like`'s tokens, or one for all."""
        self.half = like.shape[1] // heads // 2
        rates = ROTARY_BASE ** -(torch.arange(self.half, device=positions.device) / self.half)
        angles = positions[:, None] * rates
        cos, sin = angles.cos().to(like.dtype), angles.sin().to(like.dtype)
        # Full-width tables make the products run over contiguous memory.
        self.cos = torch.cat([cos, cos] * heads, dim=1)
        self.sin = torch.cat([-sin, sin] * heads, dim=1)
        # A gather swaps the halves several times faster than `flip`.
        self.other_half = torch.arange(len(like) * heads * 2, device=like.device) ^ 1

    def __call__(self, x: Tensor) -> Tensor:  # [tokens, width]
        return _Rotate.apply(x, self)

    def turn(self, x: Tensor, direction: int) -> Tensor:
        swapped = x.reshape(-1, self.half).index_select(0, self.other_half).view_as(x)
        return (x * self.cos).addcmul_(swapped, self.sin, value=direction)


class Grid:
    """Moves one side's tokens between [tokens, width] and [rows * heads, columns, head width]."""

    def __init__(self, side: Packed, heads: int) -> None:
        self.sentences = side.sentence_of_cell
        self.heads = heads
        self.columns = columns = self.sentences.shape[1]
        head = torch.arange(heads, device=side.tokens.device)
        self._inward = (side.token_of_cell[:, None] * heads + head[:, None]).flatten()
        row, column = side.cell_of_token[:, None] // columns, side.cell_of_token[:, None] % columns
        self._outward = ((row * heads + head) * columns + column).flatten()

    def enter(self, x: Tensor) -> Tensor:
        size = x.shape[1] // self.heads
        return Move.apply(x.view(-1, size), self._inward, self._outward).view(
            -1, self.columns, size
        )

    def leave(self, x: Tensor) -> Tensor:
        size = x.shape[2]
        return Move.apply(x.view(-1, size), self._outward, self._inward).view(-1, self.heads * size)


class GridAttention:
    """Lets each query see the keys of its own sentence, and only earlier ones if causal."""

    def __init__(
        self,
        queries: Grid,
        keys: Grid,
        dtype: torch.dtype,
        dropout_rate: float,
        causal: bool,
        fused: bool,
    ) -> None:
        self.fused = fused
        self.queries, self.keys, self.dropout_rate = queries, keys, dropout_rate
        visible = queries.sentences[:, :, None] == keys.sentences[:, None, :]
        if causal:
            visible = visible.tril()
        self.bias = (~visible).to(dtype).mul_(HIDDEN).repeat_interleave(queries.heads, dim=0)

    def __call__(self, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        query, key, value = self.queries.enter(query), self.keys.enter(key), self.keys.enter(value)
        if self.fused:
            seen = scaled_dot_product_attention(
                query[None], key[None], value[None], self.bias[None], self.dropout_rate
            )
            return self.queries.leave(seen[0].contiguous())
        scores = torch.baddbmm(self.bias, query, key.mT, alpha=query.shape[2] ** -0.5)
        return self.queries.leave(dropout(scores.softmax(-1), self.dropout_rate) @ value)


class _Rotate(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, rotary: Rotary) -> Tensor:
        context.rotary = rotary
        return rotary.turn(x, 1)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.rotary.turn(gradient, -1), None


class Move(torch.autograd.Function):
    """A gather whose gradient is the inverse gather, as padding and empty cells get none."""

    @staticmethod
    def forward(context: Any, x: Tensor, there: Tensor, back: Tensor) -> Tensor:
        context.back = back
        return x.index_select(0, there)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None, None]:
        return gradient.index_select(0, context.back), None, None
