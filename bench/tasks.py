"""Tasks against C++20 coroutines, Rust async, Boost.Context and hand-written state machines.

The peers take turns, round after round, and each keeps its best time. Arguments pick workloads.
"""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from harness import BUILD, CLANG, NOSTACK, ROOT, run  # noqa: E402

SOURCES = ROOT / "bench" / "tasks"
OUT = BUILD / "bench" / "tasks"
ROUNDS = 7
RIVALS = ["C++20", "Rust", "Boost"]
# Workload: its title, and how many times faster than the best rival it must be.
# None stands for "within 1.2 times the hand-written machine".
WORKLOADS = {
    "resume1": ("resume, 1 call deep", None),
    "resume8": ("resume, 8 calls deep", None),
    "resume16": ("resume, 16 calls deep", None),
    "descend": ("descend 8 calls, yield, return", 3),
    "tree": ("recursive tree generator", 2.5),
    "decoder": ("protocol decoder, per byte", 2),
    "writer": ("JSON writer, per character", 2),
    "lifetime": ("create, run and destroy", 2),
    "crowd": ("resume among a million", 1.5),
}


def build():
    OUT.mkdir(parents=True, exist_ok=True)
    main = OUT / "main.o"
    run(CLANG, "-O2", "-c", SOURCES / "main.c", "-o", main)
    cxx = ["clang++-22", "-std=c++23", "-O3", "-fno-exceptions", main]
    commands = {
        "nostack": [NOSTACK, "cc", "-O3", main, SOURCES / "tasks.c"],
        "by hand": [CLANG, "-O3", main, SOURCES / "machine.c"],
        "C++20": [*cxx, SOURCES / "coroutines.cpp"],
        "Rust": ["rustc", "--edition=2021", "-Copt-level=3", "-Cpanic=abort", "-Ccodegen-units=1",
                 "-Clto", f"-Clink-arg={main}", "-Clink-arg=-lc", SOURCES / "futures.rs"],
        "Boost": [*cxx, SOURCES / "boost.cpp", "-l:libboost_context.a"],
    }
    programs = {name: OUT / command_name(name) for name in commands}
    for name, command in commands.items():
        run(*command, "-o", programs[name])
    return programs


def command_name(peer):
    return "".join(filter(str.isalnum, peer)).lower()


def measure(programs, workload):
    times, sizes, checksums = {}, {}, {}
    for _ in range(ROUNDS):
        for name, program in programs.items():
            time, checksums[name], sizes[name] = run(program, workload).stdout.split()
            times[name] = min(float(time), times.get(name, float("inf")))
    assert len(set(checksums.values())) == 1, f"{workload}: the peers disagree: {checksums}"
    return times, sizes


def verdict(times, factor):
    if factor is None:
        ratio = times["nostack"] / times["by hand"]
        return f"{ratio:.2f} of by hand", "at most 1.2", ratio <= 1.2
    ratio = min(times[rival] for rival in RIVALS) / times["nostack"]
    return f"{ratio:.2f} times faster", f"at least {factor}", ratio >= factor


def print_row(title, cells, figure, target, is_met):
    print(f"{title:32}" + "".join(f"{cell:>9}" for cell in cells) +
          f"  {figure:20}{target:14}{'met' if is_met else 'MISSED'}", flush=True)


def main():
    programs = build()
    print(f"{'ns per operation':32}" + "".join(f"{name:>9}" for name in programs))
    for workload in sys.argv[1:] or WORKLOADS:
        title, factor = WORKLOADS[workload]
        times, sizes = measure(programs, workload)
        print_row(title, [f"{time:.2f}" for time in times.values()], *verdict(times, factor))
        if workload == "crowd":
            print_row("  bytes each, with the handle", sizes.values(), "", "at most 64",
                      int(sizes["nostack"]) <= 64)


if __name__ == "__main__":
    main()
