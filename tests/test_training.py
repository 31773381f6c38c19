import math
import sys

import pytest
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy import toy_pairs

from snakemt.config.presets import NO_DROPOUT, PRESETS, Table, Tables
from snakemt.decoding.engine import Engine
from snakemt.errors import UserError
from snakemt.files import read_json
from snakemt.training import learner as learner_module
from snakemt.training.auto import LADDER
from snakemt.training.learner import Learner
from snakemt.training.memory import micro_batch_tokens
from snakemt.training.plan import Plan
from snakemt.training.stage import plan_model, train_model

CPU = torch.device("cpu")


def test_the_plan_and_the_run_count_epochs_alike(workspace):
    workspace.train |= {"steps": None, "batch_tokens": None, "epochs": 2, "batch_sentences": 96}
    workspace.train |= {"validate_every": "1 epoch", "tensorboard": True}
    job = workspace.job()
    plan_model(job, measure=True)
    plan = workspace.results.plan("main").read_text()
    assert "16 steps per epoch" in plan and "2 epochs, 32 steps" in plan
    assert "data is too small" in plan and "budget is too short" in plan
    train_model(job)
    for event in "train", "valid":
        marks = [(row["step"], row["epochs"]) for row in workspace.rows(event)]
        assert marks[-2:] == [(16, {"toy": 1.0}), (32, {"toy": 2.0})]
    assert workspace.rows("valid")[-1]["target_tokens"] == 2 * job.mix.epoch_tokens
    events = EventAccumulator(str(workspace.results.model("main") / "tensorboard")).Reload()
    assert [event.step for event in events.Scalars("valid/bleu")] == [16, 32]


@pytest.mark.parametrize(
    ("train", "architecture"),
    [
        ({"optimiser": "adamw", "schedule": "inverse_sqrt", "clip_norm": 1}, {"dropout": 0.1}),
        ({"schedule": "constant", "precision": "bf16"}, {"attention_dropout": 0.1}),
        ({"steps": None, "minutes": 0.02, "warmup_steps": 0}, {"feed_forward_dropout": 0.1}),
        ({"precision": "fp16", "fused_attention": True, "augment": False}, {"dropout": 0}),
        ({"steps": None, "epochs": 0.3, "batch_tokens": 1}, {"heads": 24}),
    ],
)
def test_expert_settings_learn(workspace, train, architecture):
    workspace.train |= train
    workspace.model["architecture"] |= architecture
    train_model(workspace.job())
    rows = workspace.rows("train")
    assert workspace.rows("valid")[-1]["step"] == rows[-1]["step"]
    assert workspace.rows("valid")[-1]["loss"] < rows[0]["loss"]


@pytest.mark.parametrize(("epochs", "dropout"), [(1, "dropout 0,"), (3, "dropout up to 0.0")])
def test_the_plan_names_the_dropout_that_the_run_reaches(workspace, epochs, dropout):
    workspace.train |= {"steps": None, "epochs": epochs}
    workspace.model["architecture"] |= {"dropout": None}
    plan_model(workspace.job(), measure=False)
    assert dropout in workspace.results.plan("main").read_text()


def test_auto_sizes_a_model_for_minutes(workspace):
    workspace.config["models"]["main"] = {"train": {"minutes": 1}}
    job = workspace.job()
    plan_model(job, measure=True)
    assert Plan.load(job.run.plan).recipe.architecture == LADDER[0].architecture
    assert "the next needs" in workspace.results.plan("main").read_text()


def test_running_out_of_memory_gives_the_same_update(workspace, monkeypatch, caplog):
    job = workspace.job()
    plan_model(job, measure=False)
    recipe = Plan.load(job.run.plan).recipe
    batch, forward = job.stream(recipe.batch).next_batch(), learner_module.forward_pass

    def gradient():
        learner = Learner(job, recipe, CPU)
        return learner.find_gradient(
            learner.prepare(batch, 0), NO_DROPOUT
        ), learner.optimiser.gradient

    def cramped(model, pairs, *rest):
        # The shorter sentences come second, so a gradient is pending when this strikes.
        if pairs.real_tokens > 110:
            torch.empty(2**60, dtype=torch.uint8)
        return forward(model, pairs, *rest)

    whole = gradient()
    monkeypatch.setattr(learner_module, "forward_pass", cramped)
    torch.testing.assert_close(gradient(), whole)
    assert "Out of memory: going on" in caplog.text


