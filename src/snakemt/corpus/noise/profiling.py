"""Learning a corpus's profile from its sample."""

import logging
from collections import Counter

import numpy as np

from snakemt.config.directions import primary_code
from snakemt.config.jobs import CorpusCleaning
from snakemt.corpus.characters import Characters
from snakemt.corpus.chunks import SAMPLE_FILE, read_chunk
from snakemt.corpus.noise.batch import Batch
from snakemt.corpus.noise.calibration import calibrate_aligner
from snakemt.corpus.noise.language import (
    identifier_code,
    language_shares,
    passing_for,
    refuse_if_swapped,
)
from snakemt.corpus.noise.profile import Profile
from snakemt.corpus.noise.rules import KEPT, VERDICTS, judge
from snakemt.layout import Results

_HEAD_ROWS = 4000  # enough for shares and medians
_FEWEST_LINES = 5
_FEWEST_TO_GENERALISE = 100
_NOISY_SHARE = 0.04
# Where these would drop most pairs, the text is of another kind: numerals to be spelled, say.
_YIELDING_RULES = ("non_letters", "number_mismatch")
_SIGNS_OF_A_CRAWL = VERDICTS[VERDICTS.index("markup") : VERDICTS.index("misaligned")]

log = logging.getLogger(__name__)


def profile_corpus(results: Results, corpus: str, pair: str) -> None:
    settings = CorpusCleaning.load(results.settings("clean", corpus, pair))
    chunks = results.chunks(corpus, pair)
    table, profile = read_chunk(chunks.folder / SAMPLE_FILE), Profile()
    head = Batch(table[:_HEAD_ROWS], settings, profile)
    profile.length_ratio = usual_length_ratio(head)
    profile.scripts = list(map(_main_script, head.sides))
    if primary_code(settings.source) == primary_code(settings.target):
        profile.rules_off.append("untranslated_copy")
    if settings.rules.drop_wrong_language or settings.rules.drop_wrong_script:
        profile.languages = _languages(corpus, head)

    noise = _noise(corpus, head)
    if noise > _NOISY_SHARE or settings.rules.strict:
        # A language that writes dates or small numbers in digits adds them far more often.
        added = ((head.extra_digits > 0) & (head.extra_digits[::-1] == 0)).sum(1)
        profile.adds_numbers = (added > 2 * added[::-1] + 10).tolist()
    aligner = None
    if settings.rules.drop_misaligned:
        sample = Batch(table, settings, profile)
        aligner = calibrate_aligner(corpus, sample, max(noise - _NOISY_SHARE / 2, 0))
    profile.save(chunks.profile, aligner)


def usual_length_ratio(batch: Batch) -> float:
    filled = batch.lengths[:, batch.lengths.all(0)]
    return float(np.median(filled[1] / filled[0]).clip(1 / 7, 7)) if filled.size else 1.0


def _main_script(side: Characters) -> int:
    """The one most lines are mostly in; 0 if none stands out."""
    places = np.flatnonzero(side.scripts)
    cells = side.sentence_at(places) * 256 + side.scripts[places]
    by_line = np.bincount(cells, minlength=256 * len(side)).reshape(-1, 256).argmax(1)
    lines = np.bincount(by_line, minlength=256)
    return int(lines.argmax()) if lines.max() > len(side) / 2 >= _FEWEST_LINES / 2 else 0


def _languages(corpus: str, head: Batch) -> list[list[str]]:
    tags = head.settings.languages
    shares = [language_shares(side.texts) for side in head.sides]
    if head.settings.rules.drop_wrong_language:
        refuse_if_swapped(f"corpora.{corpus}", tags, shares)
    passing: list[list[str]] = [[], []]
    for side, (tag, found) in enumerate(zip(tags, shares, strict=True)):
        if not (code := identifier_code(tag)):
            continue
        if found.get(code, 0) >= 0.5:
            passing[side] = [code, *sorted(passing_for(code) - {code})]
            continue
        for other in found.keys() - passing_for(code):
            if found[other] > 0.8 and not (side and shares[0] == shares[1]):
                log.warning(f"Warning: {corpus}: its {tag} side looks like {other}. Is that right?")
    return passing


def _noise(corpus: str, head: Batch) -> float:
    """The share of pairs with the plain faults of a crawl."""
    counts = Counter(VERDICTS[verdict] for verdict in judge(head))
    if len(head) < _FEWEST_TO_GENERALISE:
        return 0
    exact_copies = sum(map(str.__eq__, *(side.texts for side in head.sides)))
    # Sides that differ in case or punctuation throughout do so on purpose.
    for rule in [*_YIELDING_RULES, *["untranslated_copy"] * (exact_copies < len(head) / 4)]:
        if counts[rule] > 4 * counts[VERDICTS[KEPT]] + len(head) / 4:
            log.warning(f"{corpus}: the rule {rule} is off, as it would drop most pairs.")
            head.profile.rules_off.append(rule)
            return _noise(corpus, head)
    return sum(counts[rule] for rule in _SIGNS_OF_A_CRAWL) / len(head)
