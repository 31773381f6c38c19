"""How much of a batch fits into memory at once.

A CPU job that passes its limit is killed, not told, so this is worked out beforehand. It
depends only on the limit, never on what is free, so that a resumed run splits batches alike.
"""

from collections.abc import Iterator

import numpy as np
import torch

from snakemt.config.presets import Architecture, Tables
from snakemt.model.device import too_little_memory
from snakemt.model.packing import grid_columns
from snakemt.shards.sentences import Pairs

RESERVED_BYTES = 10**9  # the libraries, a window of data, the loss, a validation batch
HEADROOM = 2.0  # for gradients in flight and a fragmented heap
FASTEST_TOKENS = {"cpu": 2400, "mps": 16_384, "cuda": 65_536}  # the most in one pass


def micro_batch_tokens(
    shape: Architecture,
    tables: Tables,
    longest: int,
    device: torch.device,
    dtype: torch.dtype,
    limit: int,
) -> int:
    # fp32 weights, gradients and two moments, then the working weights and their gradients.
    fixed = RESERVED_BYTES + tables.parameters(shape) * (16 + 2 * dtype.itemsize)
    attention = 2 * shape.heads * grid_columns(longest)
    encoder = shape.encoder_layers * (13 * shape.width + 2 * shape.feed_forward + attention)
    decoder = shape.decoder_layers * (21 * shape.width + 2 * shape.feed_forward + 2 * attention)
    if shape.cell:  # gates and states, then the source's copies for attention in fp32
        decoder += 16 * shape.width * (2 + longest // 4 * (shape.attention == "additive"))
    per_token = HEADROOM * dtype.itemsize * (encoder + decoder)
    fitting = int((limit - fixed) / per_token)
    if fitting < longest:
        needed = int(fixed + longest * per_token) // 10**6
        raise too_little_memory(
            f"this model needs {needed:,} MB, and the job has {limit // 10**6:,}"
        )
    return min(fitting, max(FASTEST_TOKENS[device.type], longest))


def micro_batches(batch: Pairs, tokens: int) -> Iterator[Pairs]:
    """Parts of about equal size, each of sentences of like length."""
    lengths = batch.longer_side
    count = -(-int(lengths.sum()) // tokens)
    if count <= 1:
        yield from [batch] * count
        return
    order = np.argsort(-lengths, kind="stable")
    ends = lengths[order].cumsum()
    for rows in np.split(order, np.searchsorted(ends, ends[-1] * np.arange(1, count) / count)):
        if len(rows):
            yield batch[rows]
