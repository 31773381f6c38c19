"""The real pipeline, under real Snakemake."""

import os
import re
import signal
import subprocess
import sys
import threading
import time

import pytest
from toy import ROOT, Workspace, rules_in, toy_pairs

from snakemt.pipeline.control import end_promptly
from snakemt.scoring.stored import read_scores
from snakemt.training.runs import runs_in
from snakemt.training.stage import train_model

FROM_TRANSLATION = {"translate_test", "join_translation", "score_translations", "write_report"}
FROM_PLAN = FROM_TRANSLATION | {"plan_model", "train_model"}
FROM_VOCAB = FROM_PLAN | {"learn_vocab", "shard_corpus"}


@pytest.fixture(scope="module")
def done(tmp_path_factory):
    workspace = Workspace(tmp_path_factory.mktemp("it's a $project"))
    workspace.train |= {"steps": 600, "validate_every": 200}
    workspace.output = workspace.snakemake()
    return workspace


class TestAFinishedPipeline:
    """Each test leaves the shared results up to date with the config."""

    def test_it_learned_the_task(self, done):
        (row,) = read_scores(done.results)
        assert float(row["bleu"]) > 97 and "tok:13a" in row["signature"]
        output = (done.results.root / "translations/main/final.en-de.txt").read_text("utf-8")
        assert output.count("\n") == 40
        page = done.results.report.read_text("utf-8")
        assert row["bleu"] in page and "<svg" in page and "1,500" in page
        assert not re.search(r"""(src|href)=["']?http""", page)
        assert f"BLEU {row['bleu']}" in done.output and " translate " in done.output

    def test_touching_inputs_or_editing_comments_does_nothing(self, done):
        done.comment = "# a new comment\n"
        for file in done.folder.glob("*.en"):
            file.touch()
        assert "Nothing to be done" in done.snakemake()

    def test_each_change_reruns_its_stage_onward(self, done):
        for section, change, expected in [
            ("translate", {"beam": 2}, FROM_TRANSLATION),
            ("train", {"label_smoothing": 0}, FROM_PLAN),
            ("shard", {"max_tokens": 99}, FROM_PLAN | {"shard_corpus"}),
            ("vocab", {"size": 350}, FROM_VOCAB),
            (
                "clean",
                {"max_words": 6},
                FROM_VOCAB | {"profile_corpus", "clean_chunk", "gather_corpus"},
            ),
        ]:
            with pytest.MonkeyPatch.context() as patch:
                patch.setitem(done.config, section, change)
                assert rules_in(done.snakemake("--dry-run")) == expected
        assert "Nothing to be done" in done.snakemake()

    def test_each_stage_can_be_forced_alone(self, done):
        for target, expected in [
            ("vocab", {"learn_vocab"}),
            ("shard", {"shard_corpus"}),
            ("translate", {"translate_test", "join_translation"}),
            ("score", {"score_translations"}),
            ("report", {"write_report"}),
        ]:
            assert rules_in(done.snakemake(target, "--dry-run", "--forcerun", target)) == expected

    def test_a_later_test_set_is_scored_on_the_existing_model(self, done):
        markup = "<script>alert(1)</script>"
        late = [*toy_pairs(83)[78:], (markup, markup)]
        done.config["test"]["late"] = done.aligned("late", late)
        assert not rules_in(done.snakemake()) & {"plan_model", "train_model"}
        row = read_scores(done.results)[1]
        assert (row["test"], row["lines_trained_on"]) == ("late", "3") and row["bleu_unseen"]
        page = done.results.report.read_text("utf-8")
        assert "trained on 3 of the 6" in page and "alert(1)" in page and markup not in page

    def test_a_change_made_along_with_a_new_test_set_is_not_missed(self, done, monkeypatch):
        monkeypatch.setitem(done.config["test"], "more", done.aligned("more", toy_pairs(9)))
        monkeypatch.setitem(done.config, "train", {"label_smoothing": 0})
        assert "train_model" in rules_in(done.snakemake("--dry-run"))

    @pytest.mark.slow
    def test_only_forcing_train_retrains(self, done):
        output = done.snakemake("train", "--forcerun", "clean")
        assert {"split_corpus", "clean_chunk", "learn_vocab"} <= rules_in(output)
        assert "already trained" in output
        output = done.snakemake("--forcerun", "train")
        assert "training was forced" in output and "step 600" in output
        assert len(runs_in(done.results.runs("main"))) == 2


