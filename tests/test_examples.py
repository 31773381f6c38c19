"""Every config of config/examples/, at toy size, under real Snakemake."""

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
def example(workspace):
    (workspace.folder / "data").mkdir()
    workspace.aligned("data/general", GENERAL)
    workspace.aligned("data/small", [(en, in_french(en)) for en, _ in OTHER], ("en", "fr"))
    workspace.aligned("data/monolingual", OTHER)
    crawl = GENERAL + [(en, de) for (en, _), (_, de) in zip(OTHER[:400], OTHER[400:], strict=False)]
    client = [(en, de.replace("zwei", "zwo")) for en, de in OTHER]
    for name, pairs in ("crawl", crawl), ("client", client):
        workspace.write(f"data/{name}.tsv", "".join(f"{en}\t{de}\n" for en, de in pairs))
    write_vectors(workspace.folder / "data/en.vec", WORDS, 20)
    write_vectors(workspace.folder / "data/de.vec", WORDS.values(), 28)

    def load(name, steps=300):
        config = yaml.safe_load((ROOT / "config/examples" / f"{name}.yaml").read_text())
        for model in config["models"].values():
            model["train"] = model.get("train", {}) | workspace.train
            model["train"] |= {"steps": steps, "epochs": None, "validate_every": steps}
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


def test_fine_tuning(example):
    workspace = example("fine-tuning")
    plans = workspace.snakemake("plan")
    assert "general (replayed)" in plans and "on held-out-client" in plans
    workspace.snakemake()
    scores = [bleu(workspace, model=model, test="held-out-client") for model in ("base", "tuned")]
    assert scores[0] != scores[1] and bleu(workspace, model="tuned", test="held-out-general") > 60
    assert "beside its parent" in workspace.results.report.read_text()


def test_multilingual(example):
    workspace = example("multilingual", steps=900)
    assert "--to " in workspace.snakemake()
    scores = {(r["source"], r["target"]): float(r["bleu"]) for r in read_scores(workspace.results)}
    assert len(scores) == 4 and min(scores.values()) > 70


def test_recurrent(example):
    workspace = example("recurrent")
    assert "vectors (28 wide, frozen) cover 10 words" in workspace.snakemake()
    assert bleu(workspace) > 80
    output = workspace.snakemake("export", succeeds=False)
    assert "models.gru: cannot be exported" in output and not rules_in(output)


def test_back_translation(example):
    workspace = example("back-translation", steps=600)
    workspace.config["corpora"]["back"]["chunk_lines"] = 250
    process = workspace.start()
    assert any("made chunk" in line for line in process.stdout)
    os.killpg(process.pid, signal.SIGKILL)
    process.wait()
    output = workspace.snakemake()
    assert len(re.findall("made chunk", output)) == 3 and "baseline: step" not in output
    assert bleu(workspace, model="improved") > 85
    assert "model baseline translates corpus back" in workspace.results.report.read_text()


def test_distillation(example):
    workspace = example("distillation", steps=500)
    assert "a difference of" in workspace.snakemake("export")
    assert read_json(workspace.results.stats("taught"))["kept"] > 2000
    sources, targets = zip(*OTHER[:20], strict=True)
    found = Translator(workspace.results.export("student")).translate(sources)
    assert sum(map(str.__eq__, found, targets)) >= 16
    workspace.config["models"]["student"]["train"]["steps"] += 1
    output = workspace.snakemake("export", "--dry-run")
    assert "train_model" in output and "teacher" not in output and "make_chunk" not in output


def test_noisy_crawl(example):
    workspace = example("noisy-crawl", steps=600)
    workspace.snakemake()
    kept, rejected, _ = workspace.outcome("sifted")
    assert (kept.line > len(GENERAL)).sum() < 20 and (rejected.line <= len(GENERAL)).sum() < 70
    assert set(rejected.rule) == {"model_score"}
