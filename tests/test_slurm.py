"""The pipeline on the real Slurm that local_slurm.sh starts. `make test-slurm` runs these."""

import os
import re
import shutil
import signal
import subprocess
import time

import pytest
from toy import ROOT

from snakemt.pipeline.slurm import job_prefix

OPTIONS = "--profile", ROOT / "profiles/slurm", "--slurm-status-command", "squeue"


def slurm(*command):
    return subprocess.run(command, capture_output=True, text=True, check=False).stdout


pytestmark = [
    pytest.mark.slurm,
    pytest.mark.skipif(
        not (shutil.which("sinfo") and "gpu:toy" in slurm("sinfo", "--format", "%G")),
        reason="there is no test Slurm; start one with tests/local_slurm.sh",
    ),
]


@pytest.fixture
def space(workspace):
    workspace.config["cluster"] = {"gpu_partition": "gpus", "gpu_type": "toy", "cores": 1}
    yield workspace
    slurm("scancel", *(job["JobId"] for job in jobs(workspace)))


def jobs(space, rule=""):
    found = (
        dict(re.findall(r"(\w+)=(\S*)", line))
        for line in slurm("scontrol", "-o", "show", "job").splitlines()
    )
    own = [job for job in found if job.get("JobName", "").startswith(job_prefix(space.results))]
    return sorted(
        (job for job in own if f"rule_{rule}" in job["Comment"]), key=lambda job: int(job["JobId"])
    )


def until(condition, seconds=180):
    deadline = time.monotonic() + seconds
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.3)
    return found


def training(space, after=0):
    """The running training job, once it has saved a checkpoint."""

    def running():
        return [job for job in jobs(space, "train_model")[after:] if job["JobState"] == "RUNNING"]

    def checkpoints():
        return set(space.results.runs().glob("*/*/checkpoints/step-*[1-9]*"))

    (job,), before = until(running), checkpoints()
    until(lambda: checkpoints() - before)
    return job["JobId"]


def started(space, **train):
    """Only training is left for the cluster."""
    space.train |= {"steps": None, "save_every": 100, "validate_every": 2000} | train
    space.snakemake("plan")
    return space.start("train", options=OPTIONS)


def finish(process):
    output = process.communicate(timeout=900)[0]
    assert process.returncode == 0, output
    return output


def assert_never_restarted(space):
    steps = [row["step"] for row in space.rows("train")]
    assert steps == sorted(set(steps))
    assert "resuming from step" in space.results.log("train_model", "main").read_text()


def test_it_runs_to_the_report_with_gpus_only_for_training_and_translation(space):
    space.config["translate"] = {"job_kilobytes": 1}
    finish(space.start(options=OPTIONS))
    assert space.results.report.exists() and len(jobs(space, "translate_test")) == 2
    for job in jobs(space):
        wants_gpu = bool(re.match("rule_(train_model|translate_test)", job["Comment"]))
        assert ("gpu:toy:1" in job.get("TresPerJob", "")) == wants_gpu
        assert job["Partition"] == ("gpus" if wants_gpu else "cpus")


def test_a_run_of_several_time_limits_finishes_by_itself(space):
    space.config["cluster"]["max_minutes"] = 1
    finish(started(space, minutes=2.1))
    ran = jobs(space, "train_model")
    assert len(ran) >= 3 and len({(job["TimeLimit"], job["TRES"]) for job in ran}) == 1
    assert "TIMEOUT" not in {job["JobState"] for job in ran}
    assert_never_restarted(space)


def test_a_job_that_is_killed_or_preempted_resumes(space):
    process = started(space, minutes=0.6)
    slurm("scancel", "--signal=KILL", "--full", training(space))
    training(space, after=1)
    slurm("srun", "--partition=urgent", "--nodes=2", "--gres=gpu:2", "true")
    finish(process)
    ran = jobs(space, "train_model")
    assert [job["JobState"] for job in ran[1:]] == ["PREEMPTED", "COMPLETED"]
    assert len({(job["TimeLimit"], job["TRES"]) for job in ran}) == 1
    assert_never_restarted(space)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL], ids=str)
def test_a_stopped_or_lost_controller_leaves_no_job_to_run_twice(space, number):
    process = started(space, minutes=0.4)
    training(space)
    os.killpg(process.pid, number)
    process.communicate(timeout=120)
    if number != signal.SIGKILL:
        until(lambda: jobs(space, "train_model")[0]["JobState"] != "RUNNING", 15)
    finish(space.start("train", options=OPTIONS))
    first, second = jobs(space, "train_model")
    assert first["JobState"] == "CANCELLED" and first["EndTime"] <= second["StartTime"]
    assert_never_restarted(space)


def test_a_mistake_in_the_data_is_not_retried(space):
    space.write("train.de", "eins\n")
    assert "has 1500 lines but" in space.snakemake("clean", options=OPTIONS, succeeds=False)
    assert len(jobs(space, "split_corpus")) == 1


def test_a_training_spans_two_nodes(space):
    finish(started(space, steps=100, gpus=0, processes=2, nodes=2))
    (job,) = jobs(space, "train_model")
    assert job["NumNodes"] == "2" and space.rows("valid")[-1]["step"] == 100
