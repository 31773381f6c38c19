import math

import numpy as np
import pytest
import torch
import torch.nn.functional as F

from snakemt.config.presets import Architecture, Table, Tables
from snakemt.model.dropout import dropout
from snakemt.model.transformer import Transformer
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.training import loss
from snakemt.training.optimiser import Optimiser
from snakemt.vocab.vocabulary import START

SHAPE, VOCAB = Architecture(2, 2, 24, 40, 3), 50
TABLES = Tables(Table(VOCAB))


@pytest.fixture
def model():
    torch.manual_seed(0)
    return Transformer(SHAPE, TABLES)


def random_pairs(count, longest=40):
    generator = np.random.default_rng(count)
    lengths = generator.integers(1, longest, (2, count))
    return Pairs(*(Sentences(generator.integers(2, VOCAB, side.sum()), side) for side in lengths))


def plain_logits(model, source, target):
    """One pair through textbook code: no packing, no cache, no custom gradients."""

    def heads(x):
        return x.unflatten(1, (SHAPE.heads, -1)).transpose(0, 1)

    def rotated(x):
        half = x.shape[-1] // 2
        angles = torch.arange(x.shape[1])[:, None] / 10_000 ** (torch.arange(half) / half)
        turned = torch.complex(x[..., :half], x[..., half:]) * torch.exp(1j * angles)
        return torch.cat([turned.real, turned.imag], -1)

    def attend(block, x, memory=None, causal=False):
        x = block.norm(x)
        seen = x if memory is None else memory
        query, key, value = heads(block.query(x)), heads(block.key(seen)), heads(block.value(seen))
        if memory is None:
            query, key = rotated(query), rotated(key)
        mixed = F.scaled_dot_product_attention(query, key, value, is_causal=causal)
        return block.output(mixed.transpose(0, 1).flatten(1))

    def stack(layers, tokens, memory=None):
        x = model.embedding[tokens] * math.sqrt(SHAPE.width)
        for layer in layers:
            x = x + attend(layer.own, x, causal=memory is not None)
            if memory is not None:
                x = x + attend(layer.cross, x, memory)
            x = x + layer.contract(layer.expand(layer.norm(x)).relu())
        return x

    memory = model.encoder_norm(stack(model.encoder, source.tolist()))
    states = stack(model.decoder, [START, *target[:-1].tolist()], memory)
    return model.decoder_norm(states) @ model.embedding.T


@pytest.mark.parametrize(("count", "fused"), [(1, False), (5, True), (23, False)])
def test_the_fast_loss_and_gradients_equal_the_plain_ones(model, monkeypatch, count, fused):
    model.fused = fused
    monkeypatch.setitem(loss.CHUNK_LOGITS, "cpu", 64 * VOCAB)
    pairs = random_pairs(count)
    totals = loss.forward_pass(model, model.prepare(pairs), smoothing=0.1)
    fast = torch.autograd.grad(totals[0] / 3, model.parameters())

    singles = [pairs[row : row + 1] for row in range(count)]
    logits = torch.cat([plain_logits(model, p.source.tokens, p.target.tokens) for p in singles])
    labels = torch.from_numpy(pairs.target.tokens)
    smoothed = F.cross_entropy(logits, labels, reduction="sum", label_smoothing=0.1)
    torch.testing.assert_close(totals[0], F.cross_entropy(logits, labels, reduction="sum"))
    assert totals[1] == (logits.argmax(1) == labels).sum()
    plain = torch.autograd.grad(smoothed / 3, model.parameters())
    torch.testing.assert_close(fast, plain, atol=1e-4, rtol=1e-3)


def test_bf16_is_close_to_fp32(model):
    pairs = random_pairs(20)
    exact = loss.forward_pass(model, model.prepare(pairs))
    rough = loss.forward_pass(model.bfloat16(), model.prepare(pairs))
    torch.testing.assert_close(rough, exact, rtol=0.005, atol=2)


