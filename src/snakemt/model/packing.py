"""Sentences of any lengths as tensors of few shapes, with almost no padding.

Everything but attention sees one flat run of tokens. For attention they move to a grid in
which several sentences share a row. Sizes are rounded up because a processor's bf16 kernels
are compiled per shape, which takes longer than running them.
"""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from snakemt.shards.sentences import Sentences, positions
from snakemt.vocab.vocabulary import START

TOKEN_MULTIPLE, ROW_MULTIPLE, COLUMN_MULTIPLE = 64, 4, 16


@dataclass(frozen=True)
class Packed:
    """One side of a batch. There is always a padding token, and an empty cell in every row."""

    tokens: Tensor  # [tokens]
    positions: Tensor  # [tokens]
    cell_of_token: Tensor  # [tokens]; padding points at an empty cell
    token_of_cell: Tensor  # [rows, columns]; an empty cell points at padding
    sentence_of_cell: Tensor  # [rows, columns]; -1 where empty
    real_tokens: int


def pack(sides: list[Sentences], device: torch.device) -> list[Packed]:
    """Pack the sides of a batch, keeping a sentence and its translation in the same row."""
    longer = np.maximum.reduce([side.lengths for side in sides])
    columns = grid_columns(int(longer.max()))
    first_cells = _place(longer, columns)
    rows = round_up(int(first_cells.max()) // columns + 1, ROW_MULTIPLE)
    return [_pack_side(side, first_cells, rows, columns, device) for side in sides]


def to_device(array: np.ndarray, device: torch.device) -> Tensor:
    """Through pinned memory, so that the copy does not wait for the device's work."""
    tensor = torch.from_numpy(array)
    on_gpu = device.type == "cuda"
    return tensor.pin_memory().to(device, non_blocking=True) if on_gpu else tensor.to(device)


def padded_tokens(tokens: np.ndarray, device: torch.device) -> Tensor:
    padded = np.zeros(round_up(len(tokens) + 1, TOKEN_MULTIPLE), np.int64)
    padded[: len(tokens)] = tokens
    return to_device(padded, device)


def grid_columns(longest: int) -> int:
    return max(round_up(longest + 1, COLUMN_MULTIPLE if longest < 64 else 32), 32)


def decoder_inputs(target: Packed) -> Tensor:
    """Each target token's predecessor."""
    return target.tokens.roll(1).masked_fill_(target.positions == 0, START)


def _place(lengths: np.ndarray, columns: int) -> np.ndarray:
    """Each sentence's first cell: a row takes the longest sentences that still fit."""
    waiting: list[list[int]] = [[] for _ in range(columns)]
    for sentence, length in enumerate(lengths.tolist()):
        waiting[length].append(sentence)
    first_cells = np.empty(len(lengths), np.int64)
    row, left = 0, len(lengths)
    while left:
        used, length = 0, columns - 1
        while length > 0:
            if waiting[length]:
                first_cells[waiting[length].pop()] = row * columns + used
                used += length
                left -= 1
                length = min(length, columns - 1 - used)
            else:
                length -= 1
        row += 1
    return first_cells


def _pack_side(
    side: Sentences, first_cells: np.ndarray, rows: int, columns: int, device: torch.device
) -> Packed:
    real = len(side.tokens)
    size = round_up(real + 1, TOKEN_MULTIPLE)
    places = positions(side.lengths)
    cells = np.repeat(first_cells, side.lengths) + places

    def filled(length: int, filler: int, where: np.ndarray | slice, values: np.ndarray) -> Tensor:
        array = np.full(length, filler, np.int64)
        array[where] = values
        return to_device(array, device)

    sentences = np.repeat(np.arange(len(side)), side.lengths)
    return Packed(
        tokens=padded_tokens(side.tokens, device),
        positions=filled(size, 0, slice(real), places),
        cell_of_token=filled(size, columns - 1, slice(real), cells),
        token_of_cell=filled(rows * columns, real, cells, np.arange(real)).view(rows, columns),
        sentence_of_cell=filled(rows * columns, -1, cells, sentences).view(rows, columns),
        real_tokens=real,
    )


def round_up(value: int, multiple: int) -> int:
    return -(-value // multiple) * multiple
