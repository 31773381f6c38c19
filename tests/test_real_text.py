"""What people paste, through a model and through its export."""

import json
import math
import random
import re
import subprocess
import sys

import pytest
from toy import toy_pairs

from snakemt import Translator
from snakemt.decoding.options import Options
from snakemt.export.converting import convert

SOURCES, TARGETS = map(list, zip(*toy_pairs(40), strict=True))
SPANS = [
    *("https://example.org/a_(b)?c=1&d=2#e", "www.example.com", "o'neil+x@example.co.uk"),
    *("%s", "%1$.2f", "%(name)s", "{name}", "{{ user.name }}", "${HOME}", "{0}", "&nbsp;"),
    *("<br/>", '<img src="a b.png">', "🙂", "👩🏽‍🔬", "🇳🇵", "≠", "東京", "Привет"),
    *("&amp;", "<color=#f00>", "<%= name %>", "%<name>s", "$t(key)", "[[name]]", "__name__"),
    *(":count", r"C:\Users\a.txt", "/usr/local/bin", "<code>git status</code>", "({n})"),
    *('"{title}"', "{min}-{max}", "{c, plural, one {# dog} other {# dogs}}"),
]


@pytest.fixture(scope="module", params=["final", "export"])
def folder(request, trained, tmp_path_factory):
    if request.param == "final":
        return trained
    convert(trained, exported := tmp_path_factory.mktemp("export"), "int8")
    return exported


@pytest.fixture(scope="module")
def translator(folder):
    return Translator(folder, gpu=False)


def command(*arguments, text=""):
    call = [sys.executable, "-m", "snakemt", *arguments]
    return subprocess.run(
        call, input=text, capture_output=True, encoding="utf-8", check=True
    ).stdout


def test_every_span_comes_through_exactly_once(translator):
    generator, lines, chosen = random.Random(0), [], []
    for source in SOURCES * 5:
        words, spans = source.split(), generator.sample(SPANS, generator.choice([1, 2, 3, 9]))
        for span in spans:
            words.insert(generator.randint(0, len(words)), span)
        lines.append(" ".join(words))
        chosen.append(spans)
    for line, spans in zip(translator.translate(lines), chosen, strict=True):
        assert all(line.count(span) == 1 for span in spans), (line, spans)
        assert not any("\ufdd0" <= character <= "\ufdef" for character in line)


def test_tags_and_unnumbered_placeholders_keep_their_order(translator):
    lines = [f"<a>{' %s <b>'.join(line.split(' ', 1))}</b> %d</a>" for line in SOURCES]
    for line in translator.translate(lines):
        places = [line.index(span) for span in ("<a>", "%s", "<b>", "</b>", "%d", "</a>")]
        assert places == sorted(places)


def test_a_line_with_nothing_to_translate_stays(translator):
    lines = [
        "https://example.org",
        "<p></p>",
        "🙂 🙂",
        "---",
        " {name} ",
        "3.14",
        "00:01 --> 00:04",
    ]
    assert translator.translate(lines) == lines


def test_markers_stay_in_front(translator):
    markers = ["1. ", "a) ", "3.2. ", "- ", "•", "  * ", "## ", "> ", "- [ ] ", "- <b>", r"{\an8}"]
    (plain,) = translator.translate(SOURCES[:1])
    found = translator.translate(marker + SOURCES[0] for marker in markers)
    assert found == [marker + plain for marker in markers]


def test_a_markdown_link_stays_a_link(translator):
    lines = [re.sub(r" (\w+)", r" [\1](https://example.org/a)", x, count=1) for x in SOURCES]
    found = translator.translate(line for line in lines if "[" in line)
    assert all(re.search(r"\[.*\]\(https://example.org/a\)", line) for line in found)


def test_a_model_trained_on_numbers_translates_them(workspace):
    words = ["null", "eins", "zwei", "drei", "vier", "fünf", "sechs", "sieben", "acht", "neun"]
    numbers = map(str, random.Random(0).sample(range(100_000), 1500))
    workspace.cleaned([(" ".join(n), " ".join(words[int(d)] for d in n)) for n in numbers])
    workspace.train["steps"] = 30
    assert workspace.trained().translate(["3 1 4 1 5"])[0].split()[0] in words


