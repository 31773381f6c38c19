import os
import sys

import pytest
import sacrebleu
from toy import tatoeba

from snakemt import UserError
from snakemt.scoring.metrics import Scorer, bleu_tokeniser
from snakemt.scoring.stored import read_scores


def test_scores_are_sacrebleus():
    outputs = ["Der Hund läuft über die Wiese.", "Eine Katze schläft."]
    references = [
        ["Der Hund rennt über die Wiese.", "Die Katze schläft tief."],
        ["Ein Hund läuft über die Wiese.", "Eine Katze ruht."],
    ]
    scorer = Scorer(references)
    scores = scorer.score(outputs)
    assert scores["bleu"] == sacrebleu.corpus_bleu(outputs, references).score
    assert scores["chrf"] == sacrebleu.corpus_chrf(outputs, references).score
    assert scorer.signatures()["signature"].startswith("nrefs:2|case:mixed|eff:no|tok:13a")


@pytest.mark.parametrize(
    ("text", "tokeniser"),
    [
        ("Das ist ein Haus.", "13a"),
        ("यो घर हो।", "13a"),
        ("这是一所房子。", "zh"),
        ("これは家です。", "ja-mecab"),
        ("이것은 집입니다.", "ko-mecab"),
        ("这是 2022 年的 iPhone 手机。", "zh"),
        ("これ は 家 で す 。", "13a"),
        ("นี่คือบ้าน ของฉัน", "char"),
    ],
)
def test_unspaced_scripts_get_a_tokeniser_that_suits_them(text, tokeniser):
    assert bleu_tokeniser([text]) == tokeniser


def compare(workspace, pairs, **systems):
    """The rows of scores.tsv by system, and the kinds of finding."""
    files = {
        name: workspace.write(f"{name}.de", "\n".join(lines) + "\n")
        for name, lines in systems.items()
    }
    workspace.config |= {"corpora": {}, "valid": {}, "models": {}}
    workspace.config["test"] = {"news": workspace.aligned("news", pairs) | {"systems": files}}
    findings = workspace.report()
    return {row["model"]: row for row in read_scores(workspace.results)}, findings


def spoiled(lines, every):
    return [line.replace("e", "ä", 2) if at % every == 0 else line for at, line in enumerate(lines)]


def test_systems_are_compared_with_intervals_and_paired_tests(workspace):
    pairs = tatoeba()[:400]
    references = [target for _, target in pairs]
    good, poor = spoiled(references, 3), spoiled(references, 1)
    twin = spoiled(good[:2], 1) + good[2:]
    workspace.config["score"] = {"metrics": ["chrf++", "ter"]}
    rows, findings = compare(workspace, pairs, good=good, twin=twin, poor=poor)
    assert not findings and float(rows["poor"]["bleu_p"]) < 0.01 < 0.05 < float(
        rows["twin"]["bleu_p"]
    )
    for name, metric in {
        "bleu": sacrebleu.BLEU(),
        "chrf++": sacrebleu.CHRF(word_order=2),
        "ter": sacrebleu.TER(),
    }.items():
        assert rows["good"][name] == f"{metric.corpus_score(good, [references]).score:.2f}"
    theirs = sacrebleu.BLEU().corpus_score(good, [references], n_bootstrap=1000)
    width = float(rows["good"]["bleu_high"]) - float(rows["good"]["bleu_low"])
    assert width / 2 == pytest.approx(theirs._ci, rel=0.15)


@pytest.mark.parametrize(
    ("kind", "change"),
    [
        ("too_short", lambda _, line: " ".join(line.split()[:3])),
        ("too_long", lambda _, line: f"{line} Das ist alles."),
        ("copying", lambda source, _: source),
        ("no_better_than_copying", lambda source, _: source),
        ("wrong_language", lambda *_: "Je ne sais pas pourquoi elle est partie si tôt."),
        ("letter_case", lambda _, line: line.lower()),
        ("loops", lambda _, line: line.split()[0] + " und so" * 3),
    ],
)
def test_a_faulty_output_gets_its_finding(workspace, kind, change):
    pairs = tatoeba()[:300]
    assert kind in compare(workspace, pairs, vendor=[change(*pair) for pair in pairs])[1]


def test_an_output_that_slips_by_a_line_gets_its_finding(workspace):
    pairs = tatoeba()[:6000:20]
    outputs = [target for _, target in pairs]
    outputs.append(outputs.pop(150))
    assert compare(workspace, pairs, vendor=outputs)[1] == {"slipped_lines"}


def test_a_faulty_test_set_gets_its_finding(workspace):
    pairs, tokenise = tatoeba()[:50], sacrebleu.BLEU().tokenizer
    outputs = spoiled([target for _, target in pairs], 2)
    findings = compare(workspace, [(a, tokenise(b)) for a, b in pairs], vendor=outputs)[1]
    assert findings == {"tokenised_references", "small_test_set"}


def test_a_system_of_another_length_is_refused(workspace):
    with pytest.raises(UserError, match="vendor.de.* 2 .* 50"):
        compare(workspace, tatoeba()[:50], vendor=["a", "b"])


def test_comet_comes_from_its_own_program(workspace):
    program = workspace.write(
        "comet",
        f"#!{sys.executable}\nimport json, sys\n"
        "given = dict(zip(sys.argv, sys.argv[1:]))\n"
        "rows = [{'COMET': len(line) / 100} for line in open(given['-t'])]\n"
        "json.dump({given['-t']: rows}, open(given['--to_json'], 'w'))\n",
    )
    os.chmod(program, 0o755)
    workspace.config["score"] = {"metrics": ["comet"], "comet_program": program}
    assert compare(workspace, tatoeba()[:2], vendor=["ab", "abcd"])[0]["vendor"]["comet"] == "4.00"


@pytest.mark.parametrize(
    ("kind", "pairs", "steps"),
    [("undertraining", 1500, 10), pytest.param("overfitting", 120, 300, marks=pytest.mark.slow)],
)
def test_poor_training_gets_its_finding(workspace, kind, pairs, steps):
    workspace.config["valid"]["dev"] = workspace.aligned("dev", tatoeba()[-40:])
    workspace.cleaned(tatoeba()[:pairs])
    workspace.model["architecture"]["dropout"] = 0
    workspace.train |= {"steps": steps, "validate_every": 100}
    workspace.trained()
    assert workspace.report() & {"undertraining", "overfitting"} == {kind}


@pytest.mark.slow
def test_a_healthy_model_gets_a_finding_only_on_another_domain(workspace):
    workspace.train["steps"] = 500
    workspace.trained()
    assert workspace.report() <= {"small_test_set"}
    workspace.config["test"]["far"] = workspace.aligned("far", tatoeba()[:40])
    assert "far_domain" in workspace.report()
