"""Language identification, by CLD2, where it can be trusted."""

from collections import Counter
from collections.abc import Sequence
from itertools import islice

import pycld2

from snakemt.config.directions import primary_code
from snakemt.corpus.language_names import spellings
from snakemt.errors import UserError

UNKNOWN = "un"
MIN_LETTERS = 20
_FEWEST_LINES = 5
_ALIASES = {"he": "iw", "jv": "jw", "nb": "no", "fil": "tl", "cmn": "zh", "npi": "ne", "swh": "sw"}
_KNOWN = {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
# Languages so close that a sentence of one passes for another.
_NEIGHBOURS = [
    set(group.split())
    for group in (
        "hr bs sr sl", "sr mk bg", "id ms jw su", "no nn da sv", "cs sk", "es gl pt ca oc",
        "fr oc ht mfe crs", "it co", "en sco", "nl af fy", "de lb", "ru uk be", "tr az tk",
        "kk ky tt ba", "hi mr ne bh sa", "bn as", "fa ur ps ar sd", "zh ja", "ga gd gv",
        "zu xh ss nr", "st tn nso", "rw rn", "tl ceb war", "am ti", "fi et", "is fo", "bo dz",
    )
]  # fmt: skip


def identifier_code(tag: str) -> str | None:
    """CLD2's code for a language, if it knows it."""
    code = spellings(primary_code(tag))[0]
    code = _ALIASES.get(code, code)
    return code if code in _KNOWN else None


def identify(texts: Sequence[str], expected: str | None = None, guess: bool = True) -> list[str]:
    """What is expected gets the benefit of the doubt. Without `guess`, doubt gives UNKNOWN."""
    hint = {"hintLanguage": expected} if expected else {}

    def language(text: str) -> str:
        try:
            return str(pycld2.detect(text, isPlainText=True, bestEffort=guess, **hint)[2][0][1])
        except pycld2.error:  # control characters
            return UNKNOWN

    return [language(text).partition("-")[0] for text in texts]


def passing_for(code: str) -> set[str]:
    return {code, UNKNOWN}.union(*(group for group in _NEIGHBOURS if code in group))


def language_shares(texts: Sequence[str]) -> dict[str, float]:
    """Among the first lines that are long enough. A handful never makes a majority."""
    long_enough = (text for text in texts if sum(map(str.isalpha, text)) >= MIN_LETTERS / 2)
    found = Counter(identify(list(islice(long_enough, 1000))))
    return {code: count / max(found.total(), _FEWEST_LINES) for code, count in found.items()}


def refuse_if_swapped(key: str, tags: Sequence[str], shares: list[dict[str, float]]) -> None:
    codes = [identifier_code(tag) for tag in tags]
    crossed = [
        shares[1 - side].get(code, 0) > 0.6 and shares[side].get(code, 0) < 0.2
        for side, code in enumerate(codes)
        if code
    ]
    if crossed and all(crossed) and not (codes[0] and codes[1] in passing_for(codes[0])):
        raise UserError(
            f"{key}: source and target are swapped: the text given as {tags[0]} is {tags[1]}, "
            "and the reverse. Swap its files, or set its columns."
        )
