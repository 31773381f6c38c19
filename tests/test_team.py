"""Several processes on one model, through torchrun and gloo."""

import re
import time

import psutil
import pytest
from toy import Workspace


def ranks_of(process):
    children = psutil.Process(process.pid).children(recursive=True)
    return [child for child in children if "snakemt.training.rank" in child.cmdline()]


def wait_for_step(process, step):
    found = (re.match(r"main: step (\d+)", line) for line in process.stdout)
    assert any(match and int(match[1]) >= step for match in found)


def test_two_ranks_follow_one_through_a_death_and_a_change_of_size(workspace, tmp_path_factory):
    alone = Workspace(tmp_path_factory.mktemp("alone"))
    for space in workspace, alone:
        space.model["architecture"]["dropout"] = 0
        space.train |= {"steps": 300, "save_every": 20, "validate_every": 40, "report_every": 10}
        space.train |= {"optimiser": "adamw", "learning_rate": 0.001}
    alone.trained()

    workspace.train["processes"] = 2
    for victim, step in (0, 50), (1, 100):
        process = workspace.start("train")
        wait_for_step(process, step)
        ranks, killed = ranks_of(process), time.monotonic()
        assert len(ranks) == 2
        ranks[victim].kill()
        rest = process.communicate(timeout=60)[0]
        assert process.returncode and "The same command resumes" in rest and "Traceback" not in rest
        assert time.monotonic() - killed < 60 and not any(rank.is_running() for rank in ranks)
    workspace.train["processes"] = 1
    assert "resuming from step" in workspace.snakemake("train")

    for event, key in ("train", "loss"), ("train", "target_tokens"), ("valid", "loss"):
        ours, theirs = ([row[key] for row in space.rows(event)] for space in (workspace, alone))
        assert ours == pytest.approx(theirs, rel=0.01)


@pytest.mark.slow
def test_a_team_finishes_with_more_ranks_than_sentences_in_a_batch(workspace):
    workspace.train |= {"processes": 2, "batch_tokens": None, "batch_sentences": 1}
    workspace.snakemake("train")
    assert workspace.rows("valid")[-1]["step"] == 20
