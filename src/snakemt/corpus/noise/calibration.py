"""Learning a corpus's lexicon, and the score below which its pairs count as misaligned."""

import logging
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from snakemt.corpus.keys import scramble
from snakemt.corpus.noise.alignment import Lexicon
from snakemt.corpus.noise.batch import Batch
from snakemt.corpus.noise.profile import Aligner
from snakemt.corpus.noise.rules import KEPT, judge

FEWEST_PAIRS = 300
_SAMPLE_CELLS = 6_000_000  # combinations of a source and a target word
_HOPELESS_SHARE = 0.7
# How far from a random pair's score towards a usual one the threshold may go, and the share of
# pairs that it may cost beyond those that look random.
_REACH, _STRICT_REACH = 0.5, 0.8
_LOSS_PER_NOISE, _MAX_LOSS, _STRICT_LOSS = 0.54, 0.06, 0.15
_PLAIN_LOSS = 0.003  # always risked on pairs that score below most random ones

log = logging.getLogger(__name__)


@dataclass
class _Trial:
    lexicon: Lexicon
    scores: np.ndarray
    random_scores: np.ndarray

    @cached_property
    def like_random(self) -> float:
        """The share of pairs that would explain all those below the median of random pairs."""
        return min(2 * float(np.mean(self.scores < np.median(self.random_scores))), 1)

    @cached_property
    def usual(self) -> float:
        """The median score of the other pairs."""
        return float(np.quantile(self.scores, (1 + self.like_random) / 2))

    @cached_property
    def random_share(self) -> float:
        """Where evidence is thin, true pairs score that low too: about as many as score as high."""
        as_high = np.mean(self.scores > 2 * self.usual - np.median(self.random_scores))
        return max(self.like_random - 2 * float(as_high), 0)


def calibrate_aligner(corpus: str, sample: Batch, noise: float) -> Aligner | None:
    """Sets the thresholds of the sample's profile. `noise` is the share that other rules drop."""
    verdicts, cells = [], 0
    for part in sample.parts():
        verdicts.append(judge(part))
        if (cells := cells + (part.bags[0].sizes * part.bags[1].sizes).sum()) > _SAMPLE_CELLS:
            break
    usable = np.flatnonzero(np.concatenate(verdicts) == KEPT)
    sample = Batch(sample.table[: sum(map(len, verdicts))], sample.settings, sample.profile)
    keys, firsts = np.unique(sample.exact_keys[usable], return_index=True)
    rows = usable[firsts]
    if len(rows) < FEWEST_PAIRS:
        log.info(f"{corpus}: too few pairs to learn which are misaligned.")
        return None

    trial = _cross_fit(sample, rows, rows)
    for shift in (1, -1, 2, -2) if trial.like_random > _HOPELESS_SHARE else ():
        # Files that slip early can only teach a lexicon once they are shifted back.
        every = np.arange(len(sample))
        shifted = _cross_fit(sample, every, (every + shift) % len(sample))
        if shifted.like_random < _HOPELESS_SHARE:
            _set_thresholds(sample, shifted, 0)
            sample.profile.misaligned_below = sample.profile.unrelated_below
            source, target = sample.bags
            slipped = np.flatnonzero(shifted.scores >= sample.profile.unrelated_below)
            lexicon = Lexicon.learn(source[slipped], target[(slipped + shift) % len(sample)])
            return Aligner(lexicon, keys, lexicon.scores(source[rows], target[rows]))
    if trial.like_random > _HOPELESS_SHARE:
        log.warning(
            f"{corpus}: its two sides show little sign of being translations of each other, so no "
            "pair is dropped as misaligned. Check that its files belong together."
        )
        return None
    _set_thresholds(sample, trial, noise)
    return Aligner(trial.lexicon, keys, trial.scores)


def _cross_fit(sample: Batch, source_rows: np.ndarray, target_rows: np.ndarray) -> _Trial:
    """Each pair is scored by a lexicon that has not seen it, and so cannot vouch for itself."""
    source, target = sample.bags[0][source_rows], sample.bags[1][target_rows]
    count = int(np.clip(_SAMPLE_CELLS / max((source.sizes * target.sizes).sum(), 1), 2, 8))
    folds = scramble(np.arange(len(source_rows))) % np.uint64(count)
    scores, random_scores = np.zeros((2, len(folds)), np.float32)
    for fold in range(count):
        held, rest = np.flatnonzero(folds == fold), np.flatnonzero(folds != fold)
        lexicon = Lexicon.learn(source[rest], target[rest])
        scores[held] = lexicon.scores(source[held], target[held])
        random_scores[held] = lexicon.scores(source[held], target[np.roll(held, len(held) // 2)])
    return _Trial(lexicon, scores, random_scores)


def _set_thresholds(sample: Batch, trial: _Trial, noise: float) -> None:
    scores, random_scores = np.sort(trial.scores), np.sort(trial.random_scores)
    dropped = np.arange(len(scores)) / len(scores)
    bad = trial.random_share * np.searchsorted(random_scores, scores) / len(scores)
    good = dropped - np.minimum(bad, dropped)
    low, usual = np.median(random_scores), trial.usual

    # Drop where random pairs outnumber true ones. A crawl also holds pairs that are half right,
    # which look like weak true ones, so the noisier it is, the more of those may go.
    threshold = scores[np.argmax(np.minimum(bad, dropped) - good)]
    threshold = max(threshold, min(low, scores[int(_PLAIN_LOSS * len(scores))]))
    strict = sample.settings.rules.strict
    loss = min(_LOSS_PER_NOISE * noise, _MAX_LOSS) + _STRICT_LOSS * strict
    if loss:
        threshold = max(threshold, scores[np.argmax(good > loss)])
    reach = _STRICT_REACH if strict else _REACH
    sample.profile.misaligned_below = float(min(threshold, low + reach * (usual - low)))
    sample.profile.weak_below = float(scores[np.argmax(good > 0.1 * good[-1])])
    sample.profile.unrelated_below = float(np.quantile(random_scores, 0.9))
