"""Structured files: the same pairs from each, and each format's own traps."""

import bz2
import csv
import io
import json
import lzma
import zipfile
from xml.sax.saxutils import escape

import pandas as pd
import polib
import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from toy import read, tatoeba, usable

from snakemt.corpus.evaluation_set import EvaluationSet
from snakemt.errors import UserError

PAIRS = [
    *tatoeba()[:29],
    ("NA", "null"),
    ("007", "007"),
    ("1.10", "1,10"),
    ('a < b & "c"', "gru\u0308n, \\n; 'ü'"),
]
TEXTS = ["".join(pair[side] + "\n" for pair in PAIRS) for side in (0, 1)]
RECORDS = [{"id": n, "translation": {"de": b, "en": a}} for n, (a, b) in enumerate(PAIRS)]


def digest(stats):
    return stats["pairs"]["en-de"]["digest"]


def tmx(*units, doctype=""):
    return f'{doctype}<tmx version="1.4"><header srclang="en"/><body>{"".join(units)}</body></tmx>'


def unit(attributes="", **texts):
    variants = (f'<tuv xml:lang="{tag}"><seg>{text}</seg></tuv>' for tag, text in texts.items())
    return f"<tu {attributes}>{''.join(variants)}</tu>"


def xliff1(*units):
    return (
        '<xliff xmlns="urn:oasis:names:tc:xliff:document:1.2"><file source-language="en-US" '
        f'target-language="de"><body><group>{"".join(units)}</group></body></file></xliff>'
    )


def xliff2(*segments, languages='srcLang="en" trgLang="de-AT"'):
    return (
        f'<xliff xmlns="urn:oasis:names:tc:xliff:document:2.0" {languages}>'
        f"<file><unit>{''.join(segments)}</unit></file></xliff>"
    )


def segment(tag, source, target, attributes=""):
    return f"<{tag}><source>{source}</source><target {attributes}>{target}</target></{tag}>"


def spreadsheet(engine, sheets):
    content = io.BytesIO()
    with pd.ExcelWriter(content, engine=engine) as book:
        for name, rows in sheets.items():
            pd.DataFrame(rows).to_excel(book, sheet_name=name, header=False, index=False)
    return content.getvalue()


def saved_as(name):
    escaped = [tuple(map(escape, pair)) for pair in PAIRS]
    content, text = io.BytesIO(), io.StringIO()
    match name:
        case "a.csv.bz2":
            csv.writer(text, delimiter=";").writerows([("EN", "German"), *PAIRS])
            return bz2.compress(text.getvalue().encode("utf-8-sig"))
        case "a.jsonl.zst":
            lines = "\n".join(map(json.dumps, RECORDS))
            return pa.compress(lines.encode(), "zstd", asbytes=True)
        case "a.parquet":
            pq.write_table(pa.Table.from_pylist(RECORDS), content)
        case "a.xlsx" | "a.ods":
            sheets = {
                "one": [("Title", None), (None, None), ("source", "target"), *PAIRS[:9]],
                "notes": [("made", "today")],
                "two": [("de", "en"), *(pair[::-1] for pair in PAIRS[9:])],
            }
            return spreadsheet("odf" if name == "a.ods" else "openpyxl", sheets)
        case "a.tmx.xz":
            units = (unit(fr="non", DE_de=b, en=a) for a, b in escaped)
            return lzma.compress(tmx(*units).encode("utf-16"))
        case "a.xlf":
            return xliff1(*(segment("trans-unit", *pair) for pair in escaped))
        case "a.xliff":
            return xliff2(*(segment("segment", *pair) for pair in escaped))
        case "a.po":
            catalogue = polib.POFile()
            catalogue.extend(polib.POEntry(msgid=a, msgstr=b) for a, b in PAIRS)
            return str(catalogue)
        case "a.zip":
            with zipfile.ZipFile(content, "w") as archive:
                for ending, body in zip(["en", "de", "xml"], [*TEXTS, ""], strict=True):
                    archive.writestr(f"Corpus.de-en.{ending}", body)
                archive.writestr("README", "")
    return content.getvalue()


NAMES = ["a.csv.bz2", "a.jsonl.zst", "a.parquet", "a.xlsx", "a.ods", "a.tmx.xz", "a.xlf"]
NAMES += ["a.xliff", "a.po", "a.zip"]


@pytest.mark.parametrize("name", NAMES)
def test_every_format_gives_the_same_corpus_and_set(workspace, caplog, name):
    kept, _, stats = workspace.cleaned(PAIRS)
    assert len(kept) == len(PAIRS)
    text = {"file": workspace.write(name, saved_as(name))}
    workspace.config |= {"corpora": {"toy": text}, "test": {"final": text}}
    other, _, other_stats = workspace.cleaned()
    assert other[["en", "de"]].equals(kept[["en", "de"]]) and digest(other_stats) == digest(stats)
    stored = EvaluationSet.load(workspace.results.evaluation_set("test", "final", "en-de"))
    assert (stored.sources, stored.references) == (list(kept.en), [list(kept.de)])
    assert ("sheets notes" in caplog.text) == name.endswith(("xlsx", "ods"))


@pytest.mark.parametrize("name", NAMES)
def test_a_cut_off_file_is_named(workspace, name):
    content = saved_as(name)
    with pytest.raises(UserError, match=name):
        read(file=workspace.write(name, "not this format" if name == "a.po" else content[:-40]))


