"""Batched beam search."""

import math

import torch
from torch import Tensor

from snakemt.model.packing import pack
from snakemt.model.transformer import Transformer
from snakemt.shards.sentences import Sentences
from snakemt.vocab.vocabulary import END, START, UNKNOWN


@torch.inference_mode()
def beam_search(
    model: Transformer, sources: Sentences, limits: list[int], beam: int, length_penalty: float
) -> list[list[int]]:
    """The best translation of each source, of at most its limit in tokens, without END.

    Finished hypotheses are ranked by log-probability / length ** length_penalty.
    """
    device = model.embedding.device
    (packed,) = pack([sources], device)
    cache = model.start_decoding(packed, torch.tensor(sources.lengths, device=device))
    best = _Finished(limits, device)
    active = torch.arange(len(sources), device=device)
    scores = torch.zeros(len(sources), 1, device=device)  # [active, hypotheses]
    prefixes = torch.full((len(sources), 1), START, device=device)  # [active * hypotheses, length]
    while len(active):
        length = prefixes.shape[1]
        log_probs = model.decode_step(prefixes[:, -1], cache).float().log_softmax(-1)
        ending = scores + log_probs[:, END].view_as(scores)
        log_probs[:, [UNKNOWN, START, END]] = -math.inf
        scores, parents, tokens = _best_continuations(log_probs, scores, beam)

        # A hypothesis may end where ending ranks within the beam; an empty one never does.
        at_limit = best.limits[active] < length
        may_end = (ending >= scores[:, -1:]) & (length > 1) | at_limit[:, None]
        normaliser = length**length_penalty
        best.offer(active, ending.masked_fill(~may_end, -math.inf) / normaliser, prefixes)

        settled = best.scores[active] >= scores[:, 0] / normaliser
        (going,) = (~(settled | at_limit)).nonzero(as_tuple=True)
        active, scores, parents = active[going], scores[going], parents[going].flatten()
        prefixes = torch.cat([prefixes[parents], tokens[going].view(-1, 1)], dim=1)
        cache.select(parents, going)
    return best.translations()


def _best_continuations(
    log_probs: Tensor, scores: Tensor, beam: int
) -> tuple[Tensor, Tensor, Tensor]:
    """Scores, parent hypotheses and tokens of each sentence's best: [active, beam] each."""
    sentences, hypotheses = scores.shape
    top, tokens = log_probs.topk(beam) if beam > 1 else log_probs.max(-1, keepdim=True)
    scores, chosen = (scores.view(-1, 1) + top).view(sentences, -1).topk(beam)
    first = torch.arange(sentences, device=scores.device)[:, None] * hypotheses
    return scores, first + chosen // beam, tokens.view(sentences, -1).gather(1, chosen)


class _Finished:
    """The best finished hypothesis of each sentence."""

    def __init__(self, limits: list[int], device: torch.device) -> None:
        self.limits = torch.tensor(limits, device=device)
        self.scores = torch.full((len(limits),), -math.inf, device=device)
        self._tokens = torch.full((len(limits), max(limits) + 1), END, device=device)

    def offer(self, active: Tensor, scores: Tensor, prefixes: Tensor) -> None:
        top, which = scores.max(1)
        (better,) = (top > self.scores[active]).nonzero(as_tuple=True)
        self.scores[active[better]] = top[better]
        winners = prefixes[better * scores.shape[1] + which[better], 1:]
        self._tokens[active[better], : winners.shape[1]] = winners

    def translations(self) -> list[list[int]]:
        return [row[: row.index(END)] for row in self._tokens.tolist()]
