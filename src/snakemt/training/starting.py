"""A run's first weights: from counts, random, with pretrained vectors, or its parent's."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.init import orthogonal_

from snakemt.config.presets import Architecture
from snakemt.model.network import Network
from snakemt.model.transformer import Layer
from snakemt.model.weights import load_model, new_network
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.shards.stream import BatchSize
from snakemt.training.counted_embeddings import counted_embeddings
from snakemt.training.job import TrainingJob
from snakemt.vocab.facts import VocabFacts

COUNTED_TOKENS = 500_000
EMBEDDING_LENGTH = 0.57
MIRROR_GAIN, BRANCH_GAIN = 0.7, 0.1


@torch.no_grad()
def first_network(job: TrainingJob, shape: Architecture) -> tuple[Network, dict[str, Tensor]]:
    """And, by parameter, the rows that must never change."""
    torch.manual_seed(job.settings.seed)
    model, frozen = new_network(shape, job.tables), dict[str, Tensor]()
    if job.parent and job.parent.folder:
        weights = load_model(job.parent.folder, job.parent.description).state_dict()
        replaced = list(job.vocab_facts.replaced.values())
        for name in weights.keys() & {"embedding", "target_embedding", "output_embedding"}:
            weights[name] = _with_new_rows(
                weights[name], replaced[0 if name == "embedding" else -1]
            )
        model.load_state_dict(weights)
    for side in job.vocab_facts.tables:
        if (path := VocabFacts.vectors(job.vocab_folder, side)).exists():
            name = "target_embedding" if side == "target" else "embedding"
            with np.load(path) as vectors:
                rows = torch.from_numpy(vectors["rows"])
                model.get_parameter(name)[rows] = torch.from_numpy(vectors["values"])
                frozen |= {name: rows} if vectors["frozen"] else {}
    return model, frozen


@torch.no_grad()
def counted_weights(job: TrainingJob, shape: Architecture) -> dict[str, Tensor]:
    """Embeddings from the data's counts, and a decoder that passes on the source's."""
    model, tables = first_network(job, shape)[0], job.tables
    pairs = job.stream(BatchSize(COUNTED_TOKENS)).next_batch()
    own = [model.embedding, *([model.target_embedding] if tables.target else [])]
    sizes = [len(table) for table in own]
    target = Sentences(pairs.target.tokens.astype(np.int64) + sum(sizes[:-1]), pairs.target.lengths)
    vectors = counted_embeddings(Pairs(pairs.source, target), sum(sizes), shape.width)
    for table, rows in zip(own, vectors.split(sizes), strict=True):
        table.copy_(rows * EMBEDDING_LENGTH)
    for layer in model.modules():
        if isinstance(layer, Layer):
            layer.own.output.weight.mul_(BRANCH_GAIN)
            layer.contract.weight.mul_(BRANCH_GAIN)
            if cross := getattr(layer, "cross", None):
                # Like attends to like, and what it finds comes out as it went in.
                cross.key.weight.copy_(orthogonal_(cross.query.weight, MIRROR_GAIN))
                cross.output.weight.copy_(orthogonal_(cross.value.weight, MIRROR_GAIN).T)
    return model.state_dict()


def _with_new_rows(table: Tensor, replaced: list[list[int]]) -> Tensor:
    """Each is the mean of the rows that spelled its piece; a tag's, of all rows."""
    return torch.cat([table, *((table[ids] if ids else table).mean(0, True) for ids in replaced)])
