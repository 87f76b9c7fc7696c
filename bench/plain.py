"""Plain C programs, built by nostack and, with LTO, by clang on the host and gcc on boards."""

import argparse
import shlex
import sys
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE / "plain"), str(HERE.parent / "tests")]
import boards  # noqa: E402
import host  # noqa: E402
from builds import BOARD_WAYS, CORTEX_M3, HOST_WAYS  # noqa: E402
from programs import PROGRAMS, unpack  # noqa: E402

failures = []


def print_heading(title, columns):
    print(f"\n{title}\n{'':16}" + "".join(f"{column:>11}" for column in columns) +
          "".join(f"{column + ' x':>11}" for column in columns[1:]))


def print_row(name, figures, ratios):
    texts = [f"{figure:.2f}" if isinstance(figure, float) else figure for figure in figures]
    print(f"{name:16}" + "".join(f"{text:>11}" for text in texts) +
          "".join(f"{ratio:11.3f}" for ratio in ratios), flush=True)


def compute_ratios(figures):
    return [max(figure, 1e-9) / figures[0] if figures[0] else 1.0 for figure in figures[1:]]


def judge(what, figure, target):
    verdict = "met" if figure <= target else "MISSED"
    print(f"  {what}: {round(figure, 3)}, target {target}: {verdict}")


def print_table(title, programs, figures_of, columns, mean=None, worst=None):
    """A row for each program; the first column is the baseline, and the second is judged."""
    if not programs:
        return {}
    print_heading(title, columns)
    rows = {}
    for program in programs:
        try:
            rows[program.name] = figures = figures_of(program)
            print_row(program.name + "*" * program.held_out, figures, compute_ratios(figures))
        except AssertionError as error:
            failures.append(f"{title}: {program.name}: {error}")
            print(f"{program.name:16}FAILED", flush=True)
    groups = {"tuned on": [False], "held out (*)": [True]}
    groups = {**(groups if len({p.held_out for p in programs}) > 1 else {}), "mean": [False, True]}
    for name, kinds in groups.items():
        ratios = [compute_ratios(rows[p.name]) for p in programs
                  if p.name in rows and p.held_out in kinds]
        means = [geometric_mean(column) for column in zip(*ratios)]
        print_row(name, [""] * len(columns), means)
    if rows:
        print_row("worst", [""] * len(columns), map(max, zip(*map(compute_ratios, rows.values()))))
    if rows and mean:
        judge("mean", means[0], mean)
    if rows and worst:
        name = max(rows, key=lambda name: compute_ratios(rows[name])[0])
        judge(f"worst, {name}", compute_ratios(rows[name])[0], worst)
    return rows


def speed(programs, options):
    print_table("CPU milliseconds, x86-64 -O2", [p for p in programs if not p.recursion],
                lambda program: host.measure_run_time(program, options), HOST_WAYS, 0.98, 1.1)


def size(programs, options):
    print_table("Bytes of code, x86-64 -O2", [p for p in programs if not p.recursion],
                lambda program: host.measure_code_size(program, options), HOST_WAYS, 1.1, 1.25)


def recursion(programs, options):
    print_table("CPU milliseconds of recursion, x86-64 -O2", [p for p in programs if p.recursion],
                lambda program: host.measure_run_time(program, options), HOST_WAYS, 0.8)


def floor(programs, options):
    print_table("Bytes of the plan, x86-64 -O2", [p for p in programs if not p.recursion],
                lambda program: host.measure_floor_and_plan(program, options),
                ["floor", "plan"], 1.05)
    print_table("Bytes of the plan, Cortex-M3 -Os", select_fitting(programs, CORTEX_M3),
                lambda program: host.measure_floor_and_plan(program, options, CORTEX_M3),
                ["floor", "plan"], 1.05)


def select_fitting(programs, board):
    return [program for program in programs if board in program.boards]


def ram(programs, options):
    print_table("Bytes of call RAM, Cortex-M3 -Os", select_fitting(programs, CORTEX_M3),
                lambda program: boards.measure_call_ram(program, options), BOARD_WAYS, 0.8, 1.0)


def flash(programs, options):
    print_table("Bytes of flash, Cortex-M3 -Os", select_fitting(programs, CORTEX_M3),
                lambda program: boards.measure_flash(program, options), BOARD_WAYS, 0.95, 1.1)


def make_cost_measure(board, title):
    return lambda programs, options: print_table(
        title, select_fitting(programs, board),
        lambda program: boards.measure_cost(program, options, board), BOARD_WAYS, 0.97, 1.1)


def build(programs, options):
    small = [HERE.parent / "examples" / "lab" / "selection_sort.c"]
    print_heading("Builds, x86-64 -O2", HOST_WAYS)
    for name, arguments, repeats in [("one file", small, options.repeats),
                                     *((p.name, p.arguments, 1) for p in programs
                                       if p.name == "duktape")]:
        costs = host.measure_build_cost(arguments, options, repeats)
        for unit, figures in zip(["CPU s", "MiB"], costs):
            print_row(f"{name}, {unit}", figures, compute_ratios(figures))
            judge("against clang", compute_ratios(figures)[0], 1.5)


def growth(programs, options):
    for shape in ["chain", "bush"]:
        print_heading(f"Builds of a generated {shape} of functions", HOST_WAYS)
        costs = [host.measure_build_cost([host.generate_program(shape, count)], options, 1)
                 for count in [2000, 20000]]
        for unit, few, many in zip(["CPU s", "MiB"], *costs):
            print_row(f"2,000, {unit}", few, compute_ratios(few))
            print_row(f"20,000, {unit}", many, compute_ratios(many))
            print_row("growth", [after / before for before, after in zip(few, many)], [])
            judge("growth", many[1] / few[1], 12)


MEASURES = {"ram": ram, "floor": floor, "speed": speed, "recursion": recursion,
            "arm": make_cost_measure(CORTEX_M3, "Instructions run, Cortex-M3 -Os"),
            "riscv": make_cost_measure("rv32-virt", "Instructions run, RV32 -Os"),
            "avr": make_cost_measure("atmega2560", "Cycles, AVR -Os"),
            "flash": flash, "size": size, "build": build, "growth": growth}


def main():
    names = [program.name for program in PROGRAMS]
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"Measures: {', '.join(MEASURES)}."
                                     f" Programs: {', '.join(names)}.")
    parser.add_argument("names", nargs="*", metavar="NAME", help="a measure or a program")
    parser.add_argument("--tuning", action="store_true", help="leave out the held-out programs")
    parser.add_argument("--skip", action="append", default=[], choices=names, metavar="PROGRAM")
    parser.add_argument("--repeats", type=int, default=7, help="take the best of so many runs")
    parser.add_argument("--extra", type=shlex.split, default=[], help="more options for nostack")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - set(names) - set(MEASURES):
        parser.error(f"no measure or program is called {', '.join(sorted(unknown))}")
    chosen = (set(options.names) & set(names) or set(names)) - set(options.skip)
    programs = [p for p in PROGRAMS if p.name in chosen and not (options.tuning and p.held_out)]
    unpack()
    for name in [name for name in options.names if name in MEASURES] or MEASURES:
        MEASURES[name](programs, options)
    sys.exit("\n\n".join(failures) or None)


if __name__ == "__main__":
    main()
