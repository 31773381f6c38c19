"""First embeddings from counts: tokens start close to those used alike, and to their translations.

Counting shows this sooner than gradients do.
"""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import normalize

from snakemt.shards.sentences import Pairs, positions

CONTEXTS = 1000  # the commonest tokens; as a neighbour, the rest count as one
WINDOW = 9  # a token's translation is looked for among so many, opposite its own place
ROUNDS = 3  # of expectation maximisation, and of power iteration
NOISE = 0.25  # tells apart tokens that the counts do not


def counted_embeddings(pairs: Pairs, size: int, width: int) -> Tensor:
    """[size, width], in rows of length 1. The two sides' ids are of one vocabulary."""
    neighbours, translations = _neighbours(pairs, size), _translations(pairs, size)

    def profiles_times(basis: Tensor) -> Tensor:
        own = neighbours @ basis
        both = own + translations @ own
        return _of_full_rank(both - both.mean(0))

    basis = torch.randn(neighbours.shape[1], width)
    for _ in range(ROUNDS):
        found = profiles_times(basis)
        basis = torch.linalg.qr(_of_full_rank(neighbours.T @ (found + translations.T @ found))).Q
    found = profiles_times(basis)
    # The root of each singular value, so that the first few directions do not drown the rest.
    directions, values, _ = torch.linalg.svd(found, full_matrices=False)
    turn = torch.nn.init.orthogonal_(torch.empty(len(values), width))
    vectors = normalize(directions * values.sqrt() @ turn)
    vectors = normalize(vectors + NOISE * normalize(torch.randn(size, width)))
    return normalize(vectors + translations @ vectors)


def _of_full_rank(matrix: Tensor) -> Tensor:
    """LAPACK can fail on the many zeros that very little data gives."""
    return matrix.add_(torch.randn_like(matrix), alpha=1e-4)


def _neighbours(pairs: Pairs, size: int) -> Tensor:
    """Each token's positive mutual information with what stands to its left, and to its right."""
    tokens = np.concatenate([pairs.source.tokens, pairs.target.tokens]).astype(np.int64)
    counts = np.bincount(tokens, minlength=size)
    context = np.argsort(np.argsort(-counts, kind="stable")).clip(max=CONTEXTS - 1)[tokens]
    sides = np.stack([np.roll(context, 1), np.roll(context, -1) + CONTEXTS])
    keys, together = np.unique(tokens * 2 * CONTEXTS + sides, return_counts=True)
    rows, columns = np.divmod(keys, 2 * CONTEXTS)
    usual = np.bincount(context, minlength=CONTEXTS) ** 0.75
    values = np.log(together / counts[rows] / usual[columns % CONTEXTS] * usual.sum()).clip(min=0)
    values /= np.sqrt(np.bincount(rows, values**2))[rows] + 1e-9
    return _sparse(rows, columns, values, (size, 2 * CONTEXTS))


def _translations(pairs: Pairs, size: int) -> Tensor:
    """How often each token stands for each other one, both ways; a row sums to just under 1."""
    source, target = pairs.source, pairs.target
    rows = np.repeat(np.arange(len(pairs)), target.lengths)
    lengths = source.lengths[rows, None]
    opposite = (positions(target.lengths) + 0.5) / target.lengths[rows] * source.lengths[rows]
    middle = opposite.astype(np.int64)[:, None]
    places = (middle - WINDOW // 2).clip(0, (lengths - WINDOW).clip(min=0)) + np.arange(WINDOW)
    nearness = (0.9 ** np.arange(WINDOW, dtype=np.float32))[abs(places - middle)]
    nearness *= places < lengths
    seen = source.tokens.take(source.starts[rows, None] + places, mode="clip").astype(np.int64)
    keys, link = torch.from_numpy(seen * size + target.tokens[:, None]).unique(return_inverse=True)
    (left, right), links = np.divmod(keys.numpy(), size), link.numpy()
    strength = np.ones(len(keys), np.float32)
    for _ in range(ROUNDS + 1):
        shares = nearness * strength[links]
        counts = np.bincount(links.ravel(), (shares / shares.sum(1, keepdims=True)).ravel())
        totals = (np.bincount(left, counts)[left] + 1) * (np.bincount(right, counts)[right] + 1)
        strength = (counts / np.sqrt(totals)).astype(np.float32)
    left, right, counts = (part[counts > 0.1] for part in (left, right, counts))
    rows, columns, counts = np.r_[left, right], np.r_[right, left], np.r_[counts, counts]
    return _sparse(rows, columns, counts / (np.bincount(rows, counts)[rows] + 1), (size, size))


def _sparse(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray, shape: tuple[int, int]
) -> Tensor:
    places = torch.from_numpy(np.stack([rows, columns])[:, values > 0])
    kept = torch.from_numpy(values[values > 0]).float()
    return torch.sparse_coo_tensor(places, kept, shape, check_invariants=False).coalesce()
