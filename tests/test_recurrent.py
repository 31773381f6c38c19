import io

import numpy as np
import pytest
import sentencepiece
import torch
from safetensors.numpy import load_file
from test_model import TABLES, random_pairs
from toy import WORDS, toy_pairs, write_vectors

from snakemt import UserError
from snakemt.config.presets import Architecture
from snakemt.model import recurrence
from snakemt.model.recurrent import Recurrent
from snakemt.training.loss import forward_pass
from snakemt.vocab.vocabulary import START

SOURCES, TARGETS = zip(*toy_pairs(40), strict=True)


@pytest.fixture(
    params=[(1, "gru", False, "dot"), (2, "lstm", True, "general"), (2, "gru", True, "additive")],
    ids=str,
)
def model(request):
    layers, *kind = request.param
    torch.manual_seed(0)
    return Recurrent(Architecture(layers, layers, 16, 0, 1, *kind), TABLES)


def test_a_batchs_gradient_is_that_of_its_pairs_under_plain_autograd(model, monkeypatch):
    pairs = random_pairs(11, longest=9)
    fast = torch.autograd.grad(forward_pass(model, model.prepare(pairs))[0], model.parameters())
    monkeypatch.setattr(
        recurrence.Shared,
        "__init__",
        lambda own, matrix: vars(own).update(_matrix=matrix, _link=None),
    )
    total = sum(forward_pass(model, model.prepare(pairs[row : row + 1]))[0] for row in range(11))
    torch.testing.assert_close(
        fast, torch.autograd.grad(total, model.parameters()), atol=1e-4, rtol=1e-3
    )


@torch.no_grad()
def test_search_steps_equal_training_steps(model):
    pair = random_pairs(3, longest=9)[1:2]
    cache, steps = model.start_decoding(pair.source), []
    for token in START, *pair.target.tokens[:-1]:
        steps.append(model.next_states(torch.tensor([token]), cache))
        cache.select(torch.zeros(1, 1, dtype=torch.int64), None)
    torch.testing.assert_close(torch.cat(steps), model.states(model.prepare(pair))[: len(steps)])


def test_the_parameter_count_is_the_models(model):
    assert TABLES.parameters(model.shape) == sum(part.numel() for part in model.parameters())


@pytest.mark.parametrize("freeze", [True, False])
def test_vectors_are_loaded_projected_and_frozen(workspace, freeze):
    given, vocab = {}, {"type": "word", "freeze": freeze}
    for side, words, width in ("source", list(WORDS)[:8], 24), ("target", WORDS.values(), 36):
        given[side] = write_vectors(workspace.folder / side, words, width, header=side == "source")
        vocab[side] = {"vectors": str(workspace.folder / side)}
    workspace.config["vocab"] = vocab
    workspace.model |= {"preset": "rnn", "architecture": {"width": 32, "bidirectional": freeze}}
    workspace.train |= {"validate_every": 4, "precision": "bf16"}
    workspace.trained()
    job, stored = workspace.job(), load_file(workspace.results.final("main") / "model.safetensors")
    for side, name in ("source", "embedding"), ("target", "target_embedding"):
        rows = stored[name][[job.vocabularies.sides[side].ids[word] for word in given[side]]]
        assert np.array_equal(rows, list(given[side].values())) == freeze
    assert "cover 8 words" in job.run.plan_text.read_text()


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("one 1 2 3\ntwo 1 2\n", "line 2: expected a word and 3 numbers"),
        ("uno 1 2 3\n", "has none of the vocabulary's words"),
        ("one two three\n", "line 1: expected a word"),
    ],
)
def test_bad_vectors_are_named(workspace, text, words):
    workspace.config["vocab"] = {"type": "word", "vectors": workspace.write("bad.vec", text)}
    with pytest.raises(UserError, match=words):
        workspace.job()


def test_a_word_model_copies_the_word_that_it_attends_to(workspace):
    def named(pair, number):
        name = "K" + "".join("aeioubcdfg"[int(digit)] for digit in str(number))
        sides = (side.split() for side in pair)
        return [" ".join([*side[: number % 4], name, *side[number % 4 :]]) for side in sides]

    pairs = [named(pair, number) for number, pair in enumerate(toy_pairs(1580))]
    workspace.cleaned(pairs[80:])
    workspace.config["valid"]["dev"] = workspace.aligned("dev", pairs[:40])
    workspace.config["vocab"] = {"type": "word", "min_frequency": 3}
    workspace.model |= {"preset": "rnn", "architecture": {"width": 48}}
    workspace.train["steps"] = 250
    found = workspace.trained().translate(source for source, _ in pairs[40:80])
    assert sum(line == pair[1] for line, pair in zip(found, pairs[40:], strict=False)) >= 32


def test_each_side_has_its_own_kind_and_width(workspace):
    workspace.config["vocab"] = {
        "source": {"type": "character", "width": 12},
        "target": {"size": 400},
    }
    translator, sides = workspace.trained(), workspace.job().vocabularies
    assert (
        len(sides.source.encode(["seven"])[0]) == 7 and len(sides.target.encode(["sieben"])[0]) == 2
    )
    assert (
        load_file(workspace.results.final("main") / "model.safetensors")["embedding"].shape[1] == 12
    )
    assert len(translator.translate(SOURCES)) == 40


def test_a_supplied_sentencepiece_file_is_used_as_it_is(workspace):
    proto = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(SOURCES + TARGETS), model_writer=proto, vocab_size=40, minloglevel=2
    )
    workspace.config["vocab"] = {"file": workspace.write("own.model", proto.getvalue())}
    own = sentencepiece.SentencePieceProcessor(model_proto=proto.getvalue())
    assert workspace.job().vocabularies.source.encode(SOURCES) == own.encode(
        list(SOURCES), add_eos=True
    )
    workspace.trained()
    workspace.write("own.model", "no model")
    with pytest.raises(UserError, match="own.model"):
        workspace.job()