def test_after_any_kill_the_same_command_gives_the_same_bytes(workspace, tmp_path_factory):
    twin = Workspace(tmp_path_factory.mktemp("twin"))
    for space in workspace, twin:
        space.train |= {"steps": 500, "save_every": 20, "validate_every": 100, "report_every": 10}
    train_model(twin.job())
    for step, send, number in [
        (30, os.kill, signal.SIGTERM),
        (120, os.killpg, signal.SIGKILL),
        (210, os.kill, signal.SIGKILL),
    ]:
        process = workspace.start("train")
        for line in process.stdout:
            if (found := re.match(r"main: step (\d+)", line)) and int(found[1]) >= step:
                break
        send(process.pid, number)
        rest = process.communicate(timeout=60)[0]
        assert process.returncode and ("Saved at step" in rest) == (send is os.kill)
    assert "resuming from step" in workspace.snakemake("train")
    assert workspace.weights() == twin.weights()


def test_mistakes_and_failures_show_in_the_terminal(workspace):
    workspace.config["vocab"] = {"sise": 400}
    output = workspace.snakemake(succeeds=False)
    assert "vocab.sise: unknown key. Did you mean size?" in output and "Traceback" not in output
    assert not workspace.results.root.exists()
    del workspace.config["vocab"]
    workspace.write("train.de", "eins\n")
    output = workspace.snakemake("clean", succeeds=False)
    assert "has 1500 lines but" in output[-900:] and "Traceback" not in output


def test_a_changed_file_is_noticed_whatever_its_time(workspace):
    workspace.config |= {"valid": None, "test": None}
    workspace.snakemake("clean")
    workspace.aligned("train", toy_pairs(700))
    for file in workspace.folder.glob("train.*"):
        os.utime(file, (time.time() - 10**6,) * 2)
    assert "split_corpus" in rules_in(workspace.snakemake("clean", "--dry-run"))


def test_every_job_rule_declares_what_it_needs():
    text = "\n".join(path.read_text() for path in (ROOT / "workflow/rules").glob("*.smk"))
    rules = re.findall(r"^(?:rule|checkpoint) \w+_\w+:\n(?: .*\n)+", text, re.MULTILINE)
    assert len(rules) == len(list((ROOT / "workflow/scripts").glob("*.py")))
    for rule in rules:
        assert all(word in rule for word in ("threads:", "mem_mb=", "runtime=", "gpu=", "log:"))


@pytest.mark.parametrize(
    "script", sorted((ROOT / "workflow/scripts").glob("*.py")), ids=lambda path: path.stem
)
def test_scripts_run_by_hand(script):
    done = subprocess.run([sys.executable, script, "--help"], capture_output=True, check=True)
    assert b"--results" in done.stdout


def test_the_help_of_run_names_the_stages():
    command = [sys.executable, "-m", "snakemt", "run", "train", "--help"]
    shown = subprocess.run(command, capture_output=True, check=True, text=True).stdout
    assert "clean, vocab, shard" in shown and len(shown.splitlines()) < 25


def test_no_timer_outlives_a_run():
    (timer := threading.Timer(60, print)).start()
    end_promptly()
    assert timer.finished.is_set()


@pytest.mark.parametrize(
    ("module", "unwanted"),
    [
        ("pipeline.control, snakemt.pipeline.sources, snakemt.training.stage", "torch snakemake"),
        ("training.finishing, snakemt.decoding.translator", "pandas pyarrow ctranslate2 snakemake"),
    ],
)
def test_imports_stay_light(module, unwanted):
    code = f"import sys, snakemt.{module}; print(*sys.modules)"
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True)
    assert not set(done.stdout.split()) & set(unwanted.split())
