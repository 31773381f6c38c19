"""Cleaning rules. Each marks the pairs to drop; a pair is put down to the first that does."""

import re
from collections.abc import Callable

import numpy as np

from snakemt.corpus.characters import SPACE, UNSPACED, Characters
from snakemt.corpus.formats.lines import UNDECODABLE
from snakemt.corpus.formats.tables import PROBLEMS
from snakemt.corpus.noise.batch import Batch
from snakemt.corpus.noise.language import MIN_LETTERS, identify

Rule = Callable[[Batch], np.ndarray]

_RATIO_SLACK = 5  # characters; lets "Hi." stand beside a longer greeting
_FEWEST_TO_JUDGE = 10  # characters; names, codes and "OK" are shorter
_OWN_SCRIPT_SHARE = 0.1
_COPIED_SHARE = 0.7
_LONGEST_REPEATED_PHRASE = 5
_TAG = (
    r"(?i)</[a-z][\w:]*>|<[a-z][\w:]*(\s+[\w:-]+=[^<>]*|\s*/)>|<!--|&nbsp;|&lt;/?[a-z]+&gt;"
    r"|<(a|b|i|u|p|br|hr|em|li|ul|ol|td|tr|h[1-6]|div|span|strong|table)>"
)
# UTF-8 read as Windows-1252, the replacement character, and control characters.
_CONTINUATION = "[\u0080-\u009f\u00a1-\u00bf€‚ƒ„†‡ˆ‰Š‹ŒŽ˜™š›œžŸ]"
_MOJIBAKE = (
    f"[\u00c2\u00c3][\u0080-\u009f\u00a1-\u00aa\u00ac-\u00ba\u00bc-\u00bfŸ€‚ƒ†‡ˆ‰œ]|\u00e2€"
    f"|([\u00c4-\u00df]{_CONTINUATION}){{2}}|([\u00e0-\u00ef]{_CONTINUATION}{{2}}){{2}}"
    "|[\ufffd\\x00-\\x08\\x0e-\\x1b]"
)
_URL_START = r"(?i)https?://|www\."
_URL = re.compile(r"(?:https?://(?:www\.)?|www\.)([!#-&*-;=?-Z_a-z~]*[a-z0-9])", re.IGNORECASE)


def broken_encoding(batch: Batch) -> np.ndarray:
    return batch.matches(UNDECODABLE)


def empty(batch: Batch) -> np.ndarray:
    return (batch.lengths == 0).any(0)


def too_long(batch: Batch) -> np.ndarray:
    drop, rules = np.zeros(len(batch), bool), batch.settings.rules
    for side, name in zip(batch.sides, batch.settings.sides, strict=True):
        max_words = rules.limit("max_words", name)
        drop |= side.lengths > rules.limit("max_characters", name)
        # Only a text of more than twice as many characters can hold too many words.
        for row in np.flatnonzero((side.lengths > 2 * max_words) & ~drop):
            drop[row] = len(side.texts[row].split()) > max_words
    return drop


def length_ratio(batch: Batch) -> np.ndarray:
    """Measured against the corpus's usual ratio, as scripts differ in how much a character says."""
    usual = batch.profile.length_ratio
    lengths = batch.lengths * np.maximum([[usual], [1 / usual]], 1) + _RATIO_SLACK
    return lengths.max(0) > batch.settings.rules.max_length_ratio * lengths.min(0)


def long_word(batch: Batch) -> np.ndarray:
    def rows(side: Characters) -> np.ndarray:
        breaks = np.flatnonzero((side.kinds == SPACE) | (side.kinds == UNSPACED))
        long = np.diff(breaks, prepend=-1) - 1 > batch.settings.rules.max_word_length
        return side.sentence_at(breaks[long])

    return batch.marking(np.concatenate(list(map(rows, batch.sides))))


def markup(batch: Batch) -> np.ndarray:
    return batch.matches(_TAG)


def mojibake(batch: Batch) -> np.ndarray:
    return batch.matches(_MOJIBAKE)


def non_letters(batch: Batch) -> np.ndarray:
    def mostly_other(side: Characters) -> np.ndarray:
        visible = side.count(side.kinds != SPACE)
        # An unspaced letter says about as much as two others.
        few = side.letters < batch.settings.rules.min_letter_share * visible
        if few.any():
            weighted = side.letters + side.count(side.kinds == UNSPACED)
            few &= weighted < batch.settings.rules.min_letter_share * visible
        return few & (visible >= _FEWEST_TO_JUDGE)

    return mostly_other(batch.sides[0]) | mostly_other(batch.sides[1])


def untranslated_copy(batch: Batch) -> np.ndarray:
    source, target = batch.sides
    return (source.keys == target.keys) & (source.lengths > _FEWEST_TO_JUDGE)


