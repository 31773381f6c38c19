import numpy as np
import pytest
from toy import toy_pairs

from snakemt import Translator, UserError
from snakemt.corpus.sifting import _true_pairs
from snakemt.making import generating
from snakemt.scoring.metrics import closest_to
from snakemt.scoring.stored import read_scores
from snakemt.training.stage import plan_model

PAIRS = toy_pairs(5400)
HELD, NEW = PAIRS[:80], PAIRS[1580:]


def back_translating(workspace, trained, lines):
    """The model translates en>de, so English text serves de>en."""
    text = workspace.write("mono.en", "\n".join(lines))
    workspace.config["corpora"]["back"] = {"text": {"en": text}, "translated_by": str(trained)}
    workspace.model |= {"corpora": ["toy", "back"], "directions": ["de>en"]}


def test_back_translated_text_is_clean_tagged_and_only_a_source(workspace, trained):
    lines = [source for source, _ in NEW + HELD + NEW[:5]] + ["", "<p>one two</p>"]
    back_translating(workspace, trained, lines)
    kept, _, stats = workspace.make("back")
    assert {rule: n for rule, n in stats["dropped"].items() if n} == {
        "duplicate": 5,
        "empty": 1,
        "markup": 1,
    }
    assert (kept.de == kept.en.map(dict(PAIRS))).mean() > 0.8
    workspace.model["directions"] = ["de>en", "en>de"]
    job = workspace.job()
    plan_model(job, measure=False)
    (back,) = (mixed for mixed in job.mix.parts if mixed.part.corpus == "back")
    assert str(back.part.direction) == "de>en" and back.pairs == len(NEW)
    assert job.vocabularies.source.pieces[back.tags[-1]] == "<synthetic>"


def test_a_finished_chunk_is_not_made_again_until_its_settings_change(
    workspace, trained, monkeypatch
):
    back_translating(workspace, trained, [source for source, _ in NEW[:100]])
    workspace.config["corpora"]["back"]["chunk_lines"] = 40
    first, made, make = workspace.make("back")[0], [], generating._make
    monkeypatch.setattr(generating, "_make", lambda *given: made.append(1) or make(*given))
    assert workspace.make("back")[0].equals(first) and not made
    workspace.config["corpora"]["back"]["sample"] = 2
    assert not workspace.make("back")[0].equals(first) and len(made) == 3


def test_distillation_takes_the_hypothesis_nearest_the_reference(workspace, trained):
    sources = [source for source, _ in NEW[:100]]
    found = Translator(trained, gpu=False).hypotheses(sources, n_best=4)
    workspace.cleaned([(source, each[1].text) for source, each in zip(sources, found, strict=True)])
    workspace.config["corpora"]["taught"] = {"corpus": "toy", "translated_by": str(trained)}
    taught, given = workspace.make("taught")[0], workspace.outcome("toy")[0]
    assert len(taught) > 90 and (taught.de == given.de).mean() > 0.8
    assert closest_to("", ["first", "second"]) == "first"


@pytest.mark.parametrize(("keep", "kept_lines"), [(0.5, 200), (None, 300)])
def test_filtering_keeps_a_share_or_finds_the_threshold(workspace, trained, keep, kept_lines):
    workspace.cleaned(NEW[:300] + [(NEW[at][0], NEW[at + 100][1]) for at in range(300, 400)])
    workspace.config["corpora"]["sifted"] = {
        "corpus": "toy",
        "filtered_by": str(trained),
        "keep": keep,
    }
    kept, rejected, stats = workspace.make("sifted")
    assert (
        len(kept) == pytest.approx(kept_lines, abs=0 if keep else 8)
        and (kept.line > 300).sum() <= 2
    )
    assert stats["dropped"]["model_score"] == len(rejected) == 400 - len(kept)


@pytest.mark.parametrize(
    ("good", "bad", "share"), [(-2, 0, 0.3), (-2, -0.5, 0.3), (-2, 0, 0.7), (-2, 0, 0), (0, 0, 0)]
)
def test_the_threshold_allows_for_learned_mismatches_and_a_useless_judge(good, bad, share):
    normal, count = np.random.default_rng(0).normal, round(5000 * share)
    costs = np.sort([*normal(good, 0.3, 5000 - count), *normal(bad, 0.2, count)])
    assert _true_pairs(costs, normal(0, 0.2, 2000)) == pytest.approx(5000 - count, abs=50)


def test_made_corpora_join_only_the_models_that_name_them(workspace, trained):
    workspace.config["corpora"]["taught"] = {"corpus": "toy", "translated_by": str(trained)}
    assert workspace.clean().corpora("main") == ["toy"]


def test_a_cycle_is_shown(workspace):
    workspace.config["corpora"]["taught"] = {"corpus": "toy", "translated_by": "main"}
    workspace.model["corpora"] = ["taught"]
    with pytest.raises(UserError, match="models.main -> corpora.taught -> models.main"):
        workspace.clean()


def test_an_ensemble_teaches_and_is_scored(workspace):
    workspace.train["steps"] = 120
    workspace.config["models"] |= {
        "twin": workspace.model | {"seed": 2},
        "both": {"ensemble": ["main", "twin"]},
    }
    members = [workspace.trained(model) for model in ("main", "twin")]
    both = Translator([workspace.results.final(model) for model in ("main", "twin")], gpu=False)
    *each, together = (
        sum(s.log_probability for s in t.score(*zip(*HELD, strict=True))) for t in (*members, both)
    )
    assert together > sum(each) / 2
    workspace.config["corpora"]["taught"] = {"corpus": "toy", "translated_by": ["main", "twin"]}
    assert workspace.make("taught")[2]["read"] == 1500
    workspace.report()
    assert [row["model"] for row in read_scores(workspace.results)] == ["main", "twin", "both"]
    workspace.config["models"]["twin"]["vocab"] = {"size": 350}
    with pytest.raises(UserError, match="do not share a vocabulary"):
        workspace.clean()
