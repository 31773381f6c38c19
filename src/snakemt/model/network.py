"""What the Transformer and the recurrent network share: their embeddings and their interface."""

from dataclasses import dataclass
from typing import Any, Protocol

import torch
from torch import Tensor, nn

from snakemt.config.presets import NO_DROPOUT, Architecture, DropoutRates, Table, Tables
from snakemt.model.dropout import dropout
from snakemt.shards.sentences import Pairs, Sentences

EMBEDDING_SPREAD = 0.02


@dataclass(frozen=True)
class Prepared:
    """A batch on the device."""

    layout: Any  # the network's own
    labels: Tensor  # the targets' tokens, one sentence after the other, then padding
    real_tokens: int


class Cache(Protocol):
    """A search's state. Hypotheses of one sentence are neighbours, and share its source."""

    attended: Tensor | None  # if not None: the last step's weights on the source

    def select(self, parents: Tensor, sentences: Tensor | None) -> None:
        """Keep these sentences, and go on from these of their hypotheses: [sentences, beam]."""


class Network(nn.Module):
    def __init__(self, shape: Architecture, tables: Tables) -> None:
        super().__init__()
        self.shape, self.tables = shape, tables
        self.embedding, self.projection = self._table(tables.source)
        if tables.target:
            self.target_embedding, self.target_projection = self._table(tables.target)
        if not tables.ties_output(shape.width):
            self.output_embedding, _ = self._table(Table(tables.output.size))

    def prepare(self, pairs: Pairs) -> Prepared:
        raise NotImplementedError

    def states(self, batch: Prepared, rates: DropoutRates = NO_DROPOUT) -> Tensor:
        """What predicts each label: [tokens, width]."""
        raise NotImplementedError

    def start_decoding(self, sources: Sentences) -> Cache:
        raise NotImplementedError

    def next_states(self, tokens: Tensor, cache: Any) -> Tensor:
        """What predicts the token that follows each of `tokens`: [hypotheses, width]."""
        raise NotImplementedError

    @property
    def device(self) -> torch.device:
        return self.embedding.device

    @property
    def output_table(self) -> Tensor:
        if not self.tables.ties_output(self.shape.width):
            return self.output_embedding
        return self.target_embedding if self.tables.target else self.embedding

    def embed(self, tokens: Tensor, is_target: bool, rates: DropoutRates) -> Tensor:
        table, weights, projection = self.tables.source, self.embedding, self.projection
        if is_target and self.tables.target:
            table, weights, projection = (
                self.tables.target,
                self.target_embedding,
                self.target_projection,
            )
        # Pretrained vectors stay as they are, and are brought to the usual size here.
        scale = self.shape.width**0.5 * EMBEDDING_SPREAD / (table.spread or EMBEDDING_SPREAD)
        return projection(
            dropout(nn.functional.embedding(tokens, weights) * scale, rates.embedding)
        )

    def _table(self, table: Table) -> tuple[nn.Parameter, nn.Module]:
        width = self.shape.width
        weights = nn.Parameter(torch.empty(table.size, table.width or width))
        if not weights.is_meta:  # where normal_ would import a compiler
            nn.init.normal_(weights, std=table.spread or EMBEDDING_SPREAD)
        own = weights.shape[1] == width
        return weights, nn.Identity() if own else nn.Linear(weights.shape[1], width, bias=False)
