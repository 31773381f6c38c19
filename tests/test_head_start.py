"""Counted embeddings, regularisation by auto, and Muon's iteration."""

import pytest
import torch
from toy import WORDS, tatoeba

from snakemt.shards.sentences import Pairs, Sentences
from snakemt.training.counted_embeddings import counted_embeddings
from snakemt.training.optimiser import _orthogonalise
from snakemt.training.planning import settle_plan
from snakemt.training.starting import first_network, start_from_counts
from snakemt.vocab.vocabulary import END, SPACE


@pytest.mark.parametrize("joint", [True, False])
def test_a_word_starts_nearest_to_its_translation(workspace, joint):
    if not joint:
        workspace.config["vocab"] = {"source": {"size": 400}, "target": {"size": 400}}
    job = workspace.job()
    weights = first_network(job, settle_plan(job, None).recipe.architecture)[0].state_dict()
    start_from_counts(job, weights)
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


def test_a_run_that_repeats_its_data_is_regularised_more(workspace):
    def recipe(**train):
        workspace.train |= {"steps": None} | train
        return settle_plan(workspace.job(), None).recipe

    short, long = recipe(epochs=2), recipe(epochs=60)
    assert short.weight_decay < long.weight_decay
    assert short.dropout.residual < long.dropout.residual
    assert short.learning_rate > long.learning_rate


@pytest.mark.parametrize("shape", [(64, 64), (64, 256), (128, 64)])
@pytest.mark.parametrize("steepness", [0.5, 2])
def test_orthogonalising_in_bf16_does_not_overshoot(shape, steepness):
    torch.manual_seed(0)
    left, right = (torch.linalg.qr(torch.randn(3, side, 64)).Q for side in shape)
    matrices = left * torch.arange(1.0, 65) ** -steepness @ right.mT
    matrices *= torch.tensor([1e-7, 1, 1e4])[:, None, None]
    values = torch.linalg.svdvals(_orthogonalise(matrices.bfloat16()).float())
    assert values.max() < 1.55 and values[:, :8].min() > 0.5
