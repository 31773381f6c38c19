"""Text files: lines, aligned text, TSV and CSV."""

import gzip
import io

import pytest
from toy import read, usable

from snakemt.corpus.formats import lines
from snakemt.errors import UserError

PAIRS = [('Say "no", please.', "Sag „nein“; bitte."), ("NA", "007"), ("Yes", "Ja")]
TSV = "".join(f"{source}\t{target}\n" for source, target in PAIRS)
CSV = '"Say ""no"", please.",Sag „nein“; bitte.\nNA,007\nYes,Ja\n'


@pytest.mark.parametrize(
    ("name", "content", "settings"),
    [
        ("a.tsv", TSV, {}),
        ("a.TSV.GZ", gzip.compress(TSV.encode(), mtime=0), {}),
        ("a.tsv", "\ufeff" + TSV.replace("\n", "\r\n").rstrip(), {}),
        ("a.tsv", TSV.encode("utf-16"), {"encoding": "utf-16"}),
        ("a.tsv", "My corpus\n\nEnglish\tGERMAN\n" + TSV + "\t\n\n", {}),
        ("a.tsv", "My corpus\n" + TSV, {}),
        ("a.tsv", "de_DE\ten-US\n" + "".join(f"{b}\t{a}\n" for a, b in PAIRS), {}),
        ("a.tsv", "".join(f"1\t{b}\t{a}\n" for a, b in PAIRS), {"columns": {"en": 3, "de": 2}}),
        ("a.tsv", "Original\tÜbersetzung\n" + TSV, {"columns": {"en": 1, "de": 2}}),
        ("a.tsv", TSV.replace('Say "no", please.', '"Say ""no"", please."'), {}),
        ("a.csv", CSV, {}),
        ("a.txt", CSV, {}),
        ("a.csv", "Source,Target\n" + CSV.replace('no"", ', 'no"",\r\n'), {}),
        ("a.csv", "Title,\n,\nleft,right\n" + CSV, {"columns": {"en": "Left", "de": "right"}}),
        ("a.csv", 'en;de\n"Say ""no"", please.";"Sag „nein“; bitte."\nNA;007\nYes;Ja\n', {}),
    ],
)
def test_tables_as_people_save_them(workspace, name, content, settings):
    assert usable(read(file=workspace.write(name, content), **settings)) == PAIRS


def test_pairs_above_what_looks_like_a_header_are_accounted_for(workspace):
    rows = read(file=workspace.write("a.tsv", "Title\nSave\tSichern\nEnglish\tGerman\na\tb\n"))
    assert [(row["line"], row["problem"]) for row in rows] == [(2, "above_header"), (4, None)]


def test_quotes_in_a_tsv_are_text(workspace):
    quoted = [('"Hello', '"Hallo'), ('"Go."', '"Geh."'), ('there"', 'da"')]
    file = workspace.write("a.tsv", "".join(f"{a}\t{b}\n" for a, b in quoted))
    assert usable(read(file=file)) == quoted


def test_rows_keep_their_lines_and_broken_ones_shift_nothing(workspace):
    text = 'en,de\n"a\nb",c\nd,e,f\n"open,g\nh,i\n"j",k\n"never closed,l\nm,n\n'
    rows = read(file=workspace.write("a.csv", text))
    assert [row["line"] for row in rows if row["problem"]] == [4, 5, 8]
    assert [row["line"] for row in rows if not row["problem"]] == [2, 6, 7, 9]
    assert usable(rows) == [("a b", "c"), ("h", "i"), ("j", "k"), ("m", "n")]


@pytest.mark.parametrize(
    ("languages", "expected"),
    [
        (("en-US", "en_gb"), ("1", "2")),
        (("en-GB", "pt-BR"), ("2", "3")),
        (("zh", "fon"), ("5", "6")),
    ],
)
def test_an_exact_tag_wins(workspace, languages, expected):
    text = "en-US\tEN_GB\tpt-BR\tpt-PT\tChinese (Simplified)\tFon\n1\t2\t3\t4\t5\t6\n"
    assert usable(read(languages, file=workspace.write("a.tsv", text))) == [expected]


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.tsv", "1\ta\tb\n2\tc\td\n", "k.columns"),
        ("a.tsv", "en\tfr\na\tb\n", "'en', 'fr'"),
        ("a.tsv", "en\tde-DE\tde-AT\na\tb\tc\n", "'de-DE', 'de-AT'"),
        ("a.csv", "id,target\n1,b\n", "'id', 'target'"),
        ("a.txt", "Yes, I do.\nNo.\n", "tabs"),
        ("a.tsv", "\n", "no text"),
        ("a.tsv", TSV.encode("utf-16-le"), "encoding:"),
        ("a.tsv", "a\tb\nc\tgrün\n".encode("cp1252"), "line 2: not valid utf-8"),
        ("a.tsv", "a\tb\rc\td\r", "CR alone"),
        ("a.tsv.gz", gzip.compress(TSV.encode(), mtime=0)[:-9], "cannot be read"),
    ],
)
def test_unreadable_tables_name_the_cause(workspace, name, content, words):
    with pytest.raises(UserError, match=name) as raised:
        read(file=workspace.write(name, content))
    assert words in str(raised.value)


@pytest.mark.parametrize("block", [1, 3, 1000])
def test_only_lf_and_crlf_end_a_line(monkeypatch, block):
    monkeypatch.setattr(lines, "_BLOCK_BYTES", block)
    odd = "a\u2028b\x85c\x0bd\x0ce\rf\x1cg"
    file = io.BytesIO(f"{odd}\r\ngru\u0308n\n\nlast".encode())
    assert list(lines.split_lines(lines.text_blocks(file, "a", None))) == [odd, "grün", "", "last"]


def test_an_endless_line_is_refused(workspace):
    file = workspace.write("a.txt", "fine\n" + "x" * (lines.MAX_LINE_CHARACTERS + 1))
    with pytest.raises(UserError, match="line 2: longer than"):
        read(file=file)


@pytest.mark.parametrize("counts", [(3, 7), (7, 3), (0, 1)])
def test_unequal_files_give_both_counts(workspace, counts):
    files = {
        side: workspace.write(side, "x\n" * n) for side, n in zip(["en", "de"], counts, strict=True)
    }
    with pytest.raises(UserError, match=f"en has {counts[0]} lines but .*de has {counts[1]} lines"):
        read(files=files)
