"""Counted embeddings, subword sampling, and what auto makes of them."""

import numpy as np
import pytest
import torch
from toy import WORDS, tatoeba

from snakemt.shards.sentences import Pairs, Sentences
from snakemt.shards.splitting import Splitter
from snakemt.shards.stream import BatchSize
from snakemt.training.counted_embeddings import counted_embeddings
from snakemt.training.optimiser import _orthogonalise
from snakemt.training.planning import settle_plan
from snakemt.training.starting import counted_weights
from snakemt.vocab.vocabulary import END, SPACE


@pytest.mark.parametrize("joint", [True, False])
def test_a_word_starts_nearest_to_its_translation(workspace, joint):
    if not joint:
        workspace.config["vocab"] = {"source": {"size": 400}, "target": {"size": 400}}
    job = workspace.job()
    weights = counted_weights(job, settle_plan(job, None).recipe.architecture)
    source = [job.vocabularies.source.ids[SPACE + word] for word in WORDS]
    target = [job.vocabularies.target.ids[SPACE + word] for word in WORDS.values()]
    likeness = (
        weights["embedding"][source]
        @ weights.get("target_embedding", weights["embedding"])[target].T
    )
    assert likeness.argmax(1).tolist() == list(range(len(WORDS)))


@pytest.mark.parametrize(("ids", "width"), [([END], 8), ([5] * 300 + [END], 64), ([3, END], 200)])
def test_the_poorest_counts_still_give_distinct_rows(ids, width):
    torch.manual_seed(0)
    vectors = counted_embeddings(Pairs(Sentences.of([ids]), Sentences.of([[4, END]])), 20, width)
    torch.testing.assert_close(vectors.norm(dim=1), torch.ones(20))
    assert len(vectors.unique(dim=0)) == 20


def test_counts_give_a_lower_loss_than_a_random_start(workspace):
    pairs, losses = tatoeba(), {}
    workspace.config["corpora"] = {"real": workspace.aligned("train", pairs[200:])}
    workspace.config["valid"] = {"dev": workspace.aligned("dev", pairs[:60])}
    workspace.config["vocab"] = {"size": 1000}
    for start in "counts", "random":
        workspace.train |= {"steps": 80, "initialisation": start}
        workspace.trained()
        losses[start] = workspace.rows("valid")[-1]["loss"]
    assert losses["counts"] < losses["random"] - 0.1


def test_split_pieces_spell_the_same_text_within_the_longest(workspace):
    job = workspace.job()
    settle_plan(job, None)
    batch = job.augmenter(job.stream(BatchSize(4000)).next_batch(), 0)
    longest, decode = int(batch.longer_side.max()) + 2, job.vocabularies.source.decode
    split = Splitter(job.vocabularies, longest, 1)
    found = split(batch, 7, 0.2)
    for before, after in (batch.source, found.source), (batch.target, found.target):
        assert list(map(decode, after.lists())) == list(map(decode, before.lists()))
        assert 1.1 < len(after.tokens) / len(before.tokens) < 1.4
        assert after.lengths.max() <= longest and all(ids[-1] == END for ids in after.lists())
        for slot in job.vocabularies.source.slots:
            assert (after.tokens == slot).sum() == (before.tokens == slot).sum()
    assert np.array_equal(split(batch, 7, 0.2).target.tokens, found.target.tokens)
    assert not np.array_equal(split(batch, 8, 0.2).target.tokens, found.target.tokens)


def test_a_run_that_repeats_its_data_is_regularised_more(workspace):
    def recipe(**train):
        workspace.train |= {"steps": None} | train
        return settle_plan(workspace.job(), None).recipe

    short, long = recipe(epochs=2), recipe(epochs=60)
    assert short.weight_decay < long.weight_decay
    assert short.dropout.residual < long.dropout.residual
    assert short.learning_rate > long.learning_rate
    assert long.split_share > recipe(augment=False).split_share == 0


@pytest.mark.parametrize("shape", [(64, 64), (64, 256), (128, 64)])
@pytest.mark.parametrize("steepness", [0.5, 2])
def test_orthogonalising_in_bf16_does_not_overshoot(shape, steepness):
    torch.manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(3, side, 64)).Q for side in shape)
    matrices = left * torch.arange(1.0, 65) ** -steepness @ right.mT
    matrices /= matrices.norm(dim=(1, 2), keepdim=True)
    values = torch.linalg.svdvals(_orthogonalise(matrices.bfloat16()).float())
    assert values.max() < 1.25 and values[:, :8].min() > 0.6
