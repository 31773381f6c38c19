"""The keys and values that a Transformer's decoder has computed so far."""

import torch
from torch import Tensor
from torch.nn.functional import pad, scaled_dot_product_attention

from snakemt.model.attention import HIDDEN
from snakemt.model.packing import round_up

_SOURCE_MULTIPLE, _OWN_MULTIPLE = 8, 16  # few shapes, as in packing


class DecoderCache:
    """Nothing is copied when a beam is reordered: a sentence keeps the keys of every hypothesis
    that it has had, and each living one sees those of its ancestors."""

    def __init__(
        self, source: list[tuple[Tensor, Tensor]], lengths: Tensor, longest: int, heads: int
    ) -> None:
        self.heads, self.position = heads, 0
        self.attended: Tensor | None = None
        offsets = torch.arange(round_up(longest, _SOURCE_MULTIPLE), device=lengths.device)
        visible = offsets < lengths[:, None]
        tokens = ((lengths.cumsum(0) - lengths)[:, None] + offsets) * visible
        self._source_bias = (~visible).to(source[0][0].dtype).mul_(HIDDEN)[:, None, None, :]
        # Per layer, keys and values: [sentences, heads, places, head width].
        self._source = [
            [self._by_head(part[tokens]).contiguous() for part in layer] for layer in source
        ]
        self._own = [[part[:, :, :0] for part in layer] for layer in self._source]
        self._bias = self._source_bias.new_zeros(len(lengths), 1, 1)  # [sentences, beam, places]

    def attend(self, layer: int, query: Tensor, key: Tensor, value: Tensor) -> Tensor:
        (_, beam, places), own = self._bias.shape, self._own[layer]
        missing = -places % _OWN_MULTIPLE
        for at, new in enumerate((key, value)):
            if (filled := own[at].shape[2]) < places:
                own[at] = pad(own[at], (0, 0, 0, places + missing - filled))
            own[at][:, :, places - beam : places] = self._by_sentence(new)
        return self._attention(
            query, own[0], own[1], pad(self._bias, (0, missing), value=HIDDEN)[:, None]
        )

    def attend_to_source(self, layer: int, query: Tensor) -> Tensor:
        keys, values = self._source[layer]
        if self.attended is not None and layer == len(self._source) - 1:
            scores = self._by_sentence(query) @ keys.mT * keys.shape[3] ** -0.5
            self.attended = (scores + self._source_bias).softmax(-1).mean(1).flatten(0, 1)
        return self._attention(query, keys, values, self._source_bias)

    def select(self, parents: Tensor, sentences: Tensor | None) -> None:
        if sentences is not None:
            self._source_bias, self._bias = self._source_bias[sentences], self._bias[sentences]
            self._source, self._own = (
                [[part.index_select(0, sentences) for part in layer] for layer in stored]
                for stored in (self._source, self._own)
            )
        count, beam = parents.shape
        inherited = self._bias.gather(1, parents[:, :, None].expand(-1, -1, self._bias.shape[2]))
        itself = self._bias.new_full((beam, beam), HIDDEN).fill_diagonal_(0)
        self._bias = torch.cat([inherited, itself.expand(count, -1, -1)], dim=2)
        self.position += 1

    def _attention(self, query: Tensor, keys: Tensor, values: Tensor, bias: Tensor) -> Tensor:
        queries = self._by_sentence(query)
        if query.is_cpu:  # where the fused kernel is three times slower
            scores = torch.add(bias, queries @ keys.mT, alpha=keys.shape[3] ** -0.5)
            seen = scores.softmax(-1) @ values
        else:
            seen = scaled_dot_product_attention(queries, keys, values, bias)
        return seen.transpose(1, 2).reshape(query.shape)

    def _by_sentence(self, x: Tensor) -> Tensor:  # from [hypotheses, width]
        return self._by_head(x.view(len(self._bias), -1, x.shape[1]))

    def _by_head(self, x: Tensor) -> Tensor:  # [n, length, width] -> [n, heads, length, size]
        return x.unflatten(2, (self.heads, -1)).transpose(1, 2)
