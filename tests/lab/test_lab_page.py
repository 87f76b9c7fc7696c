"""Drives the page in real browsers."""

import re

import pytest
from selenium import webdriver
from selenium.webdriver.common.keys import Keys

from browser import BROWSERS, start_browser
from harness import EVERYTHING, ROOT
from lab_page import LabPage
from lab_tools import EXAMPLES, lab, table, write

FAILURES = EXAMPLES / "failures"
MAX_PAGE_BYTES = 5_000_000
FIBONACCI = """#include <stdio.h>
int fib(int n) {
    return n < 2 ? n : fib(n - 1) + fib(n - 2);
}
int main(void) {
    int first = fib(N);
    int second = fib(N - 1);
    printf("%d %d\\n", first, second);
    return 3;
}
"""
in_each_browser = pytest.mark.parametrize("driver", BROWSERS, indirect=True)


@pytest.fixture(scope="module")
def driver(request):
    with start_browser(getattr(request, "param", "chromium")) as started:
        yield started


@pytest.fixture
def page(driver, tmp_path):
    shown = LabPage(driver, tmp_path / "page.html")
    yield shown
    shown.check_errors()


@in_each_browser
def test_stepping(page):
    page.open(EXAMPLES / "add.c")
    assert not re.search(r"\b(src|href)=\"(?!#)|url\(", page.path.read_text())
    page.run_to("int total")
    page.press("o")
    assert page.get_texts(".line.now") == ['printf("%d\\n", total);']
    assert page.get_cells()["total"] == "42"
    assert page.get_texts(".memory .written .name") == ["total"]
    page.run_to("int total")
    page.press(Keys.RIGHT, Keys.RIGHT, Keys.RIGHT)
    assert page.get_texts(".line.now") == ["return sum;"]
    assert page.get_texts(".frame h3") == ["main", "add"] and page.get_cells()["sum"] == "42"
    page.press(Keys.LEFT)
    assert page.get_cells()["sum"] == "0" and page.get_cells()["left"] == "20"
    page.press(Keys.END)
    assert page.get_texts("#output") == ["42"] and "exit status 0" in page.find("#position").text
    page.find("#start").click()
    page.press(Keys.DOWN, Keys.DOWN, Keys.UP)
    assert page.get_texts("#output") == [""] and page.find("#position").text.startswith("1 of")


def test_registers_are_the_machines(page):
    source = EXAMPLES / "selection_sort.c"
    trace = lab(source, "-c", "stdcall", "--trace").stdout.splitlines()
    page.open(source, "-c", "stdcall")
    for step in (200, 17, len(trace) - 1, 111, 112, 60):
        page.slide_to(step)
        acc = re.search(r"ACC=(\S+)", trace[step - 1])[1]
        sp = re.findall(r"SP=(\d+)", "\n".join(trace[:step]))[-1]
        assert page.get_texts(".registers span")[1:4] == [
            f"PC {trace[step].split()[2]}", f"ACC {acc}", f"SP {sp}"]


def test_arrows_and_two_conventions(page):
    page.open(EXAMPLES / "selection_sort.c")
    page.run_to("*right = kept")
    assert [page.count_arrows(kind) for kind in ("pointer", "return", "back")] == [3, 2, 2]
    page.save_screenshot("lab-stack")
    page.choose("#second", "save-area")
    assert page.count_arrows("forward") == 2
    for _ in range(12):
        page.press(Keys.RIGHT)
        names = [page.get_texts(f".pane:nth-child({n}) .frame h3") for n in (1, 2)]
        assert names[0] == names[1]
    page.run_to("*right = kept")
    assert len({page.get_cells(f".pane:nth-child({n}) .innermost")["kept"] for n in (1, 2)}) == 1
    page.save_screenshot("lab-pair")


def test_heap_and_descriptors(page):
    page.open(EXAMPLES / "closure.c", "-c", "overlay")
    page.run_to("return self->a")
    assert page.get_texts(".box h3").count("Heap block 3 cells") == 2
    assert page.get_cells(".memory")["code"].endswith("(line)")
    assert "line: return cell" in page.get_cells(".memory")
    page.save_screenshot("lab-heap")


def test_patched_instruction(page):
    trace = lab(EXAMPLES / "add.c", "-c", "self-modifying", "--trace").stdout
    step, target = re.search(r"(\d+) .*store add.exit\+1 .*=(\d+) \(in the code", trace).groups()
    page.open(EXAMPLES / "add.c", "-c", "self-modifying").slide_to(step)
    assert page.get_texts(".row.patched .text") == [f"jump {target}"]
    page.save_screenshot("lab-patched")
    page.press(Keys.UP)
    assert f"jump {target}" not in page.get_texts(".row .text")


