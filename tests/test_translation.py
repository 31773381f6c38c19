import json
import random
import shutil
import subprocess
import sys

import ctranslate2
import pytest
import sentencepiece
import torch
from safetensors.numpy import load_file
from toy import toy_pairs

from snakemt import Translator, UserError
from snakemt.decoding import engine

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


def test_one_line_out_per_line_in(translator):
    lines = ["", SOURCES[0], "  ", "one\u2028two\nthree\r", SOURCES[0], "🙂"]
    outputs = translator.translate(lines)
    assert [bool(output) for output in outputs[:5]] == [False, True, False, True, True]
    assert outputs[1] == outputs[4] and all(len(output.splitlines()) <= 1 for output in outputs)
    assert translator.translate([]) == []


@pytest.mark.parametrize("line", [" ".join(SOURCES * 25), "one two " * 2500, "x" * 5000])
def test_a_huge_line_is_cut_into_lengths_the_model_knows(translator, monkeypatch, line):
    longest, search = [], engine.beam_search

    def watched(model, sources, *rest):
        longest.append(sources.lengths.max())
        return search(model, sources, *rest)

    monkeypatch.setattr(engine, "beam_search", watched)
    (output,) = translator.translate([line], beam=12)
    assert max(longest) <= 16
    assert len(output.split()) >= len(line.split()) / 16


def test_splitting_loses_no_text(translator):
    generator = random.Random(0)
    parts = [*'. \n\t\r?()"«…。।好🙂A\u2028\x85\u00a0', "Hi", "Dr.", ". ", "e.g.", "1."]
    for _ in range(500):
        line = "".join(generator.choices(parts, k=14))
        pieces = translator._engine.segmenter.split(line)
        assert "".join("".join(pieces).split()) == "".join(line.split())


def test_running_out_of_memory_splits_the_batch(trained, translator, monkeypatch):
    expected, search = translator.translate(SOURCES), engine.beam_search

    def cramped(model, sources, *rest):
        if len(sources) > 7:
            raise torch.OutOfMemoryError
        return search(model, sources, *rest)

    monkeypatch.setattr(engine, "beam_search", cramped)
    assert Translator(trained, gpu=False).translate(SOURCES) == expected


def test_wrong_calls_say_what_to_do(translator):
    for arguments, words in [
        ({"lines": "text"}, "list of strings"),
        ({"lines": ["a", None]}, "Item 1"),
        ({"lines": [], "to": "fr"}, "en to de"),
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


def test_ctranslate2_runs_the_architecture(trained, translator, tmp_path):
    weights = load_file(trained / "model.safetensors")
    shape = json.loads((trained / "config.json").read_text())["architecture"]
    pieces = sentencepiece.SentencePieceProcessor(model_file=str(trained / "vocab.model"))
    rotary = {"num_heads": shape["heads"], "rotary_dim": 0, "rotary_interleave": False}
    encoder = ctranslate2.specs.TransformerEncoderSpec(shape["encoder_layers"], **rotary)
    decoder = ctranslate2.specs.TransformerDecoderSpec(shape["decoder_layers"], **rotary)

    def norm(spec, name):
        spec.gamma, spec.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]

    def linears(specs, name, *groups):
        for spec, parts in zip(specs, groups, strict=True):
            spec.weight = torch.cat([torch.tensor(weights[f"{name}.{p}.weight"]) for p in parts])

    for side, name in (encoder, "encoder"), (decoder, "decoder"):
        norm(side.layer_norm, f"{name}_norm")
        for index, layer in enumerate(side.layer):
            at = f"{name}.{index}"
            norm(layer.self_attention.layer_norm, f"{at}.own.norm")
            linears(layer.self_attention.linear, f"{at}.own", ["query", "key", "value"], ["output"])
            norm(layer.ffn.layer_norm, f"{at}.norm")
            linears([layer.ffn.linear_0, layer.ffn.linear_1], at, ["expand"], ["contract"])
            if side is decoder:
                norm(layer.attention.layer_norm, f"{at}.cross.norm")
                groups = ["query"], ["key", "value"], ["output"]
                linears(layer.attention.linear, f"{at}.cross", *groups)
    for tied in encoder.embeddings[0], decoder.embeddings, decoder.projection:
        tied.weight = weights["embedding"]
    spec = ctranslate2.specs.TransformerSpec(encoder, decoder)
    spec.register_source_vocabulary(pieces.id_to_piece(list(range(len(pieces)))))
    spec.register_target_vocabulary(pieces.id_to_piece(list(range(len(pieces)))))
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize()
    spec.save(str(tmp_path))

    stock = ctranslate2.Translator(str(tmp_path))
    found = stock.translate_batch(pieces.encode(SOURCES, out_type=str), beam_size=1)
    assert [pieces.decode(r.hypotheses[0]) for r in found] == translator.translate(SOURCES, beam=1)
