"""Finding and sharing GPUs, on a machine that has none."""

import os
import re

import pytest
import torch

from snakemt import UserError
from snakemt.gpus import leased
from snakemt.model.device import choose_device

pytestmark = pytest.mark.skipif(torch.cuda.is_available(), reason="these stand in for a GPU")


@pytest.mark.parametrize("gpus", [pytest.param(1, marks=pytest.mark.slow), 2])
def test_two_models_hold_different_gpus_at_once_or_take_turns(workspace, gpus):
    """Each model's metric notes its GPU, then waits a while for the other to be running too."""
    for name, other in ("main", "twin"), ("twin", "main"):
        command = (
            f"echo $CUDA_VISIBLE_DEVICES > {name}.gpu; touch {name}.busy; "
            f"for _ in $(seq {300 if gpus == 2 else 20}); do "
            f"test -e {other}.busy -o -e met && touch met && break; sleep 0.1; done; "
            f"rm {name}.busy; echo 1"
        )
        train = workspace.train | {"metric_commands": {"meet": command}}
        workspace.config["models"][name] = workspace.model | {"train": train}
    options = "--cores", "2", "--resources", f"gpu={gpus}"
    output = workspace.snakemake("train", options=options, CUDA_VISIBLE_DEVICES="3,5")
    held = {(workspace.folder / f"{name}.gpu").read_text().strip() for name in ("main", "twin")}
    assert (workspace.folder / "met").exists() == (gpus == 2)
    assert held == ({"3", "5"} if gpus == 2 else {"3"})
    assert len(re.findall("no GPU was found", output)) == 2


def test_more_gpus_than_are_visible_is_an_error(tmp_path, monkeypatch):
    monkeypatch.setenv("CUDA_VISIBLE_DEVICES", "0")
    with pytest.raises(UserError, match="2 GPUs are asked for, but 1"), leased(tmp_path, 2):
        pass


@pytest.mark.parametrize(
    ("script", "words"),
    [
        ("echo 'Tesla T4'", r"\(Tesla T4\), but it cannot be used: .*torch.*gpu=0"),
        (
            "echo 'Failed to initialize NVML: Driver/library version mismatch'; exit 18",
            "mismatch. Restart",
        ),
    ],
)
def test_a_gpu_that_cannot_be_used_is_named(workspace, monkeypatch, script, words):
    os.chmod(workspace.write("nvidia-smi", f"#!/bin/sh\n{script}\n"), 0o755)
    monkeypatch.setenv("PATH", str(workspace.folder))
    monkeypatch.delenv("CUDA_VISIBLE_DEVICES", raising=False)
    with pytest.raises(UserError, match=words):
        choose_device(1)
    assert choose_device(0).type == "cpu"