def test_a_glob_or_a_list_is_one_corpus(workspace):
    for name, part in ("p1", PAIRS[:9]), ("p2", PAIRS[9:]):
        workspace.aligned(name, part)
    files = {side: str(workspace.folder / f"p?.{side}") for side in ("en", "de")}
    workspace.config["corpora"]["toy"] = {"files": files}
    assert list(workspace.cleaned()[0].line) == list(range(1, 34))
    both = [workspace.write(name, saved_as(name)) for name in ("a.po", "a.zip")]
    workspace.config["corpora"]["toy"] = {"file": both}
    assert workspace.cleaned()[2]["dropped"]["duplicate"] == 33


def test_inline_codes_are_removed_or_become_placeholders(workspace):
    def bold(x, i, text):
        return f'<bpt x="{x}" i="{i}">&lt;b></bpt>{text}<ept i="{i}">&lt;/b></ept>'

    picture = '<ph x="3">&lt;img alt="<sub>cat</sub>"/></ph>'
    english = f"A {bold(1, 1, 'black')} {bold(2, 2, 'cat')}{picture}naps."
    german = f"{bold(2, 1, 'Katze')} {picture} <hi>in</hi> {bold(1, 2, 'Schwarz')}."
    file = workspace.write("a.tmx", tmx(unit(en=english, de=german)))
    assert usable(read(file=file)) == [("A black cat naps.", "Katze in Schwarz.")]
    assert usable(read(file=file, inline_codes="placeholders")) == [
        ("A {1}black{2} {3}cat{4}{5}naps.", "{3}Katze{4} {5} {6}in{7} {1}Schwarz{2}.")
    ]
    source = '<pc id="a">Hi</pc>\n  <mrk id="m">you</mrk><ph id="b"/><cp hex="21"/>'
    file = workspace.write("a.xlf", xliff2(segment("segment", source, '<ph id="b"/>Du')))
    assert usable(read(file=file)) == [("Hi you!", "Du")]
    assert usable(read(file=file, inline_codes="placeholders")) == [("{1}Hi{2} you{3}!", "{3}Du")]


def test_unfinished_entries_are_marked(workspace):
    po = (
        'msgid ""\nmsgstr "Content-Type: text/plain; charset=CP1252\\n"\n\n'
        '#, fuzzy\nmsgid "a"\nmsgstr "b"\n\nmsgid "c"\nmsgstr ""\n\n'
        'msgid "fee"\nmsgid_plural "fees"\nmsgstr[0] "Gebühr"\nmsgstr[1] "Gebühren"\n\n'
        '#~ msgid "d"\n#~ msgstr "e"\n'
    )
    rows = read(file=workspace.write("a.po", po.encode("cp1252")))
    assert [row["problem"] for row in rows] == ["fuzzy", "untranslated", None, None, "obsolete"]
    assert usable(rows) == [("fee", "Gebühr"), ("fees", "Gebühren")] and rows[1]["line"] == 8
    states = "needs-review-translation", "new", "final"
    units = [segment("trans-unit", "a", "b", f'state="{state}"') for state in states]
    rows = read(("de", "en"), file=workspace.write("a.xlf", xliff1(*units)))
    assert [row["problem"] for row in rows] == ["fuzzy", "untranslated", None]
    assert usable(rows) == [("b", "a")]


def test_of_equal_units_the_newest_stays(workspace):
    dated = [("2019", "Go!"), ("2024", "Go."), ("2021", "Go.")]
    units = [unit(f'changedate="{year}0101T000000Z"', en=text, de="Geh.") for year, text in dated]
    workspace.config["corpora"]["toy"] = {"file": workspace.write("a.tmx", tmx(*units))}
    kept, rejected, _ = workspace.cleaned()
    assert list(kept.line) == [2] and list(rejected.rule) == ["near_duplicate", "duplicate"]


def test_entities_are_not_expanded(workspace):
    secret = workspace.write("private.txt", "private")
    doctype = f'<!DOCTYPE tmx [<!ENTITY e SYSTEM "file://{secret}">]>'
    (row,) = read(file=workspace.write("a.tmx", tmx(unit(en="a &e;", de="b"), doctype=doctype)))
    assert (row["source"], row["problem"]) == ("a", "malformed")


@pytest.mark.parametrize(
    ("name", "content", "words"),
    [
        ("a.tmx", tmx(unit(en="a", fr="b")), "languages: 'en', 'fr'"),
        ("a.tmx", tmx(unit(en="a", de_AT="b"), unit(en="a", de_CH="b")), "'de_AT', 'de_CH' is de"),
        ("a.tmx", tmx(unit(en="<hi>" * 300 + "</hi>" * 300, de="b")), "depth"),
        ("a.xlf", xliff2("<segment><source>a</source></segment>"), "only source text"),
        ("a.po", 'msgid ""\nmsgstr "Language: ru\\n"\n', "are in ru"),
        ("a.jsonl", '{"question": "a", "answer": "b"}', "keys: 'question', 'answer'"),
        ("a.json", '[\n{"en": "a", "de": "b"},\n]', "one JSON object on each line"),
    ],
    ids=range(7),
)
def test_what_cannot_be_read_names_the_cause(workspace, name, content, words):
    with pytest.raises(UserError, match=words):
        read(file=workspace.write(name, content))


def test_broken_json_lines_shift_nothing(workspace):
    text = '{"en": 1.10, "de": NaN}\n{"en": "a\n\n{"en": "b\\nc", "de": "d"}\n{"en": [], "de": "e"}'
    rows = read(file=workspace.write("a.jsonl", text))
    assert [row["line"] for row in rows if row["problem"]] == [2, 5]
    assert rows[0]["source"] == "1.10" and usable(rows) == [("b c", "d")]
