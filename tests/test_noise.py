"""The cleaning rules, on real sentences with faults planted among them."""

import random
import re

import pytest
from toy import tatoeba

from snakemt.corpus.characters import sentence_keys
from snakemt.errors import UserError

FAULTS = [
    ("markup", "Click <a href='x'>here</a> for more.", "Klicke hier für mehr."),
    ("mojibake", "The door is green.", "Die TÃ¼r ist grÃ¼n."),
    ("long_word", "We saw " + "ab" * 60, "Wir sahen " + "ba" * 60),
    ("non_letters", "12:30 | 45.6 % | +7 a", "12:30 | 45,6 % | +7 b"),
    ("untranslated_copy", "This was never translated.", "This was never translated!"),
    ("repetition", "Buy it now, please, my friend.", "Kauf es, " * 6),
    ("wrong_script", "I am going home now.", "Я сейчас иду домой."),
    (
        "wrong_language",
        "I would like to go home with you.",
        "Je voudrais rentrer à la maison avec toi.",
    ),
    ("url_mismatch", "Look at https://a.example/x.", "Sieh dir https://a.example/y an."),
    ("number_mismatch", "I have 25 books at home.", "Ich habe ३७ Bücher zu Hause."),
    (
        "misaligned",
        "I think that Tom and Mary are my best friends.",
        "Warum hast du das Auto nicht?",
    ),
]
FINE = [
    ("I have 2,500 books at home.", "Ich habe २५०० Bücher zu Hause."),
    ("I have two books at home.", "12. Ich habe 2 Bücher zu Hause."),
    ("I will be at home at 7 pm.", "Ich werde um 19 Uhr zu Hause sein."),
    ("Look at www.a.example, Tom.", "Tom, sieh dir http://www.a.example an."),
    ("I think that a < b and c > d.", "Ich denke, dass a < b und c > d ist."),
    ("Tom!", "Tom!"),
]


@pytest.fixture
def space(workspace):
    del workspace.config["clean"]
    return workspace


def test_each_fault_is_put_down_to_its_rule(space):
    pairs = [fault[1:] for fault in FAULTS] + FINE + tatoeba()[:3000]
    _, rejected, _ = space.cleaned(pairs)
    planted = rejected[rejected.line <= len(FAULTS) + len(FINE)]
    assert list(planted.rule) == [fault[0] for fault in FAULTS]
    assert len(rejected) - len(planted) < 30


def test_every_rule_can_be_turned_off(space):
    names = "markup mojibake copies wrong_script wrong_language url_mismatch number_mismatch"
    off = {f"drop_{name}": False for name in [*names.split(), "misaligned"]}
    space.config["clean"] = off | {"max_word_length": 0, "min_letter_share": 0, "max_repeats": 0}
    assert space.cleaned([fault[1:] for fault in FAULTS] + tatoeba()[:400])[1].empty


def test_misaligned_pairs_go_and_are_called_out(space, caplog):
    pairs = list(tatoeba())
    bad = random.Random(0).sample(range(len(pairs)), 1200)
    for row, other in zip(bad, bad[1:] + bad[:1], strict=True):
        pairs[row] = pairs[row][0], tatoeba()[other][1]
    dropped = set(space.cleaned(pairs)[1].line - 1)
    assert len(dropped & set(bad)) > 0.9 * 1200 and len(dropped - set(bad)) < 0.03 * 4800
    assert "the rule misaligned drops" in caplog.text and "slip" not in caplog.text
    space.config["clean"] = {"strict": True}
    assert len(dropped) + 300 < len(space.cleaned()[1]) < len(dropped) + 1100


@pytest.mark.parametrize(("start", "stop"), [(1500, 1560), (2000, 3999), (50, 3999)])
def test_a_slip_is_reported_where_it_begins(space, caplog, start, stop):
    sources, targets = map(list, zip(*tatoeba()[:4000], strict=True))
    targets.insert(stop, targets.pop(start))
    kept, _, _ = space.cleaned(list(zip(sources, targets, strict=True)))
    ((first, last),) = re.findall(r"slip at about line (\d+) .* line (\d+), .* early", caplog.text)
    assert abs(int(first) - start) <= 3 and abs(int(last) - stop) <= 3
    assert kept.line.between(start + 4, stop - 4).sum() == 0


def test_files_that_are_off_from_their_first_line_are_an_error(space):
    sources, targets = zip(*tatoeba()[:3000], strict=True)
    with pytest.raises(UserError, match="left nothing.*slip at about line 1 .* 1 line too late"):
        space.cleaned(list(zip(sources[1:], targets, strict=False)))


def test_swapped_sides_are_an_error(space):
    with pytest.raises(UserError, match="corpora.toy: source and target are swapped"):
        space.cleaned([pair[::-1] for pair in tatoeba()[:50]])
    space.config["test"]["final"] = space.aligned("test", [pair[::-1] for pair in tatoeba()[:9]])
    with pytest.raises(UserError, match="test.final: source and target are swapped"):
        space.cleaned(tatoeba()[:50])


@pytest.mark.parametrize("code", ["gsw", "lb", "xyz"])
def test_an_unknown_or_confusable_language_loses_nothing(space, code):
    files = space.aligned("train", tatoeba()[:200])["files"]
    space.config |= {"target": code, "valid": None, "test": None}
    space.config["corpora"]["toy"] = {"files": {"en": files["en"], code: files["de"]}}
    assert space.cleaned()[1].empty


def test_a_task_that_looks_like_noise_throughout_is_kept(space, caplog):
    numerals = [(f"{n} {n + 1} {n + 2}", f"{n + 2} {n + 1} {n}") for n in range(1000, 1200)]
    assert space.cleaned(numerals)[1].empty and "non_letters is off" in caplog.text
    assert len(space.cleaned([(a, a.upper()) for a, _ in tatoeba()[:200]])[0]) == 200
    with pytest.raises(UserError, match="left nothing.*200 untranslated_copy"):
        space.cleaned([(a, a) for a, _ in tatoeba()[:200]])


def test_one_language_on_both_sides(space):
    files = space.aligned("train", [(a.replace(" the", ""), a) for a, _ in tatoeba()[:400]])[
        "files"
    ]
    space.config |= {"target": "en", "valid": None, "test": None}
    space.config["corpora"]["toy"] = {"files": {"source": files["en"], "target": files["de"]}}
    kept, rejected, _ = space.cleaned()
    assert rejected.empty and list(kept.columns) == ["line", "source", "target"]
    assert len(space.job().vocabularies.source) == 400


def test_a_few_undecodable_lines_are_rejected_in_place(space):
    files = space.aligned("train", tatoeba()[:250])["files"]
    lines = (space.folder / "train.de").read_bytes().split(b"\n")
    lines[6] += b"\xc3"
    space.write("train.de", b"\n".join(lines))
    space.config["corpora"]["toy"] = {"files": files}
    kept, rejected, _ = space.cleaned()
    assert (list(rejected.line), list(rejected.rule)) == ([7], ["broken_encoding"])
    assert kept.de.iloc[-1] == tatoeba()[249][1]


def test_keys_ignore_case_punctuation_and_spacing_in_any_script():
    same = ["Ёлка, ٤٢ 好！", "ёлка 42好", " ЁЛКА-４２ «好»"]
    assert len(set(sentence_keys(same))) == 1
    different = [*same[:1], "ёлка 43好", "елка 42好", "?", "!", "", "🙂", "🙁", "कि", "का"]
    assert len(set(sentence_keys(different))) == len(different)
