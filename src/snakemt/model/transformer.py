"""A pre-norm Transformer with rotary positions."""

from collections.abc import Callable
from functools import partial

from torch import Tensor, nn

from snakemt.config.presets import NO_DROPOUT, Architecture, DropoutRates, Tables
from snakemt.model.attention import Grid, GridAttention, Rotary
from snakemt.model.cache import DecoderCache
from snakemt.model.dropout import add_with_dropout, dropout
from snakemt.model.network import Network, Prepared
from snakemt.model.packing import Packed, decoder_inputs, pack, to_device
from snakemt.shards.sentences import Pairs, Sentences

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


class Transformer(Network):
    fused = False

    def __init__(self, shape: Architecture, tables: Tables) -> None:
        super().__init__(shape, tables)
        self.encoder = nn.ModuleList(Layer(shape, False) for _ in range(shape.encoder_layers))
        self.decoder = nn.ModuleList(Layer(shape, True) for _ in range(shape.decoder_layers))
        self.encoder_norm = nn.LayerNorm(shape.width)
        self.decoder_norm = nn.LayerNorm(shape.width)

    def prepare(self, pairs: Pairs) -> Prepared:
        source, target = pack([pairs.source, pairs.target], self.device)
        return Prepared((source, target), target.tokens, target.real_tokens)

    def states(self, batch: Prepared, rates: DropoutRates = NO_DROPOUT) -> Tensor:
        source, target = batch.layout
        source_grid, grid = Grid(source, self.shape.heads), Grid(target, self.shape.heads)
        memory = self._encode(source, source_grid, rates)
        x = self.embed(decoder_inputs(target), True, rates)
        rotary = Rotary(target.positions, self.shape.heads, x)
        attend = GridAttention(grid, grid, x.dtype, rates.attention, True, self.fused)
        cross = GridAttention(grid, source_grid, x.dtype, rates.attention, False, self.fused)
        for layer, (key, value) in zip(self.decoder, self._source_keys(memory), strict=True):
            x = layer(x, rates, rotary, attend, partial(cross, key=key, value=value))
        return self.decoder_norm(x)

    def start_decoding(self, sources: Sentences) -> DecoderCache:
        (source,) = pack([sources], self.device)
        keys = self._source_keys(self._encode(source, Grid(source, self.shape.heads), NO_DROPOUT))
        lengths = to_device(sources.lengths, self.device)
        return DecoderCache(keys, lengths, int(sources.lengths.max()), self.shape.heads)

    def next_states(self, tokens: Tensor, cache: DecoderCache) -> Tensor:
        x = self.embed(tokens, True, NO_DROPOUT)
        rotary = Rotary(tokens.new_full([1], cache.position), self.shape.heads, x)
        for index, layer in enumerate(self.decoder):
            attend, cross = partial(cache.attend, index), partial(cache.attend_to_source, index)
            x = layer(x, NO_DROPOUT, rotary, attend, cross)
        return self.decoder_norm(x)

    def _encode(self, source: Packed, grid: Grid, rates: DropoutRates) -> Tensor:
        x = self.embed(source.tokens, False, rates)
        rotary = Rotary(source.positions, self.shape.heads, x)
        attend = GridAttention(grid, grid, x.dtype, rates.attention, False, self.fused)
        for layer in self.encoder:
            x = layer(x, rates, rotary, attend)
        return self.encoder_norm(x)

    def _source_keys(self, memory: Tensor) -> list[tuple[Tensor, Tensor]]:
        crosses = [layer.cross for layer in self.decoder if isinstance(layer, Layer)]
        return [(cross.key(memory), cross.value(memory)) for cross in crosses]
