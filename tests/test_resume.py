import errno
import os
import signal

import pytest
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator
from toy import Workspace, toy_pairs

from snakemt.config.presets import Architecture
from snakemt.errors import UserError
from snakemt.model import weights as weights_module
from snakemt.pipeline.inventory import list_runs
from snakemt.training import auto, checkpoints
from snakemt.training.learner import Learner
from snakemt.training.runs import next_generation, runs_in
from snakemt.training.stage import plan_model, train_model
from snakemt.training.validation import Validator


class Killed(BaseException):
    """Stands for kill -9: nothing in the product catches it."""


def configured(workspace):
    workspace.train |= {"steps": 60, "save_every": 7, "validate_every": 15, "report_every": 4}
    workspace.train |= {"warmup_steps": 5, "learning_rate": 0.01, "tensorboard": True}
    workspace.model["architecture"]["dropout"] = 0.1
    return workspace


def outcome(workspace):
    rows = workspace.rows("train") + workspace.rows("valid")
    keys = "event", "step", "loss", "epochs", "target_tokens"
    return workspace.weights(), [[row[key] for key in keys] for row in rows]


@pytest.fixture(scope="module")
def uninterrupted(tmp_path_factory):
    workspace = configured(Workspace(tmp_path_factory.mktemp("uninterrupted")))
    train_model(workspace.job())
    return outcome(workspace)


def interrupt(job, owner, method, call, how=Killed, raises=Killed):
    """Train until the given call of a function, at which `how` happens."""
    original, calls = getattr(owner, method), iter(range(1, 10**6))

    def counted(*arguments):
        if next(calls) == call:
            if not isinstance(how, signal.Signals):
                raise how
            os.kill(os.getpid(), how)
        return original(*arguments)

    with pytest.MonkeyPatch.context() as patch, pytest.raises(raises) as raised:
        patch.setattr(owner, method, counted)
        train_model(job)
    return raised.value


def test_resumed_equals_uninterrupted(workspace, uninterrupted, caplog):
    job = configured(workspace).job()
    interrupt(job, Learner, "update", 3)
    interrupt(job, Learner, "update", 10, signal.SIGTERM, KeyboardInterrupt)
    assert "Saved at step 10" in caplog.text
    interrupt(job, Validator, "validate", 1, signal.SIGINT, KeyboardInterrupt)
    interrupt(job, checkpoints, "save_tensors", 6)
    interrupt(job, Learner, "update", 20)
    interrupt(job, Validator, "validate", 2)
    interrupt(job, Validator, "validate", 2)  # of the average, after the last step
    train_model(job)
    assert outcome(workspace) == uninterrupted
    seconds = [row["seconds"] for row in workspace.rows("train")]
    assert seconds == sorted(seconds)
    events = EventAccumulator(str(workspace.results.model("main") / "tensorboard"))
    steps = [event.step for event in events.Reload().Scalars("train/loss")]
    assert steps == [row["step"] for row in workspace.rows("train")]


@pytest.mark.parametrize("name", ["model.safetensors", "optimiser.safetensors", "state.json"])
def test_a_damaged_checkpoint_falls_back(workspace, uninterrupted, caplog, name):
    job = configured(workspace).job()
    interrupt(job, Learner, "update", 38)
    file = job.run.checkpoints / "step-00000035" / name
    content = bytearray(file.read_bytes())
    content[-200] ^= 1
    file.write_bytes(content)
    train_model(job)
    assert "step-00000035 is damaged" in caplog.text and "resuming from step 30" in caplog.text
    assert outcome(workspace) == uninterrupted


def test_a_full_disk_keeps_the_last_checkpoint(workspace, uninterrupted):
    job = configured(workspace).job()
    full = OSError(errno.ENOSPC, "No space left on device")
    error = interrupt(job, weights_module, "save_file", 6, full, UserError)
    assert "cannot save step 14" in str(error) and "No space left" in str(error)
    assert sorted(os.listdir(job.run.checkpoints)) == ["step-00000000", "step-00000007"]
    train_model(job)
    assert outcome(workspace) == uninterrupted


def test_a_larger_budget_goes_on_from_before_the_decay(workspace, uninterrupted, caplog):
    configured(workspace).train["steps"] = 40
    train_model(workspace.job())
    short = workspace.weights()
    workspace.train["steps"] = 60
    train_model(workspace.job())
    assert "resuming from step 17" in caplog.text
    assert outcome(workspace) == uninterrupted
    workspace.train["steps"] = 40
    train_model(workspace.job())
    assert "already trained" in caplog.text and workspace.weights() == short


def test_a_budget_that_suits_a_larger_model_starts_anew(workspace, monkeypatch, caplog):
    shapes = [Architecture(1, 1, width, 32, 2) for width in (16, 32)]
    monkeypatch.setattr(auto, "LADDER", [auto.Rung(shapes[0], 0, 0), auto.Rung(shapes[1], 0, 9000)])
    workspace.model |= {"preset": "auto", "architecture": None}
    train_model(workspace.job())
    workspace.train["steps"] = 30
    train_model(workspace.job())
    assert "auto chooses a larger model" in caplog.text and "resuming" not in caplog.text


def test_what_makes_a_new_run_and_what_does_not(workspace, caplog):
    def runs():
        job = workspace.job()
        plan_model(job, measure=True)
        train_model(job)
        return len(runs_in(workspace.results.runs("main")))

    del workspace.config["test"]
    assert runs() == 1
    workspace.train |= {"save_every": 3, "label_smoothing": 0.1}
    workspace.config["corpora"]["toy"] = workspace.aligned(
        "moved", [("", ""), *toy_pairs(1580)[80:]]
    )
    workspace.config["test"] = {"late": workspace.aligned("late", toy_pairs(90)[80:])}
    assert runs() == 1
    workspace.train["label_smoothing"] = 0.2
    assert runs() == 2
    assert "train.label_smoothing went from unset to 0.2" in caplog.text
    next_generation(workspace.results, "main")
    assert runs() == 3

    weights = workspace.weights()
    workspace.results.summary("main").unlink()  # as Snakemake does when a retraining starts
    assert sum("not in use" in line for line in list_runs(workspace.results, prune=False)) == 2
    assert sum("deleted" in line for line in list_runs(workspace.results, prune=True)) == 2
    assert runs() == 1 and workspace.weights() == weights
