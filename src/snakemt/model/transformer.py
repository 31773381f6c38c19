"""A pre-norm Transformer with rotary positions and one embedding table for everything."""

from collections.abc import Callable
from functools import partial

import torch
from torch import Tensor, nn

from snakemt.config.presets import NO_DROPOUT, Architecture, DropoutRates
from snakemt.model.attention import Grid, GridAttention, Rotary
from snakemt.model.cache import DecoderCache
from snakemt.model.dropout import add_with_dropout, dropout
from snakemt.model.packing import Packed, decoder_inputs

Attend = Callable[[Tensor, Tensor, Tensor], Tensor]


class Attention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.norm = nn.LayerNorm(width)
        self.query = nn.Linear(width, width, bias=False)
        self.key = nn.Linear(width, width, bias=False)
        self.value = nn.Linear(width, width, bias=False)
        self.output = nn.Linear(width, width, bias=False)


class Layer(nn.Module):
    """An encoder layer or, with cross-attention, a decoder layer."""

    def __init__(self, shape: Architecture, attends_to_source: bool) -> None:
        super().__init__()
        self.own = Attention(shape.width)
        if attends_to_source:
            self.cross = Attention(shape.width)
        self.norm = nn.LayerNorm(shape.width)
        self.expand = nn.Linear(shape.width, shape.feed_forward, bias=False)
        self.contract = nn.Linear(shape.feed_forward, shape.width, bias=False)

    def forward(
        self,
        x: Tensor,  # [tokens, width]
        rates: DropoutRates,
        rotary: Rotary,
        attend: Attend,
        attend_to_source: Callable[[Tensor], Tensor] | None = None,
    ) -> Tensor:
        own, normed = self.own, self.own.norm(x)
        seen = attend(rotary(own.query(normed)), rotary(own.key(normed)), own.value(normed))
        x = add_with_dropout(x, own.output(seen), rates.residual)
        if attend_to_source:
            seen = attend_to_source(self.cross.query(self.cross.norm(x)))
            x = add_with_dropout(x, self.cross.output(seen), rates.residual)
        hidden = dropout(self.expand(self.norm(x)).relu_(), rates.feed_forward)
        return add_with_dropout(x, self.contract(hidden), rates.residual)


class Transformer(nn.Module):
    def __init__(self, shape: Architecture, vocab_size: int) -> None:
        super().__init__()
        self.shape = shape
        self.embedding = nn.Parameter(torch.empty(vocab_size, shape.width))
        if not self.embedding.is_meta:  # where normal_ would import a compiler
            nn.init.normal_(self.embedding, std=0.02)
        self.encoder = nn.ModuleList(Layer(shape, False) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(Layer(shape, True) for _ in range(shape.decoder_layers))
        self.encoder_norm = nn.LayerNorm(shape.width)
        self.decoder_norm = nn.LayerNorm(shape.width)

    def encode(self, source: Packed, rates: DropoutRates = NO_DROPOUT) -> Tensor:
        x, rotary = self._embed(source.tokens, source.positions, rates)
        grid = Grid(source, self.shape.heads)
        attend = GridAttention(grid, grid, x.dtype, rates.attention, causal=False)
        for layer in self.encoder:
            x = layer(x, rates, rotary, attend)
        return self.encoder_norm(x)

    def decode(
        self, memory: Tensor, source: Packed, target: Packed, rates: DropoutRates = NO_DROPOUT
    ) -> Tensor:
        """The state that predicts each target token: [tokens, width]."""
        x, rotary = self._embed(decoder_inputs(target), target.positions, rates)
        grid, source_grid = Grid(target, self.shape.heads), Grid(source, self.shape.heads)
        attend = GridAttention(grid, grid, x.dtype, rates.attention, causal=True)
        cross = GridAttention(grid, source_grid, x.dtype, rates.attention, causal=False)
        for layer, (key, value) in zip(self.decoder, self._source_keys(memory), strict=True):
            x = layer(x, rates, rotary, attend, partial(cross, key=key, value=value))
        return self.decoder_norm(x)

    def start_decoding(self, source: Packed, lengths: Tensor) -> DecoderCache:
        return DecoderCache(self._source_keys(self.encode(source)), lengths, self.shape.heads)

    def decode_step(self, tokens: Tensor, cache: DecoderCache) -> Tensor:
        """Logits of the token that follows each of `tokens`: [hypotheses, vocabulary]."""
        x, rotary = self._embed(tokens, tokens.new_full([1], cache.position), NO_DROPOUT)
        for index, layer in enumerate(self.decoder):
            attend, cross = partial(cache.attend, index), partial(cache.attend_to_source, index)
            x = layer(x, NO_DROPOUT, rotary, attend, cross)
        cache.position += 1
        return self.decoder_norm(x) @ self.embedding.T

    def _embed(
        self, tokens: Tensor, positions: Tensor, rates: DropoutRates
    ) -> tuple[Tensor, Rotary]:
        x = nn.functional.embedding(tokens, self.embedding) * self.shape.width**0.5
        rotary = Rotary(positions, self.shape.width, self.shape.heads, x.dtype)
        return dropout(x, rates.embedding), rotary

    def _source_keys(self, memory: Tensor) -> list[tuple[Tensor, Tensor]]:
        crosses = [layer.cross for layer in self.decoder if isinstance(layer, Layer)]
        return [(cross.key(memory), cross.value(memory)) for cross in crosses]