def test_a_paragraph_is_its_sentences(translator):
    assert translator.translate([" ".join(SOURCES[:5])]) == [
        " ".join(translator.translate(SOURCES[:5]))
    ]


def test_capitals_are_translated_as_the_usual_form(translator):
    usual = translator.translate(SOURCES)
    assert translator.translate(line.upper() for line in SOURCES) == [
        line.upper() for line in usual
    ]


def test_a_line_with_no_full_stop_gets_none(translator):
    found = translator.translate(line[:-1] for line in SOURCES)
    assert not any(line.endswith(".") for line in found)
    assert sum(line + "." == target for line, target in zip(found, TARGETS, strict=True)) >= 30


def test_n_best_are_ranked_and_their_scores_are_those_of_scoring(translator):
    for source, found in zip(
        SOURCES, translator.hypotheses(SOURCES[:5], n_best=3, length_penalty=0), strict=False
    ):
        texts, scores = [h.text for h in found], [h.score for h in found]
        assert len(set(texts)) == 3 and scores == sorted(scores, reverse=True)
        (scored,) = translator.score([source], texts[:1])
        assert scores[0] == pytest.approx(scored.log_probability, abs=0.1)
        assert found[0].confidence == pytest.approx(math.exp(scores[0] / scored.tokens))


def test_a_true_pair_scores_above_a_false_one(translator):
    true, false = (translator.score(SOURCES, side) for side in (TARGETS, TARGETS[::-1]))
    assert min(s.log_probability for s in true) > max(s.log_probability for s in false)


def test_sampling_varies_and_a_seed_repeats_it(translator):
    first, again, other = (
        translator.translate(SOURCES, sample=1.5, seed=seed) for seed in (1, 1, 2)
    )
    assert first == again != other


def test_a_loop_is_searched_again_without_repeats(workspace):
    workspace.train |= {"steps": 4, "initialisation": "random"}
    engine = workspace.trained()._engine

    def repeats(stop_loops):
        found = engine.translate(SOURCES, Options(beam=1), stop_loops)
        assert any(best.looped for (best,) in found) == stop_loops
        return sum(bool(re.search(r"(.{1,20})\1{6}", best.text)) for (best,) in found)

    assert repeats(stop_loops=False) > 10 and not repeats(stop_loops=True)


def test_the_command_line_gives_what_python_gives(folder, translator, tmp_path):
    lines = [SOURCES[0], "", f"  <b>{SOURCES[1].upper()}</b>\t%s"]
    rows = command("translate", folder, "--jsonl", "--n-best=2", text="\n".join(lines)).splitlines()
    for row, found in zip(
        map(json.loads, rows), translator.hypotheses(lines, n_best=2), strict=True
    ):
        assert [each["translation"] for each in row["n_best"]] == [h.text for h in found]
        assert row["confidence"] == pytest.approx(found[0].confidence, abs=0.01)
    for name, side in ("a", SOURCES), ("b", TARGETS):
        (tmp_path / name).write_text("\n".join(side), "utf-8")
    rows = command("score", folder, tmp_path / "a", tmp_path / "b").splitlines()
    expected = [score.log_probability for score in translator.score(SOURCES, TARGETS)]
    assert [float(row.split("\t")[0]) for row in rows] == pytest.approx(expected, abs=0.02)


def test_a_file_split_over_jobs_keeps_its_order(workspace):
    lines = [f"{line} {{{number}}}" * bool(number % 7) for number, line in enumerate(SOURCES * 6)]
    files = {"book": {"en": workspace.write("book.en", "\n".join(lines))}}
    workspace.config["translate"] = {"files": files, "job_kilobytes": 3, "beam": 1}
    workspace.train["steps"] = 150
    expected = workspace.trained().translate(lines, beam=1)
    workspace.report()
    assert len(list(workspace.results.decoded("main", "book", "en-de").iterdir())) == 3
    assert (
        workspace.results.translation("main", "book", "en-de").read_text("utf-8").splitlines()
        == expected
    )
