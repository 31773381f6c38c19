"""gettext catalogues."""

import gettext
import re
from collections.abc import Iterator

import polib
import pyarrow as pa

from snakemt.config.jobs import Reading
from snakemt.corpus.formats.columns import MissingLanguage, naming
from snakemt.corpus.formats.opening import (
    MAX_WHOLE_FILE_BYTES,
    check_whole_size,
    opened,
    unreadable,
)
from snakemt.corpus.formats.tables import Row, tables_of
from snakemt.errors import UserError

_SINGULAR, _PLURAL = 1, 3  # 2 would pick the dual, in languages that have one


def read_po(path: str, settings: Reading) -> Iterator[pa.Table]:
    catalogue = _load(path, settings)
    language = catalogue.metadata.get("Language", "").partition("@")[0].strip()
    order = 1
    if language and not naming(settings.target, [language]):
        if not naming(settings.source, [language]):
            raise MissingLanguage(
                f"{path}: its translations are in {language}, which is neither {settings.source} "
                f"nor {settings.target}. Check source and target, or its Language header."
            )
        order = -1
    return tables_of(path, _rows(catalogue, order))


def _load(path: str, settings: Reading) -> polib.POFile:
    with opened(path) as file:
        content = file.read(MAX_WHOLE_FILE_BYTES + 1)
    check_whole_size(path, len(content))
    # Headers often keep an old charset after a file is converted, so theirs comes second.
    declared = re.search(rb"charset=([\w-]+)", content)
    encodings = [settings.text.encoding, *([declared[1].decode()] if declared else [])]
    for encoding in encodings:
        try:
            text = content.decode(encoding).removeprefix("\ufeff")
        except (UnicodeError, LookupError):
            continue
        try:
            return polib.pofile("\n" + text)
        except (OSError, ValueError) as error:
            raise unreadable(path, error) from None
    raise UserError(f"{path}: not valid {' or '.join(encodings)}. Set {settings.key}.encoding.")


def _rows(catalogue: polib.POFile, order: int) -> Iterator[Row]:
    singular, plural = _plural_forms(catalogue.metadata.get("Plural-Forms", ""))
    for entry in catalogue:
        pairs = [(entry.msgid, entry.msgstr)]
        if entry.msgid_plural:
            forms = (entry.msgid, singular), (entry.msgid_plural, plural)
            pairs = [(text, entry.msgstr_plural.get(form, "")) for text, form in forms]
        for pair in pairs:
            problem = "fuzzy" if entry.fuzzy else None
            problem = "obsolete" if entry.obsolete else problem if pair[1] else "untranslated"
            source, target = pair[::order]
            yield Row(max(entry.linenum - 1, 1), source, target, problem)


def _plural_forms(header: str) -> tuple[int, int]:
    try:
        form = gettext.c2py(header.partition("plural=")[2].rstrip("; "))
        return form(_SINGULAR), form(_PLURAL)
    except (ValueError, ArithmeticError):
        return 0, 1