def test_the_micro_batch_follows_the_memory_limit():
    def fitting(preset, gigabytes):
        return micro_batch_tokens(
            PRESETS[preset], Tables(Table(8000)), 100, CPU, torch.float32, gigabytes * 10**9
        )

    assert 100 < fitting("base", 3) < fitting("base", 4) < fitting("base", 64)
    with pytest.raises(UserError, match="needs .* MB, and the job has 2,000"):
        fitting("big", 2)


def test_a_failing_validation_costs_no_training(workspace, monkeypatch, caplog):
    workspace.train["validate_every"] = 5
    monkeypatch.setattr(Engine, "translate", lambda *_, **__: 1 / 0)
    train_model(workspace.job())
    assert caplog.text.count("failed, and training goes on") >= 4
    assert read_json(workspace.results.summary("main"))["steps"] == 20


def test_sets_samples_and_commands_in_validation(workspace, caplog):
    script = workspace.write(
        "my metric.py", "import sys; print('n', len(open(sys.argv[1]).readlines()))"
    )
    long_pair = tuple(" ".join(side) for side in zip(*toy_pairs(900, seed=5), strict=True))
    workspace.config["valid"]["long"] = workspace.aligned("long", [long_pair])
    workspace.train |= {"validation_sentences": 25, "metric": "lines", "validation_beam": 2}
    workspace.train["metric_commands"] = {
        "lines": f"'{sys.executable}' '{script}' {{output}}",
        "broken": "echo oh no >&2; exit 3",
    }
    job = workspace.job()
    train_model(job)
    (row,) = workspace.rows("valid")
    assert (row["sets"]["dev"]["lines"], row["sets"]["long"]["lines"], row["lines"]) == (25, 1, 13)
    assert row["perplexity"] == pytest.approx(math.exp(row["cross_entropy"]))
    assert "broken failed, and training goes on: it exited with status 3: oh no" in caplog.text
    assert (job.run.validation / "dev" / "step-00000020.txt").exists()


def test_with_no_budget_it_stops_after_a_decay_and_keeps_the_best(workspace, caplog):
    workspace.train |= {"steps": None, "validate_every": 25, "patience": 1, "save_every": 10}
    job = workspace.job()
    train_model(job)
    assert "no gain in 1 validations" in caplog.text
    rates = [row["learning_rate"] for row in workspace.rows("train")]
    assert rates[-1] < max(rates) / 20
    summary, valid = read_json(workspace.results.summary("main")), workspace.rows("valid")
    assert summary["candidates"][summary["chosen"]]["chrf"] >= max(r["chrf"] for r in valid) > 95
    assert "average" in summary["candidates"]
    kept = {int(path.name[5:]) for path in job.run.checkpoints.iterdir()}
    assert min(valid, key=lambda row: row["loss"])["step"] in kept
    assert valid[0]["step"] not in kept


def poison(monkeypatch, spoil):
    """Lets `spoil(learner, step, rate)` interfere before each update."""
    update = Learner.update

    def spoiled(learner, work, rate, *rest):
        spoil(learner, work.step, rate)
        return update(learner, work, rate, *rest)

    monkeypatch.setattr(Learner, "update", spoiled)


def test_a_non_finite_step_is_skipped_and_counted(workspace, monkeypatch):
    def spoil(learner, step, _):
        if step == 7:
            factors = iter([math.nan])
            learner.model.embedding.register_hook(lambda gradient: gradient * next(factors, 1))

    poison(monkeypatch, spoil)
    train_model(workspace.job())
    assert workspace.rows("train")[-1]["skipped_steps"] == 1
    assert workspace.rows("valid")[-1]["loss"] < workspace.rows("train")[0]["loss"]


@pytest.mark.parametrize("factor", [math.nan, -50])
def test_divergence_goes_back_with_a_lower_rate(workspace, monkeypatch, caplog, factor):
    workspace.train |= {"steps": 60, "save_every": 2, "schedule": "constant", "report_every": 5}
    workspace.train["learning_rate"] = 0.01

    def spoil(learner, step, rate):
        if step == 20 and rate == 0.01:
            learner.optimiser.master.mul_(factor)

    poison(monkeypatch, spoil)
    train_model(workspace.job())
    assert "Going back to step 20" in caplog.text
    rows = workspace.rows("train")
    assert rows[-1]["learning_rate"] == pytest.approx(0.003)
    assert [row["step"] for row in rows] == sorted({row["step"] for row in rows})
    assert all(row["loss"] <= rows[0]["loss"] for row in rows)


def test_a_hopeless_rate_stops_with_the_cause(workspace):
    workspace.train |= {"steps": 100, "learning_rate": 1e6}
    with pytest.raises(UserError, match="diverged.*3 times.*train.learning_rate"):
        train_model(workspace.job())
