import random
import shutil
import subprocess
import sys

import pytest
import torch
from toy import toy_pairs

from snakemt import Translator, UserError
from snakemt.decoding import torch_searcher

SOURCES, TARGETS = map(list, zip(*toy_pairs(40), strict=True))


@pytest.fixture(scope="module")
def translator(trained):
    return Translator(trained, gpu=False)


@pytest.mark.parametrize("beam", [1, 4])
def test_batched_equals_one_by_one(translator, beam):
    lines = [*SOURCES, "ten", "a word it never saw", "one one one one"]
    together = translator.translate(lines, beam=beam)
    assert together == [translator.translate([line], beam=beam)[0] for line in lines]
    assert sum(map(str.__eq__, together, TARGETS)) >= 36


def test_white_space_stays_where_it_is(translator):
    one, two = translator.translate(SOURCES[:2])
    lines = [
        "",
        "  ",
        "\u00a0",
        f"  {SOURCES[0]}\t",
        f"{SOURCES[0]}\t{SOURCES[1]}\n\n{SOURCES[0]}\r",
    ]
    assert translator.translate(lines) == [*lines[:3], f"  {one}\t", f"{one}\t{two}\n\n{one}\r"]
    assert translator.translate([]) == []


@pytest.mark.parametrize("line", [" ".join(SOURCES * 25), "one two " * 2500, "x" * 5000])
def test_a_huge_line_is_cut_into_lengths_the_model_knows(translator, monkeypatch, line):
    longest, search = [], torch_searcher.beam_search

    def watched(model, sources, *rest):
        longest.append(sources.lengths.max())
        return search(model, sources, *rest)

    monkeypatch.setattr(torch_searcher, "beam_search", watched)
    (output,) = translator.translate([line], beam=12)
    assert max(longest) <= 16
    assert len(output.split()) >= len(line.split()) / 16


def test_splitting_loses_no_text(translator):
    generator = random.Random(0)
    parts = [*'. \n\t\r?()"«…。।好🙂A\u2028\x85\u00a0', "Hi", "Dr.", ". ", "e.g.", "1."]
    for _ in range(500):
        line = "".join(generator.choices(parts, k=14))
        pieces = translator._engine.splitter(translator.directions[0]).segmenter.split(line)
        assert "".join("".join(pieces).split()) == "".join(line.split())


def test_running_out_of_memory_splits_the_batch(trained, translator, monkeypatch):
    expected, search = translator.translate(SOURCES), torch_searcher.beam_search

    def cramped(model, sources, *rest):
        if len(sources) > 7:
            raise torch.OutOfMemoryError
        return search(model, sources, *rest)

    monkeypatch.setattr(torch_searcher, "beam_search", cramped)
    assert Translator(trained, gpu=False).translate(SOURCES) == expected


def test_wrong_calls_say_what_to_do(translator):
    for arguments, words in [
        ({"lines": "text"}, "list of strings"),
        ({"lines": ["a", None]}, "Item 1"),
        ({"lines": [], "to": "fr"}, "translates en>de"),
        ({"lines": [], "beam": 0}, "from 1 to 64"),
    ]:
        with pytest.raises(UserError, match=words):
            translator.translate(**arguments)


@pytest.mark.parametrize(
    ("name", "change", "words"),
    [
        ("config.json", lambda b: b.replace(b'"format_version": 1', b'"format_version": 9'), "Upg"),
        ("config.json", lambda b: b[:20], "config.json: cannot be used"),
        ("model.safetensors", lambda b: b[:-5], "model.safetensors: cannot be used"),
        ("vocab.model", lambda b: b.replace(b"sieben", b"SIEBEN"), "not the vocabulary"),
    ],
)
def test_a_damaged_folder_is_named(trained, tmp_path, name, change, words):
    folder = shutil.copytree(trained, tmp_path / "moved")
    (folder / name).write_bytes(change((folder / name).read_bytes()))
    with pytest.raises(UserError, match=words):
        Translator(folder)


def test_the_command_answers_each_line_as_it_comes(trained, translator):
    command = [sys.executable, "-m", "snakemt", "translate", trained, "--to", "de"]
    pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    with subprocess.Popen(command, bufsize=0, **pipes) as process:
        for line in SOURCES[0], "", SOURCES[1]:
            process.stdin.write(f"{line}\r\n".encode())
            assert process.stdout.readline().decode() == translator.translate([line])[0] + "\n"
        errors = process.communicate(b"\xff\n")[1].decode()
    assert process.returncode == 1
    assert errors == "Error: standard input, line 4: not valid utf-8. Save it as UTF-8.\n"
