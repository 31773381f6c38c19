"""Any supported form of parallel text, as rows."""

from collections.abc import Iterator

from snakemt.config.jobs import Reading
from snakemt.corpus.aligned import read_aligned
from snakemt.corpus.delimited import read_delimited
from snakemt.corpus.rows import Row


def read_rows(settings: Reading) -> Iterator[Row]:
    text = settings.text
    if text.files:
        paths = [path for language in settings.languages for path in text.files[language]]
        return read_aligned(paths, text.encoding)
    assert text.file
    return read_delimited(text.file, settings)


def tidied(text: str) -> str:
    """Without outer white space, or the line breaks that a table's cell may hold."""
    return text.strip().replace("\n", " ")
