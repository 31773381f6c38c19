"""A run's first weights: random, with pretrained vectors, or its parent's."""

import numpy as np
import torch
from torch import Tensor

from snakemt.config.presets import Architecture
from snakemt.model.network import Network
from snakemt.model.weights import load_model, new_network
from snakemt.training.job import TrainingJob
from snakemt.vocab.facts import VocabFacts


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


def _with_new_rows(table: Tensor, replaced: list[list[int]]) -> Tensor:
    """Each is the mean of the rows that spelled its piece; a tag's, of all rows."""
    return torch.cat([table, *((table[ids] if ids else table).mean(0, True) for ids in replaced)])
