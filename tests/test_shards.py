from collections import Counter

import numpy as np
import pytest
from toy import toy_pairs

from snakemt.errors import UserError
from snakemt.files import read_json
from snakemt.shards import stream, writing
from snakemt.shards.store import shards_in
from snakemt.shards.stream import BatchSize, Stream
from snakemt.training.stage import plan_model


@pytest.fixture(autouse=True)
def _many_shards_windows_and_blocks(monkeypatch):
    monkeypatch.setattr(writing, "SHARD_CHARACTERS", 20_000)
    monkeypatch.setattr(stream, "WINDOW_PAIRS", 400)
    monkeypatch.setattr(stream, "MAX_BLOCKS", 130)


def planned(workspace):
    job = workspace.job()
    plan_model(job, measure=False)
    return job


def texts(job, pairs):
    sides = (np.split(side.tokens, side.starts[1:]) for side in (pairs.source, pairs.target))
    return [
        tuple(job.vocabularies.source.decode(ids.tolist()) for ids in pair)
        for pair in zip(*sides, strict=True)
    ]


def with_corpora(workspace, sizes):
    pairs = iter(toy_pairs(80 + sum(sizes))[80:])
    workspace.config["corpora"] = {
        name: workspace.aligned(name, [next(pairs) for _ in range(size)])
        for name, size in zip("abcd", sizes, strict=False)
    }


def test_shards_hold_the_corpus_shuffled_as_a_whole(workspace):
    job, original = workspace.job(), toy_pairs(1580)[80:]
    shards = shards_in(job.shards["toy", ("en", "de")])
    assert len(shards) > 3 and sum(len(shard.rows()) for shard in shards) == 1500
    for shard in shards:
        lines = shard.rows()["line"]
        assert texts(job, shard.pairs(np.arange(len(lines)))) == [original[n - 1] for n in lines]
        assert lines.min() < 100 and lines.max() > 1400
        assert abs(np.corrcoef(lines, np.arange(len(lines)))[0, 1]) < 0.2


@pytest.mark.parametrize("batch", [BatchSize(300), BatchSize(10**6), BatchSize(1, sentences=64)])
def test_an_epoch_is_every_pair_once_in_the_planned_steps(workspace, batch):
    with_corpora(workspace, [1200, 333])
    job = planned(workspace)
    data, orders = Stream(job.mix, job.shards, batch, 1), []
    for epoch in 1, 2:
        batches = [data.next_batch() for _ in range(batch.steps_per_epoch(job.mix))]
        assert data.epochs() == {"a": epoch, "b": epoch}
        orders.append([pair for pairs in batches for pair in texts(job, pairs)])
        assert sorted(orders[-1]) == sorted(toy_pairs(1613)[80:])
    assert orders[0] != orders[1]


def test_a_stream_goes_on_from_any_state(workspace):
    with_corpora(workspace, [700, 90])
    job = planned(workspace)
    data = Stream(job.mix, job.shards, BatchSize(5), 1)
    for _ in range(850):
        state, batch = data.state_dict(), data.next_batch()
        if data.position % 57 == 0:
            other = Stream(job.mix, job.shards, BatchSize(5), 1)
            other.load_state_dict(state)
            assert texts(job, other.next_batch()) == texts(job, batch)
    assert data.epoch > 1


def test_weights_are_shares_of_the_pairs_and_epochs_count_them(workspace):
    sizes, weights = [4000, 40, 900, 200], [0.2329, 0.2329, 0.2671, 0.2671]
    with_corpora(workspace, sizes)
    workspace.model["corpora"] = dict(zip("abcd", weights, strict=True))
    workspace.train["steps"] = 1000
    job = planned(workspace)
    homes = dict(zip(toy_pairs(5220)[80:], np.repeat(list("abcd"), sizes), strict=True))
    data = Stream(job.mix, job.shards, BatchSize(500), 1)
    drawn = Counter(homes[pair] for _ in range(111) for pair in texts(job, data.next_batch()))
    for name, size, weight in zip("abcd", sizes, weights, strict=True):
        assert drawn[name] / drawn.total() == pytest.approx(weight, abs=0.01)
        assert data.epochs()[name] == drawn[name] / size
    assert "Corpus b would be repeated" in workspace.results.plan("main").read_text()


def test_temperature_flattens_shares(workspace):
    with_corpora(workspace, [900, 100])
    workspace.train["temperature"] = 2
    assert [c.share for c in planned(workspace).mix.parts] == pytest.approx([0.75, 0.25])


def test_the_mix_leaves_out_and_lists_what_must_not_be_trained_on(workspace):
    pairs = toy_pairs(1580)
    extra = [
        (pairs[0][0].capitalize().replace(".", "!"), "sonst etwas anderes."),
        pairs[40],
        tuple(map(" ".join, zip(*pairs[90:96], strict=True))),
        *pairs[80:85],
    ]
    workspace.config["corpora"]["extra"] = workspace.aligned("extra", extra)
    workspace.config["shard"] = {"max_tokens": 28}
    job = planned(workspace)
    assert sorted((job.run.mix / "left_out.tsv").read_text().splitlines()[1:]) == [
        "extra\t1\tin_valid_set",
        "extra\t2\tin_test_set",
        "extra\t3\ttoo_many_tokens",
        *(f"toy\t{line}\tin_another_corpus" for line in range(1, 6)),
    ]
    assert read_json(job.shards["extra", ("en", "de")] / "index.json")["too_long"] == 1
    epoch = Stream(job.mix, job.shards, BatchSize(10**6), 1).next_batch()
    assert sorted(texts(job, epoch)) == sorted(pairs[80:])


def test_a_test_set_added_between_plan_and_training_is_still_left_out(workspace):
    assert planned(workspace).mix.pairs == 1500
    workspace.config["test"]["late"] = workspace.aligned("late", toy_pairs(90)[80:])
    assert planned(workspace).mix.pairs == 1490


def test_testing_on_the_training_set_is_an_error(workspace):
    workspace.config["test"]["final"] = workspace.config["corpora"]["toy"]
    with pytest.raises(UserError, match="nothing of corpus toy is left.*1,500 in_test_set"):
        planned(workspace)
