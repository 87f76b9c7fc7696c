"""What a call costs on the lab's machine, and how quick the lab's table and page are."""

import os
import sys
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "lab")]
from browser import start_chromium  # noqa: E402
from harness import BUILD, ROOT, nostack  # noqa: E402
from lab_page import LabPage  # noqa: E402

PROGRAM = ROOT / "bench" / "lab" / "primes.c"
OUT = BUILD / "bench" / "lab"
ROUNDS = 5

# Each with the options and the exit status of its run.
PAGES = {"fibonacci.c -DN=20": 0, "queens.c": 0, "primes.c": 0, "fibonacci.c -DN=40": 1,
         "fibonacci.c -DN=-1": 1}
MOVE_COUNT = 20
CLICK = "document.getElementById(arguments[0]).click(), document.body.getBoundingClientRect().x"


def measure_best_seconds(action):
    times = []
    for _ in range(ROUNDS):
        start = time.perf_counter()
        action()
        times.append(time.perf_counter() - start)
    return min(times)


def parse_instruction_counts(table):
    return {line.split()[0]: int(line.split()[1]) for line in table.splitlines()[1:]}


def print_figure(what, figure, target=""):
    print(f"{what:<66}{figure:>10}  {target}")


def read_rows(source, *options):
    lines = nostack("lab", source, "--variants", *options).stdout.splitlines()[1:]
    return {name: figures for name, *figures in map(str.split, lines)}


def measure_calls():
    calls = PROGRAM.with_name("calls.c")
    bare, add = read_rows(calls, "-DBARE"), read_rows(calls)
    print("| Convention | `bare()` | `add(a, b)` | Sort: instructions | calling | code cells "
          "| data cells | peak stack |\n|---" + "|--:" * 7 + "|")
    sort = read_rows(ROOT / "examples/lab/selection_sort.c")
    for name, (steps, share, _, *cells) in sort.items():
        each = [f"{float(table[name][2]):.0f}" for table in (bare, add)]
        print("|", " | ".join([f"`{name}`", *each, steps, share, *cells]), "|")


def measure_table():
    counts = parse_instruction_counts(nostack("lab", PROGRAM).stdout).values()
    seconds = measure_best_seconds(lambda: nostack("lab", PROGRAM))
    print_figure(f"table, {min(counts):,} to {max(counts):,} instructions a convention",
                 f"{seconds:.2f} s", f"under 1 s: {'met' if seconds < 1 else 'MISSED'}")


def get_cpu_seconds(driver):
    """What the page's thread has spent on scripts, style and layout since the page was opened."""
    metrics = driver.execute_cdp_cmd("Performance.getMetrics", {})["metrics"]
    return next(metric["value"] for metric in metrics if metric["name"] == "TaskDuration")


def measure_click(page, button):
    before = get_cpu_seconds(page.driver)
    page.evaluate(CLICK, button)
    return 1000 * (get_cpu_seconds(page.driver) - before)


def measure_page(page, arguments, status):
    name, *options = arguments.split()
    start = os.times()
    page.open(PROGRAM.with_name(name), *options, status=status)
    writing, opening = os.times().children_user - start.children_user, get_cpu_seconds(page.driver)
    page.choose("#second", "save-area")
    jump = measure_click(page, "end")
    steps = [measure_click(page, button) for button in ("back", "step") for _ in range(MOVE_COUNT)]
    print(f"| `{arguments}` | {page.get_step():,} | {page.path.stat().st_size / 1e6:.1f} "
          f"| {writing:.1f} | {opening:.2f} | {sum(steps) / len(steps):.0f} | {max(steps):.0f} "
          f"| {jump:.0f} |")


def measure_pages():
    OUT.mkdir(parents=True, exist_ok=True)
    print("| Program | Instructions | MB | Writing, s | Opening, s | Step, ms | Slowest | End, ms |"
          "\n|---" + "|--:" * 7 + "|")
    for arguments, status in PAGES.items():
        with start_chromium() as driver:
            driver.execute_cdp_cmd("Performance.enable", {"timeDomain": "threadTicks"})
            measure_page(LabPage(driver, OUT / "page.html"), arguments, status)


if __name__ == "__main__":
    measure_calls()
    print_figure("the lab", "measured", "target")
    measure_table()
    measure_pages()