def test_chart_and_diagnostics(page):
    source = EXAMPLES / "failures/static_recursion.c"
    rows = table(source)
    page.open(source)
    assert page.get_texts("#chart .reason")[1] == rows["static"]
    assert page.get_texts("#chart tr:last-child td")[1].startswith(
        f"{rows['stdcall']['instructions']:.0f} ({rows['stdcall']['share']}%")
    page.find("header a").click()
    page.save_screenshot("lab-chart")
    page.open(source, "-c", "static", "--force", status=1).find(".diagnostic").click()
    assert page.get_texts(".row.now .text") == ["store b.return"]
    assert "return address into a" in page.get_texts(".diagnostic.reached")[0]
    page.save_screenshot("lab-diagnostic")


def test_assembly(page):
    page.open(EXAMPLES / "swap.asm").run_to("*right = kept")
    assert page.get_cells(".memory")["x"] == "7"
    page.save_screenshot("lab-assembly")


def test_text_stays_text(page, tmp_path):
    markup = "</script><img src=x onerror=alert(1)><!-- & /* style */"
    source = write(tmp_path, f'#include <stdio.h>\nchar text[] = "{markup}";\n'
                   'int main(void) { printf("%s \\xff é", text); }', "<b>.c")
    page.open(source).press(Keys.END)
    assert page.get_texts("#output") == [f"{markup} \ufffd é"] and page.get_texts("h1") == ["<b>.c"]
    assert page.get_cells(".memory")["text"] == f'"{markup}"'
    assert not page.get_texts("img")


def test_access_links_and_thunks(page):
    page.open(EXAMPLES.parent / "algol/integral.a60").run_to("power := x ^ n")
    assert page.get_texts(".frame h3")[-1] == "power runs in the scope of area, at depth 2"
    assert page.get_texts(".frame h3")[2] == "integral runs in the scope of main, at depth 1"
    assert page.count_arrows("access") == 4 and page.count_arrows("back") == 4
    page.save_screenshot("lab-access-links")
    page.open(EXAMPLES.parent / "algol/swap.a60", "-c", "static").run_to("kept := x")
    assert page.get_cells()["x"] == "thunk_a_i"
    page.press(Keys.RIGHT)
    assert page.get_texts(".innermost h3") == ["thunk_a_i runs in the scope of main, at depth 1"]
    page.save_screenshot("lab-thunk")


def test_every_value_is_shown(page):
    page.open(ROOT / "tests/lab/programs/values.c").run_to("return made")
    cells = page.get_cells(".memory")
    assert [cells[f"seen[{i}]"] for i in range(6)] == list("010101") and "seen" not in cells
    assert (cells["word"], cells["word[1]"], cells["word[7]"]) == ('"hi"', "105 'i'", "0")
    assert (page.get_cells()["made.x"], page.get_cells()["made.y"]) == ("4", "8")
    variables = {re.match(r"\w+", name)[0] for name in page.get_texts(".frame .cell .name")
                 if "(temporary)" not in name and " " not in name}
    assert variables == {"length", "sizes", "word", "corner", "halved", "result", "made", "side"}
    page.save_screenshot("lab-values")


@pytest.mark.parametrize("convention", ["self-modifying"] + ["cdecl"] * EVERYTHING)
def test_a_double_in_acc_is_shown_as_one(page, convention):
    page.open(ROOT / "tests/lab/programs/values.c", "-c", convention).run_to("double halved")
    values = []
    while "printf" not in page.get_texts(".line.now")[0]:
        page.press(Keys.DOWN)
        values.append(page.get_texts(".registers span")[2].split()[1])
    assert {"5.5", "2.75"} <= set(values) and values[-1] == "2.75"
    assert max(map(len, values)) < 12


def test_long_lists_open(page, tmp_path):
    page.open(write(tmp_path, """int squares[5000];
        int down(int n) { if (n) return down(n - 1);
            return 0; }
        int main(void) { for (int i = 0; i < 5000; i++) squares[i] = i * i;
            return down(40); }"""), "-c", "cdecl").run_to("return 0")
    assert page.get_cells(".memory")["squares[4999]"] == str(4999 ** 2)
    for text in ("squares[8] to", "squares[2000] to", "squares[2500] to"):
        page.find(".group", text).click()
    assert page.get_cells(".memory")["squares[2542]"] == str(2542 ** 2)
    assert len(page.find_all(".frame")) == 8
    page.find(".group", "calls at depths 3 to 36").send_keys(Keys.ENTER)
    assert [name for name in page.get_texts(".frame .name") if name == "n"] == ["n"] * 41
    page.press(Keys.ENTER)
    assert len(page.find_all(".frame")) == 8


