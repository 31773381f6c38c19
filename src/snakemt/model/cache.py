"""The keys and values that a decoder has computed so far."""

import torch
from torch import Tensor
from torch.nn.functional import scaled_dot_product_attention


class DecoderCache:
    """Hypotheses of one sentence are neighbours, and share one copy of its source."""

    def __init__(self, source: list[tuple[Tensor, Tensor]], lengths: Tensor, heads: int) -> None:
        self.heads = heads
        self.position = 0
        offsets = torch.arange(int(lengths.max()), device=lengths.device)
        visible = offsets < lengths[:, None]
        tokens = ((lengths.cumsum(0) - lengths)[:, None] + offsets) * visible
        self._visible = visible[:, None, None, :]
        self._source = [
            [self._by_head(part[tokens]).contiguous() for part in layer] for layer in source
        ]
        # Per layer: [hypotheses, position, key or value, width].
        self._own: dict[int, Tensor] = {}
        self._parents: Tensor | None = None

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        own = key.new_empty(len(key), self.position + 1, 2, key.shape[1])
        if self._parents is not None:
            own[:, :-1] = self._own[layer].index_select(0, self._parents)
        own[:, -1, 0], own[:, -1, 1] = key, value
        self._own[layer] = own
        keys, values = self._by_head(own[:, :, 0]), self._by_head(own[:, :, 1])
        seen = scaled_dot_product_attention(self._by_head(query[:, None]), keys, values)
        return seen.reshape(query.shape)

    def attend_to_source(self, layer: int, query: Tensor) -> Tensor:
        keys, values = self._source[layer]
        queries = self._by_head(query.view(len(keys), -1, query.shape[1]))
        seen = scaled_dot_product_attention(queries, keys, values, self._visible)
        return seen.transpose(1, 2).reshape(query.shape)

    def select(self, parents: Tensor, sentences: Tensor) -> None:
        """Go on from these hypotheses, which belong to these sentences."""
        self._parents = parents
        if len(sentences) < len(self._visible):
            self._visible = self._visible[sentences]
            self._source = [
                [part.index_select(0, sentences) for part in layer] for layer in self._source
            ]

    def _by_head(self, x: Tensor) -> Tensor:  # [n, length, width] -> [n, heads, length, size]
        return x.unflatten(2, (self.heads, -1)).transpose(1, 2)
