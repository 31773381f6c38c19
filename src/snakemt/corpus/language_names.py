"""The ways in which a language is written down."""

import re
from functools import cache

import pycountry


@cache
def spellings(code: str) -> tuple[str, ...]:
    """Its ISO 639 codes, shortest first, and its English name."""
    field = {2: "alpha_2", 3: "alpha_3"}.get(len(code), "name")
    entry = pycountry.languages.get(**{field: code})
    fields = "alpha_2", "alpha_3", "bibliographic", "name"
    found = [getattr(entry, name) for name in fields if hasattr(entry, name)]
    return *(name.split(" (")[0].removeprefix("Modern ") for name in found), code


def is_language_tag(text: str) -> bool:
    return (
        bool(re.fullmatch(r"[a-z]{2}([-_][A-Za-z]{2,4})?", text)) and len(spellings(text[:2])) > 1
    )