@pytest.mark.parametrize("name, options, status, row, change", [
    ("stack_into_data", ["--memory", "400"], 0, "ledger[99]", r"cell \d+: 500 → -?\d+ at"),
    ("static_recursion", ["-c", "static"], 1, "return address", "cell 65: 46 → 20 at step 21"),
    ("uninitialised", [], 0, "leftover", r"cell \d+ holds 4711"),
    ("dangling", [], 0, "", r"cell \d+ holds 42"),
    ("leak", [], 0, "scratch", r"cell \d+ holds \d+"),
])
def test_a_warning_marks_its_cell(page, name, options, status, row, change):
    page.open(FAILURES / f"{name}.c", "--force", "-c", "cdecl", *options, status=status)
    page.find(".diagnostic").click()
    assert page.get_texts(".memory .marked .name") == [row] and not page.find_all(".cell.written")
    assert re.match(change, page.find(".memory .change").text)
    assert page.is_in_view(page.find(".memory .marked"))
    page.save_screenshot(f"lab-{name}")
    page.press(Keys.DOWN)
    assert not page.find_all(".marked")


def test_different_results_are_pointed_out(page):
    source = FAILURES / "uninitialised.c"
    differing = [name for name, row in table(source).items() if "different" in str(row)]
    page.open(source, "-c", differing[0])
    assert len(page.get_texts("#chart .remark")) == len(differing)
    assert "from most conventions" in page.find(".pane .remark").text
    agreeing = next(name for name in table(source) if name not in differing)
    page.choose("#second", agreeing)
    page.press(Keys.END)
    assert page.get_texts(".pane .remark") == [
        f"Gives a different output from {name}." for name in (agreeing, differing[0])]
    assert page.get_texts("#output pre") == [
        f"{name}:\n{lab(source, '-c', name).stdout.strip()}" for name in (differing[0], agreeing)]
    page.save_screenshot("lab-different")


@in_each_browser
def test_keyboard(page):
    page.open(EXAMPLES / "add.c").press("o")
    assert "int total" in page.get_texts(".line.now")[0]
    page.press(Keys.TAB, Keys.UP, Keys.UP)
    page.wait_until_loaded()
    assert page.get_texts(".pane h2 .name") == ["return-stack"]
    page.press(Keys.TAB, Keys.TAB, "p")
    assert page.get_texts("#output") == ["42"]
    page.press(Keys.END)
    assert not page.find_all("main .now, .current-line")


@in_each_browser
def test_two_panes_keep_writes_and_access_links_in_view(page):
    page.open(EXAMPLES.parent / "algol/integral.a60").choose("#second", "save-area")
    page.slide_to(900)
    checked_count = 0
    for _ in range(12):
        page.press(Keys.RIGHT)
        for pane in (".pane:nth-child(1)", ".pane:nth-child(2)"):
            cells = page.get_cells(f"{pane} .innermost")
            addresses = page.get_texts(f"{pane} .memory .written .address")[:1]
            addresses += [cells[name] for name in ("access_link", "scope")
                          if cells.get(name, "NULL") != "NULL"]
            for address in addresses:
                rows = page.evaluate("""[...document.querySelectorAll(arguments[0])].filter(
                    (each) => each.textContent === arguments[1])""", f"{pane} .address", address)
                assert any(map(page.is_in_view, rows)), address
                checked_count += 1
    assert checked_count > 24
    page.save_screenshot("lab-pair-algol")


@in_each_browser
def test_a_phone(page):
    page.resize(390, 800)
    page.open(EXAMPLES / "selection_sort.c").choose("#second", "static")
    page.run_to("*right = kept")
    assert page.list_layout_faults("h1, h2, nav, #chart th, #chart td, .registers") == []
    blocks = [each.rect for each in page.find_all("h2, .timeline, .registers, .panel, footer")]
    assert all(a["y"] + a["height"] <= b["y"] + 1 for a, b in zip(blocks, blocks[1:]))
    for name, selector in [("top", "header"), ("pane", ".pane"), ("costs", "#costs")]:
        page.evaluate("arguments[0].scrollIntoView()", page.find(selector))
        page.save_screenshot(f"lab-phone-{name}")


