import numpy as np
import pytest
from toy import tatoeba, toy_pairs

from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.corpus.formats import lines
from snakemt.corpus.keys import SeenKeys
from snakemt.errors import UserError


def test_each_rejected_pair_keeps_its_line_and_rule(workspace):
    good = toy_pairs(20)
    bad = [
        ("a", " "),
        ("a " * 13, "b c d e f g h i j k l m n"),
        ("Yes", "Nein, " * 9),
        (good[0][0] + " ", good[0][1]),
    ]
    workspace.config["clean"] = {"max_words": 30}
    workspace.config["corpora"]["toy"]["clean"] = {"max_words": {"en": 12}}
    kept, rejected, _ = workspace.cleaned(
        [*good, *bad, ("n o p q r s t u v w x y", "b c d e f g h i j k l m n")]
    )
    assert list(kept.columns) == ["line", "en", "de"]
    assert list(kept.line) == [*range(1, 21), 25]
    assert list(rejected.line) == [21, 22, 23, 24]
    assert list(rejected.rule) == ["empty", "too_long", "length_ratio", "duplicate"]
    assert rejected.en[2] == "Yes"


def test_a_terse_script_loses_nothing(workspace):
    pairs = [
        (f"{source} {source}", "".join(chr(0x4E00 + ord(c)) for c in source[::2]))
        for source, _ in toy_pairs(50)
    ]
    assert workspace.cleaned(pairs)[1].empty


def test_chunks_do_not_change_the_result(workspace, monkeypatch):
    pairs = tatoeba()[:1500] * 2
    del workspace.config["clean"]
    del workspace.config["valid"]
    whole = workspace.cleaned(pairs)
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 40_000)
    chunked = workspace.cleaned(pairs, chunk_bytes=1)
    assert len(workspace.results.chunks("toy", "en-de").names()) > 4
    assert whole[0].equals(chunked[0]) and whole[1].equals(chunked[1]) and whole[2] == chunked[2]


def test_held_out_sets_are_split_by_source_and_survive_appending(workspace):
    del workspace.config["valid"], workspace.config["test"]
    pairs = [(a, b + end) for a, b in toy_pairs(900) for end in ("", " ja")]
    found = []
    for part in pairs[:1200], pairs:
        kept, _, stats = workspace.cleaned(part)
        valid, test = (
            set(
                EvaluationSet.load(
                    workspace.results.evaluation_set(kind, "held-out-toy", "en-de")
                ).sources
            )
            for kind in ("valid", "test")
        )
        assert not valid & test and not (valid | test) & set(kept.en)
        assert stats["held_out"] == 2 * len(valid | test)
        found.append((valid, test))
    assert set() < found[0][0] < found[1][0] and set() < found[0][1] < found[1][1]


def test_given_sets_are_never_filtered(workspace):
    pairs = [("a", "b"), ("", ""), ("a", "b"), ("x " * 999 + "x", "y")]
    workspace.config["test"]["final"] = workspace.aligned("test", pairs)
    workspace.clean()
    stored = EvaluationSet.load(workspace.results.evaluation_set("test", "final", "en-de"))
    assert list(zip(stored.sources, stored.references[0], strict=True)) == pairs


def test_an_emptied_corpus_names_the_rule(workspace):
    workspace.config["clean"] = {"max_characters": 3}
    with pytest.raises(UserError, match=r"corpora.toy: cleaning left nothing.*1,500 too_long"):
        workspace.clean()


def test_seen_keys_agree_with_a_set():
    generator, seen, plain = np.random.default_rng(0), SeenKeys(), set()
    for size in generator.integers(0, 60, 50):
        keys = generator.integers(0, 900, size).astype(np.uint64)
        assert list(seen.add(keys)) == [key in plain or bool(plain.add(key)) for key in keys]