@torch.no_grad()
def test_cached_steps_equal_the_whole_sentence(model):
    sources, target = random_pairs(3).source, np.arange(5, 14)
    cache, steps = model.start_decoding(sources), []
    for token in START, *target[:-1]:
        steps.append(model.next_states(torch.full([3], token), cache) @ model.embedding.T)
        cache.select(torch.zeros(3, 1, dtype=torch.int64), None)
    for row, cached in enumerate(torch.stack(steps, 1)):
        torch.testing.assert_close(
            cached, plain_logits(model, sources[row : row + 1].tokens, target)
        )


def test_the_parameter_count_is_the_models(model):
    assert SHAPE.parameters(VOCAB) == sum(parameter.numel() for parameter in model.parameters())


def test_dropout_drops_its_share_and_keeps_the_mean():
    torch.manual_seed(0)
    dropped = dropout(torch.ones(999, 301), 0.3)
    assert (dropped == 0).float().mean() == pytest.approx(0.3, abs=0.005)
    assert dropped.mean() == pytest.approx(1, abs=0.01)
    both = (dropped == 0) & (dropout(torch.ones(999, 301), 0.3) == 0)
    assert both.float().mean() == pytest.approx(0.3**2, abs=0.005)
    torch.manual_seed(0)
    assert torch.equal(dropout(torch.ones(999, 301), 0.3), dropped)


def test_adamw_equals_torchs(model):
    twin = Transformer(SHAPE, TABLES)
    twin.load_state_dict(model.state_dict())
    ours = Optimiser(model, torch.float32, "adamw", 0.1, 0.5)
    groups = [
        {"params": [p for p in twin.parameters() if p.dim() == dims], "weight_decay": decay}
        for dims, decay in ((1, 0), (2, 0.1))
    ]
    theirs = torch.optim.AdamW(groups, lr=0.01, betas=(0.9, 0.98), eps=1e-9)
    for _ in range(4):
        for mine, other in zip(model.parameters(), twin.parameters(), strict=True):
            mine.grad = torch.randn_like(mine)
            other.grad = mine.grad.clone()
        ours.accumulate()
        ours.step(0.01, ours.gradient_norm())
        ours.observe(True)
        torch.nn.utils.clip_grad_norm_(twin.parameters(), 0.5)
        theirs.step()
    torch.testing.assert_close(model.state_dict(), twin.state_dict())


@pytest.mark.parametrize("clip_norm", [0, 0.5])
def test_a_step_that_the_device_skips_changes_nothing(clip_norm):
    states = []
    for on_device, factors in (False, [1, 1]), (True, [math.inf, 1, math.nan, 1]):
        torch.manual_seed(0)
        model = Transformer(SHAPE, TABLES)
        optimiser = Optimiser(model, torch.float32, "muon", 0.1, clip_norm)
        optimiser.decides_on_device, gradient = on_device, torch.randn_like(optimiser.gradient)
        for factor in factors:
            optimiser.gradient.copy_(gradient * factor)
            optimiser.step(0.01, optimiser.gradient_norm())
            optimiser.observe(factor == 1)
        states.append(optimiser.state_dict() | {"weights": optimiser.master})
        del states[-1]["loss_scale"]
    torch.testing.assert_close(*states)


def test_muon_updates_are_nearly_orthogonal(model):
    optimiser = Optimiser(model, torch.float32, "muon", 0, 0)
    matrices = model.encoder[0].expand.weight, model.encoder[0].contract.weight
    before = [matrix.detach().clone() for matrix in matrices]
    for parameter in model.parameters():
        parameter.grad = torch.randn_like(parameter)
    optimiser.accumulate()
    optimiser.step(1 / (0.2 * math.sqrt(SHAPE.feed_forward)), optimiser.gradient_norm())
    for old, new in zip(before, matrices, strict=True):
        values = torch.linalg.svdvals(old - new)
        assert values.min() > 0.55 and values.max() < 1.45
