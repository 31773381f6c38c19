import pytest
from toy import Workspace, in_french, toy_pairs

from snakemt import UserError
from snakemt.config.jobs import VocabLearning
from snakemt.training.stage import plan_model
from snakemt.vocab.sampling import draw_sample

TRIPLES = [(en, de, in_french(en)) for en, de in toy_pairs(1580)]
LANGUAGES = "en", "de", "fr"


def three_way(workspace, directions):
    workspace.config |= {
        "corpora": {"toy": workspace.aligned("train", TRIPLES[80:], LANGUAGES)},
        "valid": {"dev": workspace.aligned("dev", TRIPLES[:40], LANGUAGES)},
        "test": {"final": workspace.aligned("test", TRIPLES[40:80], LANGUAGES)},
    }
    workspace.model["directions"] = directions
    return workspace


@pytest.fixture(scope="module")
def space(tmp_path_factory):
    workspace = three_way(Workspace(tmp_path_factory.mktemp("three")), ["en>de", "de>en", "en>fr"])
    workspace.train["steps"] = 700
    workspace.translator = workspace.trained()
    return workspace


@pytest.mark.parametrize(("read", "written"), [(0, 1), (1, 0), (0, 2)])
def test_it_answers_in_the_language_that_is_asked_for(space, read, written):
    found = space.translator.translate([row[read] for row in TRIPLES[:40]], to=LANGUAGES[written])
    assert sum(line == row[written] for line, row in zip(found, TRIPLES, strict=False)) >= 30


def test_a_pair_of_languages_is_stored_once_and_validated_per_direction(space):
    assert sorted(path.name for path in space.results.root.glob("shards/*/toy/*")) == [
        "en-de",
        "en-fr",
    ]
    assert set(space.rows("valid")[-1]["sets"]) == {"dev.en-de", "dev.de-en", "dev.en-fr"}


@pytest.mark.parametrize("to", [None, "es"])
def test_a_missing_or_unknown_language_lists_the_known(space, to):
    with pytest.raises(UserError, match="one of de, en, fr"):
        space.translator.translate(["one two."], to=to)


def test_text_cannot_forge_a_tag(space):
    vocabulary = space.job().vocabularies.source
    (tag,) = vocabulary.tag("<2fr>")
    assert tag not in vocabulary.encode(["<2fr> one <2fr>"])[0]
    found = space.translator.translate([f"<2fr> {row[0]}" for row in TRIPLES[:20]], to="de")
    assert not {"deux", "trois", "sept"} & set(" ".join(found).split())


def test_a_test_sentence_stays_out_in_both_directions(workspace):
    three_way(workspace, ["en>de", "de>en"])
    known = [(TRIPLES[80][0], "Ganz anders."), ("Quite different.", TRIPLES[81][1])]
    workspace.config["test"] = {"final": workspace.aligned("test", known)}
    job = workspace.job()
    plan_model(job, measure=False)
    assert [mixed.left_out["in_test_set"] for mixed in job.mix.parts] == [2, 2]


def test_weights_apply_per_direction(workspace):
    job = three_way(workspace, {"en>de": 1, "de>en": 1, "en>fr": 6}).job()
    plan_model(job, measure=False)
    assert [mixed.share for mixed in job.mix.parts] == pytest.approx([1 / 8, 1 / 8, 6 / 8])


def test_a_direction_with_no_text_is_named(workspace):
    workspace.model["directions"] = ["en>de", "en>fr"]
    with pytest.raises(UserError, match="none of its corpora .toy. has en>fr"):
        workspace.clean()


def test_a_small_language_gets_its_share_of_the_vocabulary(workspace):
    small = [(en, fr) for en, _, fr in TRIPLES[100:140]]
    workspace.config["corpora"]["small"] = workspace.aligned("small", small, ("en", "fr"))
    workspace.model["directions"] = ["en>de", "en>fr"]
    workspace.job()
    settings = VocabLearning.load(next(workspace.results.settings("vocab").parent.iterdir()))
    sample = draw_sample(workspace.results, settings, "joint", balanced=True).languages
    assert len(sample["fr"]) > len(sample["de"]) / 5
