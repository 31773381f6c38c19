"""A recurrent encoder and an input-feeding decoder with attention (Luong et al. 2015)."""

from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor, nn

from snakemt.config.presets import NO_DROPOUT, Architecture, DropoutRates, Tables
from snakemt.model.attention import HIDDEN
from snakemt.model.dropout import dropout
from snakemt.model.network import Network, Prepared
from snakemt.model.packing import padded_tokens, to_device
from snakemt.model.recurrence import Cell, Cells, Shared, State, Steps
from snakemt.shards.sentences import Pairs, Sentences, positions
from snakemt.vocab.vocabulary import START


class Source:
    """A batch's sources on the device. For attention, each lies in the row that it is given."""

    def __init__(
        self, sources: Sentences, rows: np.ndarray, count: int, device: torch.device
    ) -> None:
        lengths, columns = sources.lengths, int(sources.lengths.max())
        self.tokens = padded_tokens(sources.tokens, device)
        self.steps = Steps(lengths, device), Steps(lengths, device, backwards=True)
        cells = np.repeat(rows, lengths) * columns + positions(lengths)
        self.grid = Cells(cells, count * columns, device)
        bias = np.full(count * columns, HIDDEN, np.float32)
        bias[cells] = 0
        self.bias = to_device(bias, device).view(count, 1, columns)


@dataclass
class Decoding:
    """The decoder's state, in training as in a search."""

    keys: Tensor  # [sentences, places, width]
    values: Tensor
    bias: Tensor  # [sentences, 1, places]
    layers: list[State]
    fed: Tensor  # [hypotheses, width]; the last output
    attended: Tensor | None = None

    def __post_init__(self) -> None:
        self.compare, self.read = Shared(self.keys.mT), Shared(self.values)

    def select(self, parents: Tensor, sentences: Tensor | None) -> None:
        beam = len(self.fed) // len(self.keys)
        kept = torch.arange(len(parents), device=parents.device) if sentences is None else sentences
        rows = (kept[:, None] * beam + parents).flatten()
        self.layers = [(hidden[rows], memory[rows]) for hidden, memory in self.layers]
        self.fed = self.fed[rows]
        if sentences is not None:
            self.keys, self.values, self.bias = self.keys[kept], self.values[kept], self.bias[kept]
            self.__post_init__()


class Recurrent(Network):
    def __init__(self, shape: Architecture, tables: Tables) -> None:
        super().__init__(shape, tables)
        width, ways, kind = shape.width, 1 + shape.bidirectional, str(shape.cell)
        self.encoder = nn.ModuleList(
            Cell(kind, width, width // ways) for _ in range(shape.encoder_layers * ways)
        )
        self.decoder = nn.ModuleList(Cell(kind, width, width) for _ in range(shape.decoder_layers))
        self.encoder_norm, self.decoder_norm = nn.LayerNorm(width), nn.LayerNorm(width)
        self.bridge = nn.Linear(width, width, bias=False)
        self.feed = nn.Linear(width, (3 if kind == "gru" else 4) * width, bias=False)
        self.combine = nn.Linear(2 * width, width, bias=False)
        self.key = (
            nn.Identity() if shape.attention == "dot" else nn.Linear(width, width, bias=False)
        )
        if shape.attention == "additive":
            self.query = nn.Linear(width, width, bias=False)
            self.energy = nn.Parameter(torch.empty(width).uniform_(-(width**-0.5), width**-0.5))

    def prepare(self, pairs: Pairs) -> Prepared:
        target = pairs.target
        steps = Steps(target.lengths, self.device)
        source = Source(pairs.source, steps.row_of_sentence, steps.sizes[0], self.device)
        before = np.where(positions(target.lengths) == 0, START, np.roll(target.tokens, 1))
        layout = source, steps, padded_tokens(before, self.device)
        return Prepared(layout, padded_tokens(target.tokens, self.device), len(target.tokens))

    def states(self, batch: Prepared, rates: DropoutRates = NO_DROPOUT) -> Tensor:
        source, steps, before = batch.layout
        state, matrices = self._encode(source, rates), self._matrices()
        given = steps.enter(self._given(before, rates)).split(steps.sizes)
        outputs = steps.leave([self._step(part, state, matrices, rates) for part in given])
        return dropout(self.decoder_norm(outputs), rates.residual)

    def start_decoding(self, sources: Sentences) -> Decoding:
        source = Source(sources, np.arange(len(sources)), len(sources), self.device)
        return self._encode(source, NO_DROPOUT)

    def next_states(self, tokens: Tensor, cache: Decoding) -> Tensor:
        given, beam = self._given(tokens, NO_DROPOUT), len(tokens) // len(cache.keys)
        return self.decoder_norm(self._step(given, cache, self._matrices(), NO_DROPOUT, beam))

    def _encode(self, source: Source, rates: DropoutRates) -> Decoding:
        x, ways = self.embed(source.tokens, False, rates), 1 + self.shape.bidirectional
        cells = [cell for cell in self.encoder if isinstance(cell, Cell)]
        for first in range(0, len(cells), ways):
            outputs = [cells[first + way].run(x, source.steps[way]) for way in range(ways)]
            x = dropout(torch.cat(outputs, 1), rates.residual) + (x if first else 0)
        x = self.encoder_norm(x)
        # In fp32: these products have many shapes, and a CPU compiles each one in bf16.
        keys, values = (
            source.grid.enter(part).float().view(len(source.bias), -1, x.shape[1])
            for part in (self.key(x), x)
        )
        mean = (source.bias.softmax(-1) @ values)[:, 0].to(x.dtype)
        start = self.bridge(mean).tanh()
        layers = [(start, torch.zeros_like(start))] * len(self.decoder)
        return Decoding(keys, values, source.bias, layers, torch.zeros_like(start))

    def _given(self, tokens: Tensor, rates: DropoutRates) -> Tensor:
        first = self.decoder[0]
        assert isinstance(first, Cell)
        return first.input(self.embed(tokens, True, rates)) + first.bias

    def _matrices(self) -> dict[nn.Module, Shared]:
        cells = [cell for cell in self.decoder if isinstance(cell, Cell)]
        stepped = [
            self.feed,
            self.combine,
            *(c.hidden for c in cells),
            *(c.input for c in cells[1:]),
        ]
        stepped += [self.query] if self.shape.attention == "additive" else []
        return {linear: Shared(linear.weight.T) for linear in stepped}

    def _step(
        self,
        given: Tensor,
        state: Decoding,
        matrices: dict[nn.Module, Shared],
        rates: DropoutRates,
        beam: int = 1,
    ) -> Tensor:
        rows = len(given)
        x = given + matrices[self.feed](state.fed[:rows])
        for number, cell in enumerate(self.decoder):
            assert isinstance(cell, Cell)
            given = matrices[cell.input](dropout(x, rates.residual)) + cell.bias if number else x
            state.layers[number] = cell(given, state.layers[number], matrices[cell.hidden])
            x = state.layers[number][0] + x if number else state.layers[0][0]
        sentences, width = rows // beam, x.shape[1]
        if self.shape.attention == "additive":
            query = matrices[self.query](x).view(sentences, beam, 1, width)
            scores = (state.keys[:sentences, None] + query).tanh() @ self.energy.float()
        else:
            scores = state.compare(x.float().view(sentences, beam, width)) * width**-0.5
        weights = (scores + state.bias[:sentences]).softmax(-1)
        if state.attended is not None:
            state.attended = weights.flatten(0, 1)
        context = state.read(weights).view(rows, width).to(x.dtype)
        state.fed = matrices[self.combine](torch.cat([x, context], 1)).tanh()
        return state.fed
