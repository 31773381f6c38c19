import shutil

import pytest
import torch
from safetensors.torch import load_file
from toy import toy_pairs

from snakemt import Translator, UserError
from snakemt.model.description import Description
from snakemt.scoring.stored import read_scores
from snakemt.training.stage import plan_model, train_model
from snakemt.training.starting import first_network
from snakemt.vocab.vocabulary import Vocabularies

GREEK = str.maketrans("abcdefghijklmnopqrstuvwxyzü", "αβψδεφγηιξκλμνοπςρστθωάχυζύ")
NEW = toy_pairs(2400)[1600:]


def child_of(workspace, parent, pairs=NEW, languages=("en", "de"), **keys):
    workspace.config["corpora"]["new"] = workspace.aligned("new", pairs, languages)
    workspace.model["corpora"] = ["toy"]
    child = {"from": str(parent), "corpora": ["new"], "train": dict(workspace.train)} | keys
    workspace.config["models"]["child"] = child
    return child


def test_a_child_starts_from_its_parent_and_is_validated_on_its_own_text(workspace, trained):
    del child_of(workspace, trained)["train"]["steps"], workspace.config["models"]["main"]
    job = workspace.job("child")
    assert job.train.epochs == 5
    train_model(job)
    assert list(job.valid) == ["held-out-new"] and workspace.rows("train", "child")[0]["loss"] < 0.5
    workspace.report()
    scored = {(row["model"], row["test"]) for row in read_scores(workspace.results)}
    assert {("child", "final"), ("child.parent", "final")} <= scored
    assert "beside its parent, <bdi>child.parent" in workspace.results.report.read_text("utf-8")
    old, new = (Description.load(folder) for folder in (trained, workspace.results.final("child")))
    assert (old.architecture, old.vocab_digest) == (new.architecture, new.vocab_digest)


@pytest.mark.parametrize(
    ("keys", "share"), [({}, 2 / 3), ({"replay": 0.2}, 0.2), ({"replay": 0}, 0)]
)
def test_the_parents_corpora_are_replayed(workspace, keys, share):
    child_of(workspace, "main", valid=["dev"], **keys)
    workspace.trained()
    job = workspace.job("child")
    plan_model(job, measure=False)
    replayed = [mixed.share for mixed in job.mix.parts if mixed.part.corpus == "toy"]
    assert sum(replayed) == pytest.approx(share) and list(job.valid) == ["dev"]


def test_a_new_script_grows_the_vocabulary_and_keeps_every_old_id(workspace, trained):
    pairs = [(en, de.translate(GREEK)) for en, de in NEW]
    child = child_of(workspace, trained, pairs, ("en", "el"), directions=["en>el"])
    child["train"]["steps"] = 150
    job = workspace.job("child")
    old, new = Vocabularies.load(trained).source, job.vocabularies.source
    assert new.pieces[: len(old)] == old.pieces and new.encode([NEW[0][0]]) == old.encode(
        [NEW[0][0]]
    )
    word = "sieben".translate(GREEK)
    rows = first_network(job, job.parent.description.architecture)[0].embedding
    parents = load_file(trained / "model.safetensors")["embedding"]
    torch.testing.assert_close(rows[: len(old)], parents)
    torch.testing.assert_close(
        rows[new.ids[f"▁{word}"]], parents[old.encode([word])[0][:-1]].mean(0)
    )
    train_model(job)
    assert "before and 1." in job.run.plan_text.read_text()
    found = Translator(workspace.results.final("child"), gpu=False).translate(
        en for en, _ in pairs[:20]
    )
    assert sum(a == b for a, (_, b) in zip(found, pairs, strict=False)) >= 15
    child["vocab"] = {"extend": False}
    assert len(workspace.job("child").vocabularies.source) == len(old)


def test_growth_can_be_forced(workspace, trained):
    pairs = [(en, de.replace("zwei", "zwo")) for en, de in NEW]
    child = child_of(workspace, trained, pairs)
    assert "▁zwo" not in workspace.job("child").vocabularies.source.ids
    child["vocab"] = {"extend": True}
    assert "▁zwo" in workspace.job("child").vocabularies.source.ids


def test_a_vocabulary_can_cover_a_later_models_corpus(workspace):
    child_of(workspace, "main", [(en, de.replace("zwei", "zwo")) for en, de in NEW])
    assert "▁zwo" not in workspace.job().vocabularies.source.ids
    workspace.config["vocab"]["corpora"] = ["new"]
    assert "▁zwo" in workspace.job().vocabularies.source.ids


@pytest.mark.parametrize(
    "keys", [{"architecture": {"width": 64}}, {"preset": "base"}, {"vocab": {"size": 900}}]
)
@pytest.mark.parametrize("from_folder", [True, False])
def test_contradicting_the_parent_is_refused_before_any_job(workspace, trained, keys, from_folder):
    child_of(workspace, trained if from_folder else "main", **keys)
    with pytest.raises(UserError, match="models.child.*contradicts its parent"):
        workspace.clean()
    assert not workspace.results.kept("toy").exists()


def test_weights_of_another_vocabulary_of_the_same_size_cannot_load(workspace, trained, tmp_path):
    workspace.cleaned([(en, de.replace("zwei", "zwai")) for en, de in toy_pairs(1580)[80:]])
    workspace.trained()
    folder = shutil.copytree(trained, tmp_path / "mixed")
    (folder / "model.safetensors").write_bytes(workspace.weights())
    child_of(workspace, folder)
    for use in workspace.clean, lambda: Translator(folder):
        with pytest.raises(UserError, match="belong to another vocabulary"):
            use()
