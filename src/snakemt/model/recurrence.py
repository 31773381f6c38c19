"""Stepping through time: the order of tokens, recurrent cells, and their matrices' gradients."""

from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from snakemt.model.attention import Move
from snakemt.model.packing import TOKEN_MULTIPLE, round_up, to_device
from snakemt.shards.sentences import positions

ROW_MULTIPLE = 8  # few shapes, as in packing

State = tuple[Tensor, Tensor]  # the hidden state, and an LSTM's memory


class Cells:
    """Moves tokens, which lie sentence after sentence, to cells in another order and back."""

    def __init__(self, cell_of_token: np.ndarray, cells: int, device: torch.device) -> None:
        real = len(cell_of_token)
        # Padding tokens and empty cells point at each other, through one spare cell.
        outward = np.full(round_up(real + 1, TOKEN_MULTIPLE), cells)
        inward = np.full(cells + 1, real)
        outward[:real], inward[cell_of_token] = cell_of_token, np.arange(real)
        self._inward, self._outward = to_device(inward, device), to_device(outward, device)

    def enter(self, x: Tensor) -> Tensor:
        return Move.apply(x, self._inward, self._outward)[:-1]

    def leave(self, parts: list[Tensor]) -> Tensor:
        spare = parts[0].new_zeros(1, parts[0].shape[1])
        return Move.apply(torch.cat([*parts, spare]), self._outward, self._inward)


class Steps(Cells):
    """Step by step, with the longest sentences first, so that those that have ended drop off."""

    def __init__(self, lengths: np.ndarray, device: torch.device, backwards: bool = False) -> None:
        self.row_of_sentence = np.argsort(np.argsort(-lengths, kind="stable"))
        going = len(lengths) - np.bincount(lengths).cumsum()[:-1]
        sizes = -(-going // ROW_MULTIPLE) * ROW_MULTIPLE
        times = positions(lengths)
        times = np.repeat(lengths, lengths) - 1 - times if backwards else times
        cells = (sizes.cumsum() - sizes)[times] + np.repeat(self.row_of_sentence, lengths)
        super().__init__(cells, int(sizes.sum()), device)
        self.sizes: list[int] = sizes.tolist()


class Shared:
    """A matrix, or one per row, that every step multiplies by.

    Its gradient is one large product at the end, not a sum of a small one per step.
    """

    def __init__(self, matrix: Tensor) -> None:  # [in, out] or [rows, in, out]
        self._matrix = matrix.detach()
        self._record: list[tuple[Tensor, Tensor]] = []
        learning = matrix.requires_grad and torch.is_grad_enabled()
        self._link = _Gather.apply(matrix, self._record) if learning else None

    def __call__(self, x: Tensor) -> Tensor:  # [rows, in] or [rows, 1, in]
        matrix = self._matrix if self._matrix.dim() == 2 else self._matrix[: len(x)]
        return (
            x @ matrix if self._link is None else _Step.apply(x, self._link, matrix, self._record)
        )


class Cell(nn.Module):
    def __init__(self, kind: str, inputs: int, width: int) -> None:
        super().__init__()
        self.kind, gates = kind, 3 if kind == "gru" else 4
        self.input = nn.Linear(inputs, gates * width, bias=False)
        self.hidden = nn.Linear(width, gates * width, bias=False)
        self.bias = nn.Parameter(torch.zeros(gates * width))
        self.bias.data[:width] = 1  # the gate that keeps the past starts open

    def forward(self, given: Tensor, state: State, hidden: Shared) -> State:
        """`given` has passed through `input`, and has the bias."""
        past, memory = (part if len(part) == len(given) else part[: len(given)] for part in state)
        if self.kind == "gru":
            width = past.shape[1]
            (gates, new), (own, recalled) = (x.split(2 * width, 1) for x in (given, hidden(past)))
            keep, reset = (gates + own).sigmoid().chunk(2, 1)
            return torch.lerp(torch.addcmul(new, reset, recalled).tanh(), past, keep), memory
        gates, new = (given + hidden(past)).split(3 * past.shape[1], 1)
        keep, write, show = gates.sigmoid().chunk(3, 1)
        memory = torch.addcmul(keep * memory, write, new.tanh())
        return show * memory.tanh(), memory

    def run(self, x: Tensor, steps: Steps) -> Tensor:  # [tokens, inputs] -> [tokens, width]
        hidden, outputs = Shared(self.hidden.weight.T), []
        state = (x.new_zeros(steps.sizes[0], self.hidden.in_features),) * 2
        for given in steps.enter(self.input(x) + self.bias).split(steps.sizes):
            state = self(given, state, hidden)
            outputs.append(state[0])
        return steps.leave(outputs)


class _Step(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, x: Tensor, _link: Tensor, matrix: Tensor, record: list) -> Tensor:
        context.kept = x.detach(), matrix, record
        return x @ matrix

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        x, matrix, record = context.kept
        record.append((x, gradient))
        return gradient @ matrix.mT, None, None, None


class _Gather(torch.autograd.Function):
    """Every step depends on its output, so its backward pass runs after all of theirs."""

    @staticmethod
    def forward(context: Any, matrix: Tensor, record: list) -> Tensor:
        context.record, context.shape = record, matrix.shape
        return matrix.new_zeros(())

    @staticmethod
    def backward(context: Any, _: Tensor) -> tuple[Tensor | None, None]:
        if not context.record:
            return None, None
        inputs, errors = (
            _stacked(parts, context.shape) for parts in zip(*context.record, strict=True)
        )
        context.record.clear()
        return inputs.mT @ errors, None


def _stacked(parts: tuple[Tensor, ...], shape: torch.Size) -> Tensor:
    if len(shape) == 2:
        missing = -sum(map(len, parts)) % (2 * TOKEN_MULTIPLE)
        return torch.cat([*parts, parts[0].new_zeros(missing, parts[0].shape[1])])
    whole = parts[0].new_zeros(shape[0], len(parts), parts[0].shape[2])
    for step, part in enumerate(parts):
        whole[: len(part), step : step + 1] = part
    return whole
