"""Which of a file's columns, keys or language tags are the source and the target."""

import re

from snakemt.config.jobs import Reading
from snakemt.corpus.language_names import spellings
from snakemt.errors import UserError

ROLES = (
    ("src", "source", "source text", "original", "input"),
    ("trg", "tgt", "target", "target text", "translation", "output"),
)
_AFFIXES = "|".join([*ROLES[0], *ROLES[1], "text", "sentence"])
_SUBTAG = r" ([a-z]{2}|[a-z]{4}|\d{3})"


class MissingLanguage(UserError):
    """The file is sound, but does not hold this pair of languages."""


class AmbiguousColumns(UserError):
    """Unlike missing columns, never a reason to pass over a sheet."""


def choose_columns(path: str, names: list[str], settings: Reading, kind: str) -> tuple[int, int]:
    if positions := match_columns(path, names, settings):
        return positions
    raise columns_not_found(path, names, settings, kind)


def columns_not_found(path: str, names: list[str], settings: Reading, kind: str) -> UserError:
    given = settings.text.columns or {}
    wanted = " and ".join(str(given.get(side, side)) for side in settings.sides)
    return MissingLanguage(
        f"{path}: cannot find both {wanted} among its {kind}: {_listed(names) or 'none'}. Check "
        f"source and target, or choose by name or by position from 1, as in {_example(settings)}."
    )


def match_columns(path: str, names: list[str], settings: Reading) -> tuple[int, int] | None:
    """The two positions, or None if either is missing."""
    plain = [plain_name(name) for name in names]
    found = []
    for side, language, roles in zip(settings.sides, settings.languages, ROLES, strict=True):
        wanted = (settings.text.columns or {}).get(side)
        if isinstance(wanted, int):
            found.append([wanted - 1] if wanted <= len(names) else [])
        elif wanted:
            found.append([at for at, name in enumerate(plain) if name == plain_name(wanted)])
        else:
            by_role = [at for at, name in enumerate(plain) if name in roles]
            by_language = naming(language, names) if side == language or not by_role else []
            found.append(by_language or by_role)
    # With en-US and en, the column that the exact tag takes is not the other's.
    found = [
        [at for at in own if [at] != other or own == other] for own, other in (found, found[::-1])
    ]
    if not all(found):
        return None
    (source, *more), (target, *others) = found
    if more or others or source == target:
        unclear = [side for side in found if len(side) > 1] or found[:1]
        raise AmbiguousColumns(
            f"{path}: which of {_listed([names[at] for at in unclear[0]])} is "
            f"{settings.languages[found.index(unclear[0])]}? Use the exact tag as source or "
            f"target, or choose by name or by position from 1, as in {_example(settings)}."
        )
    return source, target


def naming(language: str, names: list[str]) -> list[int]:
    """The positions that name a language: by its exact tag, else by its code or its name."""
    tag, plain = plain_name(language), [plain_name(name) for name in names]
    code, _, region = tag.partition(" ")
    known = [re.escape(plain_name(spelling)) for spelling in spellings(code)]
    codes = "|".join(spelling for spelling in known if len(spelling) <= 3)
    # With a region in the config, another region in the file is another language.
    subtags = f"( {region})?" if region else f"({_SUBTAG}){{0,2}}"
    pattern = f"(({_AFFIXES}) )?(({codes}){subtags}|{'|'.join(known)})( ({_AFFIXES}))?"
    # "German (Austria)" names German, and "Text (de)" names de.
    parts = [[plain_name(part) for part in re.split(r"[()\[\]]", name)] for name in names]
    return [at for at, name in enumerate(plain) if name == tag] or [
        at
        for at, name in enumerate(plain)
        if re.fullmatch(pattern, name) or (len(parts[at]) == 3 and parts[at][0] in known)
    ]


def plain_name(name: str) -> str:
    return " ".join(re.sub(r"[-_.:()\[\]]", " ", name.casefold()).split())


def _listed(names: list[str]) -> str:
    return ", ".join(repr(name[:30]) for name in names[:20])


def _example(settings: Reading) -> str:
    return f"{settings.key}.columns: {{{settings.sides[0]}: 1, {settings.sides[1]}: 2}}"
