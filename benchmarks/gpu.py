"""Training speed against a plain torch.nn.Transformer loop, on made-up text."""

import argparse
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy as np
import torch
from synthetic import synthetic_job
from torch import Tensor, nn

from snakemt.config.presets import PRESETS, Architecture
from snakemt.model.device import choose_device, describe, peak_memory_mb, working_dtype
from snakemt.shards.sentences import Pairs, Sentences
from snakemt.shards.stream import Stream
from snakemt.training.feed import Feed
from snakemt.training.job import TrainingJob
from snakemt.training.learner import Learner
from snakemt.training.planning import settle_plan
from snakemt.training.recipe import Recipe

WORDS, USUAL_LENGTH, DROPOUT, WARM_UP = 32_000, 26, 0.1, 3
Update = Callable[[int], int]  # from the step to its real target tokens


class Plain(nn.Module):
    def __init__(self, shape: Architecture) -> None:
        super().__init__()
        self.words, self.places = nn.Embedding(WORDS, shape.width), nn.Embedding(256, shape.width)
        nn.init.normal_(self.words.weight, std=0.02)
        layers = shape.encoder_layers, shape.decoder_layers
        self.core = nn.Transformer(
            shape.width, shape.heads, *layers, shape.feed_forward, DROPOUT, batch_first=True
        )

    def forward(self, source: Tensor, target: Tensor) -> Tensor:
        sides = (
            self.words(x) + self.places.weight[: x.shape[1]] for x in (source, target.roll(1, 1))
        )
        hidden = dict.fromkeys(["src_key_padding_mask", "memory_key_padding_mask"], source == 0)
        causal = self.core.generate_square_subsequent_mask(target.shape[1], target.device)
        logits = (
            self.core(*sides, tgt_mask=causal, tgt_is_causal=True, **hidden) @ self.words.weight.T
        )
        return nn.functional.cross_entropy(
            logits.flatten(0, 1), target.flatten(), ignore_index=0, label_smoothing=0.1
        )


def plain_loop(shape: Architecture, stream: Stream, steps: int, device: torch.device) -> Update:
    """With autocast and fused AdamW. Its batches are sorted by length and ready on the device."""
    model, dtype = Plain(shape).to(device), working_dtype(device, "auto")
    optimiser = torch.optim.AdamW(model.parameters(), 1e-4, fused=True)
    drawn = [stream.next_batch() for _ in range(steps)]
    pairs = Pairs(
        *(
            Sentences.of([ids for batch in drawn for ids in getattr(batch, side).lists()])
            for side in ("source", "target")
        )
    )
    order = np.argsort(pairs.target.lengths)
    ends = pairs.target.lengths[order].cumsum()
    cuts = np.searchsorted(ends, ends[-1] * np.arange(1, steps) / steps)
    batches = [pairs[rows] for rows in np.split(order, cuts)]
    tensors = [
        [
            nn.utils.rnn.pad_sequence(list(map(torch.tensor, side.lists())), True).to(device)
            for side in (b.source, b.target)
        ]
        for b in batches
    ]
    turns = np.random.default_rng(0).permutation(steps)

    def update(step: int) -> int:
        turn = turns[step % steps]
        with torch.autocast(device.type, dtype, enabled=dtype != torch.float32):
            loss = model(*tensors[turn])
        loss.backward()
        optimiser.step()
        optimiser.zero_grad()
        return len(batches[turn].target.tokens)

    return update


def timed(work: Update, steps: int, device: torch.device) -> float:
    """What `work` counts, a second."""
    for step in range(WARM_UP):
        work(step)
    torch.ones(1, device=device).item()
    started = time.perf_counter()
    count = sum(map(work, range(WARM_UP, WARM_UP + steps)))
    torch.ones(1, device=device).item()
    return count / (time.perf_counter() - started)


def matrix_peak(dtype: torch.dtype, device: torch.device) -> float:
    """Operations a second."""
    size = 8192 if device.type == "cuda" else 1024
    matrix = torch.randn(size, size, device=device, dtype=dtype)
    return timed(lambda _: 2 * size * (matrix @ matrix).numel(), 20, device)


def own_speed(
    folder: Path, preset: str, train: dict[str, object], steps: int, device: torch.device
) -> tuple[float, Stream]:
    model = {"preset": preset, "architecture": {"dropout": DROPOUT}, "train": train}
    job = synthetic_job(folder, model, int(device.type == "cuda"), WORDS, 100_000, USUAL_LENGTH)
    recipe = settle_plan(job, None).recipe
    return timed(own_loop(job, recipe, device), steps, device), job.stream(recipe.batch)


def own_loop(job: TrainingJob, recipe: Recipe, device: torch.device) -> Update:
    learner = Learner(job, recipe, device)
    feed = Feed(job.stream(recipe.batch), learner)

    def update(step: int) -> int:
        ahead = partial(feed.look_ahead, step + 1)
        return learner.update(feed.take(step), 1e-4, recipe.dropout, ahead).target_tokens

    return update


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="*", default=["base", "big"])
    parser.add_argument("--batch-tokens", type=int, default=32_000)
    parser.add_argument("--steps", type=int, default=20)
    args, device = parser.parse_args(), choose_device()
    peak = matrix_peak(dtype := working_dtype(device, "auto"), device)
    print(f"{describe(device)}: {peak / 1e12:.2f} TFLOP/s in {dtype}")
    for preset in args.presets:
        speeds = {}
        for name, fused in ("snakemt", False), ("snakemt, fused_attention", True):
            train = {"batch_tokens": args.batch_tokens, "steps": 1000, "fused_attention": fused}
            with tempfile.TemporaryDirectory() as folder:
                speeds[name], stream = own_speed(Path(folder), preset, train, args.steps, device)
                if fused:
                    loop = plain_loop(PRESETS[preset], stream, args.steps, device)
        speeds["plain loop"] = timed(loop, args.steps, device)
        # Sources are as long as targets, so every weight meets each target token once.
        flops = 6 * PRESETS[preset].parameters(WORDS)
        for name, speed in speeds.items():
            print(
                f"{preset}, {name}: {speed:,.0f} target tokens/s, "
                f"{speed / speeds['plain loop']:.2f}x, {speed * flops / peak:.0%} of the peak"
            )
    print(f"Peak memory: {peak_memory_mb(device):,} MB")


if __name__ == "__main__":
    main()