def wrong_script(batch: Batch) -> np.ndarray:
    drop = np.zeros(len(batch), bool)
    for side, script, passing in zip(
        batch.sides, batch.profile.scripts, batch.profile.languages, strict=True
    ):
        foreign = side.count(side.scripts == script) < _OWN_SCRIPT_SHARE * side.letters
        rows = np.flatnonzero(foreign & (side.letters >= _FEWEST_TO_JUDGE) & bool(script))
        # Serbian, Uzbek and others are written in more than one script.
        drop[rows] |= ~np.isin(identify([side.texts[row] for row in rows]), passing[:1])
    return drop


def wrong_language(batch: Batch) -> np.ndarray:
    drop = np.zeros(len(batch), bool)
    for side, passing in zip(batch.sides, batch.profile.languages, strict=True):
        if passing:
            rows = np.flatnonzero(side.letters >= MIN_LETTERS)
            found = identify([side.texts[row] for row in rows], passing[0])
            rows = rows[~np.isin(found, passing)]
            # A guess counts only where the words hardly translate each other, or are the same.
            # CLD2 takes any sentence with a few loan words for English, so that is always a guess.
            found = identify([side.texts[row] for row in rows], guess=False)
            drop[rows] |= ~np.isin(found, [*passing, "en"])
            if not batch.aligner:
                drop[rows] |= ~np.isin(found, passing) & (side.letters[rows] > 1.5 * MIN_LETTERS)
            drop[rows] |= batch.alignment[rows] < batch.profile.weak_below
            drop[rows] |= np.array([_mostly_copied(batch, row) for row in rows.tolist()], np.bool)
    return drop


def _mostly_copied(batch: Batch, row: int) -> bool:
    source, target = (set(side.texts[row].lower().split()) for side in batch.sides)
    return len(source & target) > _COPIED_SHARE * max(len(source), len(target))


def repetition(batch: Batch) -> np.ndarray:
    """A word or short phrase said too many times in a row."""
    rows = []
    for side in batch.sides:
        sentences, words = side.words
        words = words + sentences.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15)
        for period in range(1, _LONGEST_REPEATED_PHRASE + 1):
            run = period * batch.settings.rules.max_repeats
            same = np.flatnonzero(words[period:] == words[:-period])
            starts = same[: max(len(same) - run + 1, 0)]
            rows.append(sentences[starts[same[run - 1 :] - starts == run - 1]])
    return batch.marking(np.concatenate(rows))


def number_mismatch(batch: Batch) -> np.ndarray:
    """Digits on one side alone may be words on the other; the profile says if that is usual."""
    extra = batch.extra_digits
    unusual = ~np.array(batch.profile.adds_numbers)[:, None]
    return (extra > 0).all(0) | (unusual & (extra > 0)).any(0)


def url_mismatch(batch: Batch) -> np.ndarray:
    drop = batch.matches(_URL_START).copy()
    for row in np.flatnonzero(drop):
        source, target = (side.texts[row].lower() for side in batch.sides)
        drop[row] = any(
            url not in b for a, b in ((source, target), (target, source)) for url in _URL.findall(a)
        )
    return drop


def misaligned(batch: Batch) -> np.ndarray:
    return batch.alignment < batch.profile.misaligned_below


# Each with the `clean` key that turns it off, if any.
RULES: dict[Rule, str | None] = {
    broken_encoding: None,
    empty: None,
    too_long: None,
    length_ratio: None,
    markup: "drop_markup",
    mojibake: "drop_mojibake",
    long_word: "max_word_length",
    non_letters: "min_letter_share",
    untranslated_copy: "drop_copies",
    repetition: "max_repeats",
    wrong_script: "drop_wrong_script",
    wrong_language: "drop_wrong_language",
    url_mismatch: "drop_url_mismatch",
    number_mismatch: "drop_number_mismatch",
    misaligned: "drop_misaligned",
}
KEPT, FIRST_REJECTION = 0, 3
VERDICTS = [
    *("kept", "valid", "test"),
    *PROBLEMS,
    *(rule.__name__ for rule in RULES),
    *("duplicate", "near_duplicate", "model_score"),
]


def judge(batch: Batch) -> np.ndarray:
    """Each pair's verdict, as an index into VERDICTS."""
    verdicts = np.zeros(len(batch), np.uint8)
    if batch.table["problem"].null_count < len(batch):
        verdicts[:] = [
            VERDICTS.index(name or "kept") for name in batch.table["problem"].to_pylist()
        ]
    for rule, key in RULES.items():
        wanted = not key or getattr(batch.settings.rules, key)
        if wanted and rule.__name__ not in batch.profile.rules_off:
            verdicts[rule(batch) & (verdicts == KEPT)] = VERDICTS.index(rule.__name__)
    return verdicts
