"""A run's first weights: from counts, random, with pretrained vectors, or its parent's."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.init import orthogonal_

from snakemt.config.presets import Architecture
from snakemt.model.network import Network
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


def start_from_counts(job: TrainingJob, weights: dict[str, Tensor]) -> None:
    """In place: embeddings from the data's counts, and a decoder that passes on the source's."""
    torch.manual_seed(job.settings.seed)
    pairs = job.stream(BatchSize(COUNTED_TOKENS)).next_batch()
    own = [weights[name] for name in ("embedding", "target_embedding") if name in weights]
    sizes = [len(table) for table in own]
    target = Sentences(pairs.target.tokens.astype(np.int64) + sum(sizes[:-1]), pairs.target.lengths)
    vectors = counted_embeddings(Pairs(pairs.source, target), sum(sizes), own[0].shape[1])
    for table, rows in zip(own, vectors.split(sizes), strict=True):
        table.copy_(rows * EMBEDDING_LENGTH)

    def mirrored(matrix: Tensor) -> Tensor:
        return matrix.copy_(orthogonal_(torch.empty(matrix.shape), MIRROR_GAIN))

    for name, matrix in weights.items():
        # In cross-attention like attends to like, and what it finds comes out as it went in.
        if name.endswith("cross.query.weight"):
            weights[name.replace("query", "key")].copy_(mirrored(matrix))
        elif name.endswith("cross.value.weight"):
            weights[name.replace("value", "output")].copy_(mirrored(matrix).T)
        elif name.endswith(("own.output.weight", "contract.weight")):
            matrix.mul_(BRANCH_GAIN)


def _with_new_rows(table: Tensor, replaced: list[list[int]]) -> Tensor:
    """Each is the mean of the rows that spelled its piece; a tag's, of all rows."""
    return torch.cat([table, *((table[ids] if ids else table).mean(0, True) for ids in replaced)])
