"""The report, in Chromium."""

import shutil

import pytest
from playwright.sync_api import sync_playwright
from toy import Workspace, toy_pairs

MARKUP = '</script><img src=x onerror="document.title=1"><b>bold</b>'
ARABIC = "هذا كتاب جديد على الطاولة."
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
pytestmark = pytest.mark.skipif(not CHROMIUM, reason="chromium is not installed")


@pytest.fixture(scope="module")
def page(tmp_path_factory):
    """A report on one model and nine systems."""
    space = Workspace(tmp_path_factory.mktemp("report"))
    pairs = [(MARKUP, MARKUP), ("a new book", ARABIC), ("long", "x" * 900), *toy_pairs(80)[40:]]
    outputs = "".join(target.replace("zwei", "zwo") + "\n" for _, target in pairs)
    names = [f"a-vendor-with-a-long-name-{number}" for number in range(9)]
    systems = dict.fromkeys(names, space.write("vendor.de", outputs))
    space.config["test"]["final"] = space.aligned("test", pairs) | {"systems": systems}
    space.cleaned([*toy_pairs(1580)[80:], (MARKUP, "eins")])
    space.trained()
    space.report()
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=CHROMIUM).new_page()
        page.seen = []
        page.on("request", lambda request: page.seen.append(request.url))
        page.on("console", lambda message: page.seen.append(message.text))
        page.on("pageerror", lambda error: page.seen.append(error))
        page.goto(space.results.report.as_uri())
        yield page


def test_it_loads_nothing_and_corpus_text_stays_text(page):
    assert page.seen == [page.url] and "snakemt" in page.title()
    assert not page.locator("img, dd b").count()
    assert page.locator("#lines dd").first.text_content() == MARKUP


def test_sentences_can_be_searched_and_differences_are_marked(page):
    page.fill("#search", "ZWO")
    rows = page.locator("#lines dl").all()
    assert 0 < len(rows) <= 20 and all(
        row.locator("dd").last.locator("mark").all_text_contents() == ["zwo"] for row in rows
    )
    page.fill("#search", "")
    page.click("#more")
    assert page.locator("#lines dl").count() == 40


def test_right_to_left_text_runs_from_the_right(page):
    cell = page.locator("#lines dd", has_text=ARABIC).first
    assert cell.evaluate("cell => getComputedStyle(cell).direction") == "rtl"


def test_it_fits_a_phone(page):
    page.set_viewport_size({"width": 360, "height": 740})
    page.evaluate("document.querySelectorAll('details').forEach(part => part.open = true)")
    assert page.evaluate("document.documentElement.scrollWidth") <= 360
