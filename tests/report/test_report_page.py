"""Drives the report's page in real browsers."""

import re

import pytest
from selenium.webdriver.common.keys import Keys

from browser import BROWSERS, BrowserPage, start_browser
from harness import EVERYTHING, nostack
from report_tools import SOURCE, build, build_shell, find_line, many_functions, named, report

in_each_browser = pytest.mark.parametrize("driver", BROWSERS, indirect=True)


class ReportPage(BrowserPage):
    def open(self, program, *options):
        nostack("report", program, "--html", program.with_suffix(".html"), *options)
        self.load(program.with_suffix(".html"))
        return self

    def search(self, text):
        self.find("#search").clear()
        self.find("#search").send_keys(text)

    def list_sums(self):
        """Maps each table whose heading states bytes to those bytes, and its first column's sum."""
        return {heading.split(":")[0]: (int(re.search(r": (\d+)", heading)[1]), sum(cells))
                for heading, cells in self.evaluate("""[...document.querySelectorAll('table')].map(
                    (table) => [table.parentNode.parentNode.querySelector('h2').textContent,
                        [...table.rows].slice(1).map((row) => +row.cells[0].innerText)])""")
                if heading.endswith(" bytes")}


@pytest.fixture(scope="module")
def driver(request):
    with start_browser(getattr(request, "param", "chromium")) as started:
        yield started


@pytest.fixture
def page(driver):
    shown = ReportPage(driver)
    yield shown
    shown.check_errors()


@pytest.fixture(scope="module")
def shell(tmp_path_factory):
    return build_shell(tmp_path_factory.mktemp("shell"))


def test_the_overlay_puts_each_variable_at_its_offset(page, tmp_path):
    program = build(tmp_path, "--board=mps2-an385")
    task = named(report(program)["entries"], "radio")
    page.open(program)
    assert not re.search(r"\b(src|href)=", program.with_suffix(".html").read_text())
    assert [text.split()[-1] for text in page.get_texts(".chain button")[:2]] == [
        "receive", "listen"]
    row = page.find_all(".track")[1].rect
    scale = row["width"] / task["planned"]
    for name in ("packet", "header"):
        box, slot = page.find(".slot", name).rect, named(task["deepest"], name)
        assert (box["x"] - row["x"], box["width"]) == pytest.approx(
            (slot["offset"] * scale, slot["bytes"] * scale), abs=2)
    waits = page.find("#slots tr", "header").text
    assert all(f"radio.c:{find_line(mark)}" in waits for mark in ("receive", "pointer"))

    page.find("#areas button", "work").click()
    assert "scratch" in page.get_texts(".slot")
    page.find("#graph g", "receive").click()
    assert page.get_texts("#graph .name") == ["radio", "receive", "use"]
    page.find("nav button", "main").click()
    assert "name" in page.get_texts(".slot")


@in_each_browser
def test_the_picture_and_the_tables_explain_the_total(page, shell):
    result, sums = report(shell), page.open(shell).list_sums()
    page.save_screenshot("report")
    assert len(sums) == 4 and all(stated == total for stated, total in sums.values()), sums
    assert sums["Native stack"][0] == result["ram"]["stack"]
    assert sums["Native stack"][0] + sums["Globals"][0] == result["ram_bytes"]
    width = sum(box.rect["width"] for box in page.find_all(".region .use-stack"))
    assert width / page.find(".region").rect["width"] == pytest.approx(
        result["ram"]["stack"] / result["ram_bytes"], abs=0.01)
    page.find(".region button", "snprintf").click()
    assert page.is_in_view(page.find("#stack tr.found", "snprintf"))
    page.find(".region button", "shell_memory").send_keys(Keys.ENTER)
    assert page.is_in_view(page.find("#globals tr.found", "shell_memory"))
    page.find("nav button", "shell").click()
    page.save_screenshot("report-task")


@in_each_browser
def test_search_finds_every_function_and_narrows_every_table(page, shell):
    page.open(shell)
    for name, kind in [("read_line", "inlined"), ("execute", "inlined"), ("snprintf", "native")]:
        page.search(name.upper())
        assert page.get_texts("tbody tr") and all(name in row for row in page.get_texts("tbody tr"))
        page.find("nav button", name + kind).send_keys(Keys.ENTER)
        assert page.is_in_view(page.find("tr.found", name))
    assert re.fullmatch(r"Native stack: \d+ of \d+ bytes", page.get_texts("#stack h2")[0])
    page.save_screenshot("report-search")


@in_each_browser
def test_a_phone(page, shell):
    page.resize(390, 800)
    page.open(shell)
    assert page.list_layout_faults("h1, h2, th, td, .chain > button, nav span") == []
    labels = page.get_texts(".chain > button")
    assert len(set(labels)) == len(labels) > 2
    for name in ("title", "entry", "slots", "pointers"):
        page.evaluate("arguments[0].scrollIntoView()", page.find(f"#{name}"))
        page.save_screenshot(f"report-phone-{name}")


def test_changes_come_first(page, tmp_path):
    before = build(tmp_path, name="before")
    page.open(build(tmp_path, packet=264), "--against", before)
    assert page.get_texts("h2")[0].startswith("Changes since")
    assert page.is_in_view(page.find("#changes tr", "200264+64variablepacketradio"))
    page.save_screenshot("report-changes")
    page.search("NOISE")
    assert page.get_texts("nav button") == ["noisein listen"]
    assert page.get_texts(".slot.found") == ["noise"]
    page.find("nav button", "noise").click()
    assert page.get_texts("#function-title") == ["Calls around listen"]


def test_names_and_paths_stay_text(page, tmp_path):
    path = "</script><img src=x onerror=window.broken=1><!--"
    odd = 'char odd[9000] __asm__("<b>&amp;") __attribute__((used));'
    page.open(build(tmp_path, source=f'#line 1 "{path}"\n{odd}\n{SOURCE}', name="<i>&lt;"))
    assert page.evaluate("window.broken") is None
    assert page.get_texts("img, b, h1 i") == []
    assert page.get_texts("h1")[0].endswith("<i>&lt;")
    assert "<b>&amp;" in page.get_texts("td")
    assert any(cell.startswith(path) for cell in page.get_texts("td"))


def test_the_page_does_not_grow_with_the_program(page, tmp_path):
    count = 5000 if EVERYTHING else 500
    program = build(tmp_path, "-O0", source=many_functions(count))
    assert len(report(program)["functions"]) > count
    page.open(program)
    for typed in ("f", f"{count - 1}"):
        page.find("#search").send_keys(typed)
        assert len(page.get_texts("body *")) < 2000
    assert page.get_texts("nav button")[0] == f"f{count - 1}"
    assert page.get_texts(".chain button")[0].endswith(f"f{count - 1}")
