"""Training and decoding on the best device there is. Needs no conftest, and few libraries."""

from contextlib import contextmanager

import pytest
import torch
from synthetic import NAME, synthetic_job

from snakemt import Translator
from snakemt.config.presets import NO_DROPOUT
from snakemt.files import read_json, read_json_lines
from snakemt.training.learner import Learner
from snakemt.training.planning import settle_plan
from snakemt.training.stage import train_model

GPUS = int(torch.cuda.is_available())
CPU, DEVICE = torch.device("cpu"), torch.device("cuda:0" if GPUS else "cpu")
TRANSFORMER = {
    "preset": "tiny",
    "architecture": {"width": 64, "encoder_layers": 1, "decoder_layers": 1, "dropout": 0},
}
RECURRENT = {"preset": "rnn", "architecture": {"width": 64, "dropout": 0}}
needs_cuda = pytest.mark.skipif(not GPUS, reason="there is no CUDA GPU")


def job_in(folder, model=TRANSFORMER, **train):
    train = {"steps": 250, "batch_tokens": 500, "tensorboard": False} | train
    return synthetic_job(
        folder, model | {"train": train}, GPUS, words=40, pairs=5000, usual_length=6
    )


def learner_and_work(job, device):
    recipe = settle_plan(job, None).recipe
    learner = Learner(job, recipe, device)
    return learner, learner.prepare(job.stream(recipe.batch).next_batch(), 0)


def gradient(job, device):
    learner, work = learner_and_work(job, device)
    learner.find_gradient(work, NO_DROPOUT)
    return learner.optimiser.gradient.cpu() / learner.optimiser.scaler.scale


@pytest.mark.parametrize(("precision", "error"), [("fp32", 1e-3), ("bf16", 0.08), ("fp16", 0.03)])
@pytest.mark.parametrize(
    ("model", "fused"),
    [(TRANSFORMER, False), (TRANSFORMER, True), (RECURRENT, False)],
    ids=["plain", "fused", "rnn"],
)
def test_gradients_agree_with_the_cpus_in_fp32(tmp_path, model, fused, precision, error):
    exact = gradient(job_in(tmp_path, model, precision="fp32"), CPU)
    found = gradient(job_in(tmp_path, model, precision=precision, fused_attention=fused), DEVICE)
    assert (found - exact).norm() < error * exact.norm()


@pytest.mark.parametrize("precision", ["auto", pytest.param("fp16", marks=needs_cuda)])
def test_it_learns_through_an_interruption_and_decodes_as_the_cpu_does(
    tmp_path, monkeypatch, precision
):
    job, update, steps = job_in(tmp_path, precision=precision, save_every=50), Learner.update, []

    def interrupted(learner, work, *rest):
        steps.append(work.step)
        if len(steps) == 120:
            raise KeyboardInterrupt
        return update(learner, work, *rest)

    monkeypatch.setattr(Learner, "update", interrupted)
    with pytest.raises(KeyboardInterrupt):
        train_model(job)
    train_model(job)
    assert (
        steps[119] == 119
        and 100 <= steps[120] < 119
        and read_json(job.results.summary(NAME))["skipped_steps"] < 10
    )
    assert read_json_lines(job.results.metrics(NAME))[-1]["accuracy"] > 90
    sources = job.valid[NAME][0].sources
    here, there = (Translator(job.results.final(NAME), gpu=gpu) for gpu in (False, True))
    for beam in 1, 4:
        same = map(
            str.__eq__, here.translate(sources, beam=beam), there.translate(sources, beam=beam)
        )
        assert sum(same) >= 90
    assert there.translate(sources, sample=1, seed=1) == there.translate(sources, sample=1, seed=1)


@contextmanager
def changed(setter, value, usual):
    setter(value)
    try:
        yield
    finally:
        setter(usual)


@needs_cuda
def test_an_update_never_drains_the_gpus_queue(tmp_path):
    learner, work = learner_and_work(job_in(tmp_path, clip_norm=1), DEVICE)
    with changed(torch.cuda.set_sync_debug_mode, "error", "default"):
        assert learner.update(learner.prepare(work.batch, 0), 0.001, NO_DROPOUT).applied


@needs_cuda
def test_really_running_out_of_memory_gives_the_same_gradient(tmp_path):
    job = job_in(tmp_path, {"preset": "small"}, precision="fp32", batch_tokens=30_000)
    torch.cuda.reset_peak_memory_stats()
    whole, needed = gradient(job, DEVICE), torch.cuda.max_memory_allocated()
    learner, work = learner_and_work(job, DEVICE)
    torch.cuda.empty_cache()
    half = needed / 2 / torch.cuda.get_device_properties(DEVICE).total_memory
    with changed(torch.cuda.set_per_process_memory_fraction, half, 1.0):
        learner.find_gradient(work, NO_DROPOUT)
    assert len(work.parts) > 1
    assert (learner.optimiser.gradient.cpu() - whole).norm() < 1e-3 * whole.norm()
