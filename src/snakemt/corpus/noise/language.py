"""Language identification, by CLD2, where it can be trusted."""

from collections.abc import Sequence

import pycld2

from snakemt.config.values import primary_code
from snakemt.corpus.language_names import spellings

UNKNOWN = "un"
MIN_LETTERS = 20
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