def test_a_run_of_a_million_steps_is_recorded_whole(page, tmp_path):
    page.open(write(tmp_path, FIBONACCI), "-DN=20", "-c", "cdecl", status=3).press(Keys.END)
    assert page.get_texts("#output") == ["6765 4181"] and page.get_step() > 1_000_000
    assert page.find("#position").text.endswith("exit status 3")
    page.slide_to(543_210)
    assert page.get_step() == 543_210 and not page.find("#notice").is_displayed()


def test_a_long_run_is_recorded_in_windows(page, tmp_path):
    page.open(write(tmp_path, FIBONACCI), "-DN=23", "-c", "cdecl", "--record-step", 3_210_987,
              status=3)
    assert page.path.stat().st_size < MAX_PAGE_BYTES and "parts" in page.find("#notice").text
    page.press("o", "o")
    assert page.get_texts(".line.now") == ["int second = fib(N - 1);"]
    assert page.get_cells()["first"] == "28657"
    page.slide_to(3_210_987)
    page.press(Keys.DOWN)
    assert page.get_step() == 3_210_988

    page.choose("#second", "save-area")
    timeline = page.find(".timeline")
    assert page.get_texts(".lane span")[0] == "call depth, peak 24"
    webdriver.ActionChains(page.driver).click(timeline).perform()
    longest_count = page.evaluate("program.simulations.find(s => s.name === 'save-area').steps")
    assert page.get_step() == pytest.approx(longest_count / 2, rel=0.03)
    page.save_screenshot("lab-windows")
    page.press(Keys.END)
    assert page.get_texts("#output") == ["28657 17711"]


@pytest.mark.parametrize("convention", ["cdecl"] + ["save-area"] * EVERYTHING)
def test_checkpoints_give_the_state_of_a_run_that_stops_there(page, tmp_path, convention):
    """A run that ends within the first window has no checkpoint, and is the oracle."""
    source = write(tmp_path, """#include <stdlib.h>
        int *blocks[8]; unsigned state = 1;
        void replace(int i) { free(blocks[i]); blocks[i] = calloc(i + 1, 4); *blocks[i] = state; }
        void advance(int depth) {
            state = (state * 5 + 1) % 64;
            replace(state >> 3);
            if (depth) advance(depth - 1);
        }
        int main(void) { for (;;) advance(state % 5); }""")
    states = []
    for limit in (1_234_567, 4_100_000):
        page.open(source, "-c", convention, "--steps", limit, "--record-step", 1_234_560, status=1)
        page.slide_to(1_234_560)
        assert page.find("#notice").is_displayed() == (limit > 4_000_000)
        states.append(page.get_texts(".registers, .memory"))
    assert states[0] == states[1] and "Heap block" in states[0][1]


def test_a_missing_base_case(page, tmp_path):
    page.open(write(tmp_path, """int down(int n) { return down(n + 1) + 1; }
        int main(void) { return down(0); }"""), status=1).find(".diagnostic", "overflow").click()
    assert page.path.stat().st_size < MAX_PAGE_BYTES
    step, depth = page.get_step(), page.find(".innermost h3").get_attribute("data-depth")
    assert int(page.get_cells()["n"]) == int(depth.replace(",", "")) - 2 > 100_000
    page.press(Keys.UP)
    assert page.get_step() == step - 1
    page.save_screenshot("lab-overflow")


@pytest.mark.skipif(not EVERYTHING, reason="takes half a minute")
def test_data_and_output_that_do_not_compress(page, tmp_path):
    page.open(write(tmp_path, """#include <stdio.h>
        #include <stdlib.h>
        int noise[200000], count;
        int main(void) {
            for (; count < 200000; count++)
                printf("%d\\n", noise[count] = rand());
            return 0;
        }"""), "-c", "static").press(Keys.END)
    assert page.path.stat().st_size < MAX_PAGE_BYTES
    numbers, cells = page.result.stdout.split(), page.get_cells(".memory")
    assert (cells["count"], cells["noise[199999]"]) == ("200000", numbers[-1])
    for text in ("noise[8] to", "noise[100000] to", "noise[108000] to", "noise[108500] to"):
        page.find('.group[aria-expanded="false"]', text).click()
    assert page.get_cells(".memory")["noise[108542]"] == "not recorded"
    page.find("#output button").click()
    head, tail = re.split(r"\n\[[\d,]+ bytes are not recorded\]\n", page.get_texts("#output")[0])
    assert page.result.stdout.startswith(head) and page.result.stdout.endswith(tail + "\n")
