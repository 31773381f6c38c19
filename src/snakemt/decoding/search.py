"""Batched beam search and sampling, on the network's device."""

import math
from collections.abc import Sequence

import torch
from torch import Tensor

from snakemt.decoding.options import Found, Options
from snakemt.model.network import Cache, Network
from snakemt.shards.sentences import Sentences
from snakemt.vocab.vocabulary import END, START

_GROUP = 32
_LEAST_PROBABILITY = 1e-30


@torch.inference_mode()
def beam_search(
    models: Sequence[Network],
    sources: Sentences,
    limits: list[int],
    options: Options,
    banned: Sequence[int] = (START,),
    no_repeats: int = 0,
    generator: torch.Generator | None = None,
) -> list[list[Found]]:
    """Each source's finished hypotheses, of at most its limit in tokens.

    A sentence is done once no living hypothesis is likelier than its best finished one, and as
    many have finished as the beam is wide. So the length penalty only ranks what is found.
    """
    device, beam, count = models[0].device, options.width, len(sources)
    caches = [model.start_decoding(sources) for model in models]
    sentence, limit = torch.arange(count, device=device), torch.tensor(limits, device=device)
    scores = torch.zeros(count, 1, device=device)  # [sentences, hypotheses]
    prefixes = torch.full((count, 1, 1), START, device=device)  # [sentences, hypotheses, length]
    best, ended = torch.full((count,), -math.inf, device=device), torch.zeros_like(sentence)
    done, finished = ended.bool(), []
    while True:
        length, flat = prefixes.shape[2], prefixes.flatten(0, 1)
        probabilities = next_probabilities(models, caches, flat[:, -1])
        ending = scores + _log(probabilities[:, END]).view_as(scores)
        for token in END, *banned:
            probabilities[:, token] = 0
        if 0 < no_repeats <= length:
            probabilities.scatter_(1, _repeating(flat, no_repeats), 0)
        if options.sample:
            scores, tokens, may_end = _sampled(probabilities, scores, ending, options, generator)
            parents = torch.zeros_like(tokens)
        else:
            scores, parents, tokens = _best_continuations(probabilities, scores, beam)
            may_end = ending >= scores[:, -1:]

        at_limit = limit < length
        may_end = (may_end & (length > 1) | at_limit[:, None]) & ~done[:, None]
        finished.append((sentence, may_end, ending, prefixes))
        best = torch.maximum(best, ending.masked_fill(~may_end, -math.inf).amax(1))
        ended = ended + may_end.sum(1)
        if options.sample:
            done = ended > 0
        else:
            # No length penalty would make up for so large a gap.
            hopeless = (scores[:, 0] < 1.5 * best - 1) & (options.n_best == 1)
            done = done | at_limit | hopeless | (best >= scores[:, 0]) & (ended >= beam)

        if not (going := len(done) - int(done.sum())):
            return _collected(finished, count)
        kept = None
        if (size := few_sizes(going)) < len(done):
            kept = done.int().argsort(stable=True)[:size]
            state = sentence, limit, scores, prefixes, best, ended, done, parents, tokens
            sentence, limit, scores, prefixes, best, ended, done, parents, tokens = (
                part[kept] for part in state
            )
        inherited = prefixes.gather(1, parents[:, :, None].expand(-1, -1, length))
        prefixes = torch.cat([inherited, tokens[:, :, None]], dim=2)
        for cache in caches:
            cache.select(parents, kept)


def next_probabilities(
    models: Sequence[Network], caches: Sequence[Cache], tokens: Tensor
) -> Tensor:
    """[hypotheses, vocabulary]; of an ensemble, the mean."""
    each = []
    for model, cache in zip(models, caches, strict=True):
        logits = model.next_states(tokens, cache) @ model.output_table.T
        each.append(logits.softmax(-1, dtype=None if logits.is_cpu else torch.float32))
    return each[0] if len(each) == 1 else torch.stack(each).mean(0)


def few_sizes(count: int, up: bool = True) -> int:
    """Rounded to one of four sizes an octave, as a CPU compiles its bf16 kernels per shape."""
    step = 1 << max(count.bit_length() - 3, 0)
    return (-(-count // step) if up else count // step) * step


def _log(probabilities: Tensor) -> Tensor:
    return probabilities.float().clamp(min=_LEAST_PROBABILITY).log()


def _top(probabilities: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Each row's best log-probabilities and their tokens. On a CPU, topk is slow over long rows."""
    rows, size = probabilities.shape
    groups, device = size // _GROUP, probabilities.device
    if not probabilities.is_cpu or groups < 4 * count:
        top, tokens = probabilities.float().topk(count)
        return _log(top), tokens
    # Positive floats order as their bits do, and integers reduce several times faster.
    bits = probabilities.view(torch.int16) if probabilities.itemsize == 2 else probabilities
    maxima = bits[:, : groups * _GROUP].unflatten(1, (_GROUP, groups)).amax(1)
    members = maxima.topk(count).indices[:, :, None] + torch.arange(_GROUP, device=device) * groups
    rest = torch.arange(groups * _GROUP, size, device=device).expand(rows, -1)
    candidates = torch.cat([members.flatten(1), rest], dim=1)
    top, places = bits.gather(1, candidates).topk(count)
    return _log(top.view(probabilities.dtype)), candidates.gather(1, places)


def _best_continuations(
    probabilities: Tensor, scores: Tensor, beam: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Scores, parent hypotheses and tokens of each sentence's best: [sentences, beam] each."""
    top, tokens = _top(probabilities, beam)
    best, chosen = (scores.view(-1, 1) + top).view(len(scores), -1).topk(beam)
    return best, chosen // beam, tokens.view(len(scores), -1).gather(1, chosen)


def _sampled(
    probabilities: Tensor,
    scores: Tensor,
    ending: Tensor,
    options: Options,
    generator: torch.Generator | None,
) -> tuple[Tensor, Tensor, Tensor]:
    """The new scores, the tokens drawn, and whether END was drawn in their place."""
    top, tokens = _top(probabilities, min(options.top_k, probabilities.shape[1]))
    choices = torch.cat([scores + top, ending], dim=1)
    noise = torch.empty_like(choices).exponential_(generator=generator).log()
    keys = (choices / options.sample - noise).scatter_(
        1, choices.argmin(1, keepdim=True), -math.inf
    )
    key, chosen = keys[:, :-1].max(1, keepdim=True)
    return choices.gather(1, chosen), tokens.gather(1, chosen), keys[:, -1:] > key


def _repeating(prefixes: Tensor, size: int) -> Tensor:
    """The tokens that would complete an earlier run of this size; elsewhere, START."""
    runs = prefixes.unfold(1, size, 1)
    same = (runs[:, :, :-1] == prefixes[:, None, 1 - size :]).all(2)
    return runs[:, :, -1].masked_fill(~same, START)


def _collected(finished: Sequence[tuple[Tensor, ...]], count: int) -> list[list[Found]]:
    found: list[list[Found]] = [[] for _ in range(count)]
    for sentence, may_end, ending, prefixes in finished:
        rows, columns = may_end.nonzero(as_tuple=True)
        parts = sentence[rows], prefixes[rows, columns, 1:], ending[rows, columns]
        for number, ids, score in zip(*(part.tolist() for part in parts), strict=True):
            found[number].append(Found(ids, score))
    return found
