"""Every config of config/examples/, at toy size.

Real Snakemake runs two whole, and plans the others, whose jobs run in this process to save time.
"""

import os
import re
import signal

import pytest
import yaml
from toy import ROOT, SHAPE, WORDS, in_french, rules_in, toy_pairs, write_vectors

from snakemt import Translator
from snakemt.files import read_json
from snakemt.scoring.stored import read_scores

PAIRS = toy_pairs(2400)
GENERAL, OTHER = PAIRS[:1500], PAIRS[1500:]


@pytest.fixture
def example(workspace, monkeypatch):
    monkeypatch.chdir(workspace.folder)
    (workspace.folder / "data").mkdir()
    workspace.aligned("data/general", GENERAL)
    workspace.aligned("data/small", [(en, in_french(en)) for en, _ in OTHER], ("en", "fr"))
    workspace.aligned("data/monolingual", OTHER)
    crawl = GENERAL + [(en, de) for (en, _), (_, de) in zip(OTHER[:400], OTHER[400:], strict=False)]
    client = [(en.replace("two", "twee"), de.replace("zwei", "zwo")) for en, de in OTHER]
    for name, pairs in ("crawl", crawl), ("client", client):
        workspace.write(f"data/{name}.tsv", "".join(f"{en}\t{de}\n" for en, de in pairs))
    write_vectors(workspace.folder / "data/en.vec", WORDS, 20)
    write_vectors(workspace.folder / "data/de.vec", WORDS.values(), 28)

    def load(file, others=20, **steps):
        config = yaml.safe_load((ROOT / "config/examples" / f"{file}.yaml").read_text())
        for name, model in config["models"].items():
            model["train"] = model.get("train", {}) | workspace.train
            model["train"] |= {"steps": steps.get(name, others), "epochs": None}
            model["train"]["validate_every"] = 999
            if "from" not in model:
                model["architecture"] = model.get("architecture", SHAPE) | {"width": 48}
        workspace.config = config | {"clean": workspace.config["clean"]}
        return workspace

    return load


def bleu(workspace, **wanted):
    (row,) = (row for row in read_scores(workspace.results) if wanted.items() <= row.items())
    return float(row["bleu"])


def test_each_example_has_a_test():
    for path in (ROOT / "config/examples").iterdir():
        assert f"test_{path.stem.replace('-', '_')}" in globals()


def run(workspace, *steps):
    """Each step is a model to train or a corpus to make."""
    assert {"train_model", "write_report"} <= rules_in(workspace.snakemake("--dry-run"))
    for name in steps:
        (workspace.trained if name in workspace.config["models"] else workspace.make)(name)
    workspace.report()


def test_fine_tuning(example, caplog):
    run(workspace := example("fine-tuning", base=250), "base", "tuned")
    assert "general (replayed)" in caplog.text and "on held-out-client" in caplog.text
    assert bleu(workspace, model="tuned", test="held-out-general") > 40
    assert "beside its parent" in workspace.results.report.read_text()


def test_multilingual(example):
    run(workspace := example("multilingual"), "all")
    scored = {row["source"] + ">" + row["target"] for row in read_scores(workspace.results)}
    assert scored == {"en>de", "de>en", "en>fr", "fr>en"}


def test_recurrent(example, caplog):
    run(workspace := example("recurrent", gru=100), "gru")
    assert "vectors (28 wide, frozen) cover 10 words" in caplog.text and bleu(workspace) > 10
    output = workspace.snakemake("export", succeeds=False)
    assert "models.gru: cannot be exported" in output and not rules_in(output)


def test_back_translation(example):
    workspace = example("back-translation", baseline=150)
    workspace.config["corpora"]["back"]["chunk_lines"] = 300
    process = workspace.start()
    assert any("made chunk" in line for line in process.stdout)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    output = workspace.snakemake()
    assert len(re.findall("made chunk", output)) == 2 and "baseline: step" not in output
    assert read_json(workspace.results.summary("improved"))["epochs"]["back"] > 0
    assert "model baseline translates corpus back" in workspace.results.report.read_text()


def test_distillation(example):
    workspace = example("distillation", teacher=150)
    assert "a difference of" in workspace.snakemake("export")
    assert read_json(workspace.results.stats("taught"))["kept"] > 2000
    assert Translator(workspace.results.export("student")).translate(["one two."])[0]
    workspace.config["models"]["student"]["train"]["steps"] += 1
    output = workspace.snakemake("export", "--dry-run")
    assert "train_model" in output and "teacher" not in output and "make_chunk" not in output


def test_noisy_crawl(example):
    run(workspace := example("noisy-crawl", judge=600), "judge", "sifted", "main")
    kept, rejected, _ = workspace.outcome("sifted")
    assert (kept.line > len(GENERAL)).sum() < 20 and (rejected.line <= len(GENERAL)).sum() < 70
    assert set(rejected.rule) == {"model_score"}


@pytest.mark.slow
def test_fine_tuning_adapts_and_keeps_what_the_parent_knew(example):
    (workspace := example("fine-tuning", base=300, tuned=300)).snakemake()
    scores = [bleu(workspace, model=model, test="held-out-client") for model in ("base", "tuned")]
    assert scores[1] > scores[0] + 5
    assert bleu(workspace, model="tuned", test="held-out-general") > 60


@pytest.mark.slow
def test_every_direction_is_learned(example):
    workspace = example("multilingual", all=900)
    assert "--to " in workspace.snakemake()
    scores = [float(row["bleu"]) for row in read_scores(workspace.results)]
    assert len(scores) == 4 and min(scores) > 70


@pytest.mark.slow
def test_the_recurrent_model_learns(example):
    (workspace := example("recurrent", gru=300)).snakemake()
    assert bleu(workspace) > 80


@pytest.mark.slow
def test_the_improved_model_learns(example):
    (workspace := example("back-translation", others=600)).snakemake()
    assert bleu(workspace, model="improved") > 85


@pytest.mark.slow
def test_the_exported_student_learns(example):
    (workspace := example("distillation", others=500)).snakemake("export")
    sources, targets = zip(*OTHER[:20], strict=True)
    found = Translator(workspace.results.export("student")).translate(sources)
    assert sum(map(str.__eq__, found, targets)) >= 16
