"""Which columns of a table hold the two languages, and where its data begins."""

import re
from collections import Counter
from dataclasses import dataclass

import pycountry

from snakemt.config.jobs import Reading
from snakemt.errors import UserError

Record = tuple[int, list[str]]  # a line number and its cells

_HEADER_ROWS = 20
_ROLES = (
    ("src", "source", "source text", "original", "input"),
    ("trg", "tgt", "target", "target text", "translation", "output"),
)


@dataclass(frozen=True)
class Columns:
    positions: tuple[int, int]
    width: int
    first_row: int

    def fits(self, cells: list[str]) -> bool:
        """Whether a row of another width only lacks or adds empty cells at its end."""
        return len(cells) > max(self.positions) and not "".join(cells[self.width :]).strip()


def find_columns(path: str, records: list[Record], settings: Reading) -> Columns:
    filled = [index for index, (_, cells) in enumerate(records) if "".join(cells).strip()]
    if not filled:
        raise UserError(f"{path}: holds no text. Check {settings.key}.file.")
    given = [(settings.text.columns or {}).get(language) for language in settings.languages]
    for index in filled[:_HEADER_ROWS]:
        if positions := _in_header(path, records[index][1], given, settings):
            return Columns(positions, len(records[index][1]), index + 1)

    width = Counter(len(records[index][1]) for index in filled).most_common(1)[0][0]
    rows = [records[index][1] for index in filled if len(records[index][1]) == width]
    used = [column for column in range(width) if any(cells[column].strip() for cells in rows)]
    source, target = given
    if isinstance(source, int) and isinstance(target, int) and max(source, target) <= width:
        return Columns((source - 1, target - 1), width, 0)
    if given == [None, None] and len(used) == 2 and not _names_languages(rows[0], settings):
        return Columns((used[0], used[1]), width, 0)

    wanted = " and ".join(str(a or b) for a, b in zip(given, settings.languages, strict=True))
    found = ", ".join(repr(cell[:30]) for cell in rows[0][:10])
    remedy = (
        "Separate the languages with tabs, commas or semicolons."
        if width == 1
        else f"Set {settings.key}.columns to header names or to positions from 1, "
        f"as in {{{settings.source}: 1, {settings.target}: 2}}."
    )
    raise UserError(
        f"{path}: cannot tell which columns are {wanted}. "
        f"It has {width}, starting with {found}. {remedy}"
    )


def _in_header(
    path: str, cells: list[str], given: list[int | str | None], settings: Reading
) -> tuple[int, int] | None:
    """The two positions, if this row is a header."""
    names = [_plain(cell) for cell in cells]
    positions = []
    for wanted, language, roles in zip(given, settings.languages, _ROLES, strict=True):
        if isinstance(wanted, int):
            found = [wanted - 1] if wanted <= len(names) else []
        elif wanted:
            found = [at for at, name in enumerate(names) if name == _plain(wanted)]
        else:
            found = _naming(language, names) or [at for at, x in enumerate(names) if x in roles]
        positions.append(found)
    if not all(positions):
        return None
    if all(isinstance(wanted, int) for wanted in given):
        chosen = [names[found[0]] for found in positions]
        named = {at for language in settings.languages for at in _naming(language, chosen)}
        if not all(at in named or chosen[at] in _ROLES[0] + _ROLES[1] for at in (0, 1)):
            return None
    (source, *more), (target, *others) = positions
    if more or others or source == target:
        found = sorted({*positions[0], *positions[1]})
        raise UserError(
            f"{path}: the columns {', '.join(repr(cells[at]) for at in found)} could be "
            f"{settings.source} and {settings.target} in more than one way. "
            f"Choose two with {settings.key}.columns."
        )
    return source, target


def _naming(language: str, names: list[str]) -> list[int]:
    """The positions that name a language: by its exact tag, else by its code or its name."""
    tag = _plain(language)
    code = tag.split()[0]
    entry = pycountry.languages.get(**{"alpha_2" if len(code) == 2 else "alpha_3": code})
    spellings = [code] + [
        _plain(getattr(entry, field).split(" (")[0])
        for field in ("alpha_2", "alpha_3", "bibliographic", "name")
        if hasattr(entry, field)
    ]
    extra = "|".join([*_ROLES[0], *_ROLES[1], "text", "sentence"])
    # With a region in the config, another region in the header is another language.
    region = r"( [a-z]{2}| [a-z]{4}| \d{3}){0,2}" if tag == code else f"({tag[len(code) :]})?"
    codes = "|".join(spelling for spelling in spellings if len(spelling) <= 3)
    pattern = f"(({extra}) )?(({codes}){region}|{'|'.join(spellings)})( ({extra}))?"
    exact = [at for at, name in enumerate(names) if name == tag]
    return exact or [at for at, name in enumerate(names) if re.fullmatch(pattern, name)]


def _names_languages(cells: list[str], settings: Reading) -> bool:
    """Whether a first row is a header after all, which lacks a column that is wanted."""
    names = [_plain(cell) for cell in cells if cell.strip()]
    wanted = any(_naming(language, names) for language in settings.languages)
    return (
        wanted
        or any(name in _ROLES[0][:2] + _ROLES[1][:3] for name in names)
        or all(
            re.fullmatch(r"[a-z]{2}([-_][A-Za-z]{2,4})?", cell.strip())
            and pycountry.languages.get(alpha_2=cell.strip()[:2])
            for cell in cells
        )
    )


def _plain(name: str) -> str:
    return " ".join(re.sub(r"[-_()]", " ", name.casefold()).split())
