import re
from pathlib import Path

import pytest
import yaml
from toy import ROOT

from snakemt.config.check import check_config
from snakemt.config.model_keys import ArchitectureOverrides
from snakemt.config.presets import PRESETS
from snakemt.config.unknown_keys import all_keys
from snakemt.config.values import Span
from snakemt.errors import UserError
from snakemt.pipeline.sources import find_config


def mistakes(config, files=()):
    with pytest.raises(UserError) as raised:
        check_config(config, files)
    return dict(line.strip().split(": ", 1) for line in str(raised.value).splitlines()[1:])


def test_two_languages_and_a_corpus_are_enough(workspace):
    config = check_config({key: workspace.config[key] for key in ("source", "target", "corpora")})
    assert config.model("main").corpora == {"toy": None}
    assert config.model("main").train.budget is None


def test_all_mistakes_come_at_once(workspace):
    workspace.train |= {"train_steps": 5, "epochs": 2, "label_smoothing": 7, "bach_tokens": 1}
    workspace.model |= {"preset": "smal", "corpora": ["toy", "absent"]}
    workspace.config["test"]["final"]["files"]["de"] = "nowhere.de"
    workspace.config |= {"mini-batch": 64, "translate": {"beam": 0}}
    found = mistakes(workspace.config)
    assert len(found) == 9
    assert "train.steps" in found["models.main.train.train_steps"]
    assert "Did you mean batch_tokens?" in found["models.main.train.bach_tokens"]
    assert "epochs and steps contradict" in found["models.main.train"]
    assert "less than 1" in found["models.main.train.label_smoothing"]
    assert "Did you mean small?" in found["models.main.preset"]
    assert "no corpus absent" in found["models.main.corpora"]
    assert "nowhere.de does not exist" in found["test.final.files.de"]
    assert "batch_sentences" in found["mini-batch"]
    assert "greater than 0" in found["translate.beam"]


@pytest.mark.parametrize(
    ("change", "key", "words"),
    [
        (
            {"target": "en"},
            "corpora.toy.files",
            "source and target (the two languages are the same)",
        ),
        ({"target": "fr"}, "corpora.toy.files", "needs an entry for fr"),
        ({"source": None}, "source", "missing"),
        ({"corpora": ["a.tsv"]}, "corpora", "expected keys"),
        ({"corpora": {"a": "a.tsv"}}, "corpora.a", "{file: pairs.tsv}"),
        ({"corpora": {"../a": {}}}, "corpora.../a", "file name"),
        ({"corpora": {"a": {}}}, "corpora.a", "either file"),
        ({"accum_count": 4}, "accum_count", "accumulation is automatic"),
        ({"shuffle_buffer_size": 4}, "shuffle_buffer_size", "always shuffled"),
        ({"epochs": 4}, "epochs", "train.epochs"),
        ({"clean": {"max_words": {"fr": 3}}}, "clean.max_words.fr", "en and de"),
        ({"clean": {"max_words": {"en": -3}}}, "clean.max_words.en", "greater than 0"),
        ({"train": {"steps": True}}, "train.steps", "a number"),
        ({"train": {"save_every": "soon"}}, "train.save_every", "'10 minutes'"),
        ({"train": {"metric": "comet"}}, "models.main.train.metric", "chrf"),
        (
            {"models": {"a": {"architecture": {"width": 100, "heads": 4}}}},
            "models.a.architecture.heads",
            "multiple",
        ),
    ],
)
def test_a_mistake_names_its_key(workspace, change, key, words):
    assert words in mistakes(workspace.config | change)[key]


def test_several_models_must_name_their_corpora(workspace):
    workspace.config["corpora"]["other"] = workspace.config["valid"]["dev"]
    workspace.config["models"]["second"] = {"corpora": {"toy": 1, "other": None}}
    assert set(mistakes(workspace.config)) == {"models.main.corpora", "models.second.corpora"}


def test_yaml_quirks(workspace):
    files = workspace.config["corpora"]["toy"]["files"]
    text = f"""
        source: en
        target: no
        corpora: {{2016: {{files: {{en: {files["en"]}, no: {files["de"]}}}}}}}
        clean:
        models:
          main:
            train: {{learning_rate: 3e-4, steps: "7", validate_every: 0.5 epochs, save_every: 9}}
    """
    config = check_config(yaml.safe_load(text))
    train = config.model("main").train
    assert (config.target, list(config.corpora["2016"].files)) == ("no", ["en", "no"])
    assert (train.learning_rate, train.steps) == (3e-4, 7)
    assert (train.validate_every, train.save_every) == (Span(0.5, "epochs"), Span(9, "steps"))


def test_what_yaml_would_misread_is_a_mistake(workspace):
    file = Path(workspace.write("c.yaml", "vocab:\n  size: 400\n  size: 500\nseed: 1:30"))
    found = mistakes(workspace.config, [file])
    assert "lines 2 and 3" in found["vocab.size"] and "ambiguous" in found["seed"]


def test_a_models_budget_replaces_the_shared_one(workspace):
    config = check_config(workspace.config | {"train": {"minutes": 5, "patience": 2}})
    train = config.model("main").train
    assert (train.budget, train.patience) == (Span(20, "steps"), 2)


@pytest.mark.parametrize("fields", [{"width": 50}, {"width": 1026}, {"heads": 5}, {"heads": 100}])
def test_partial_architectures_fit_every_preset(fields):
    for preset in (preset for preset in PRESETS.values() if not preset.cell):
        shape = ArchitectureOverrides(**fields).applied_to(preset)
        assert shape.width % (2 * shape.heads) == 0
        assert fields.items() <= vars(shape).items()


def test_the_example_is_found_from_anywhere_and_takes_overrides(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for overrides in {"models": {"main": {"train": {"steps": "5"}}}}, {"train": {"steps": "5"}}:
        config = find_config(overrides, [], overrides, ROOT)
        assert Path(config.corpora["tatoeba"].file[0]).is_file()
        assert config.model("main").train.budget == Span(5, "steps")


def test_the_readme_lists_exactly_the_keys():
    text = (ROOT / "config" / "README.md").read_text(encoding="utf-8")
    documented = set(re.findall(r"^\| `([a-z_.<>]+)` \|", text, re.MULTILINE))
    shared = [
        (r"^(valid|test)\.<name>\.(?!systems)", "corpora.<name>."),
        (r"^(models\.<name>\.)?vocab\.((source|target)\.)?", "vocab."),
        (r"^corpora\.<name>\.clean\.", "clean."),
        (r"^models\.<name>\.(train|architecture)\.", r"\1."),
    ]
    keys = set(all_keys())
    for pattern, listed_as in shared:
        keys = {re.sub(pattern, listed_as, key) for key in keys}
    assert documented == keys
