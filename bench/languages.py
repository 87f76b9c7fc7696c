"""Algol 60 against the same algorithms in C, and against the Algol 60 of Racket."""

import resource
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from harness import BUILD, CLANG, ROOT, nostack, run  # noqa: E402

SOURCES = ROOT / "bench" / "languages"
OUT = BUILD / "bench" / "languages"
SIZES = {"matrix": 300, "sieve": 400000, "mandelbrot": 1400, "heat": 2000, "sort": 50000}
KNUTH = 20
ROUNDS = 7

# Racket cannot call a function that has no parameters, so here B has one on both sides.
MAN_OR_BOY = """
  real procedure A(k, x1, x2, x3, x4, x5);
    value k; integer k; real x1, x2, x3, x4, x5;
  begin
    real procedure B(unused);
      value unused; integer unused;
    begin k := k - 1; B := A := A(k, B(0), x1, x2, x3, x4) end;
    if k <= 0 then A := x4 + x5 else B(0)
  end;
"""


def cpu_seconds():
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def race(commands, text):
    """The least CPU time of each command, run in turn, and what each printed."""
    times, outputs = [[] for _ in commands], [None] * len(commands)
    for _ in range(ROUNDS):
        for i, command in enumerate(commands):
            start = cpu_seconds()
            outputs[i] = run(*command, input=text).stdout.strip()
            times[i].append(cpu_seconds() - start)
    return [min(each) for each in times], outputs


def report(what, ours, theirs, ratio, target, met):
    print(f"{what:<28}{ours:>8.3f} s{theirs:>8.3f} s{ratio:>8.2f}  "
          f"{target}: {'met' if met else 'MISSED'}")


def measure_loop(name):
    algol, c = OUT / f"{name}-algol", OUT / f"{name}-c"
    nostack("cc", "-O2", SOURCES / f"{name}.a60", "-o", algol)
    run(CLANG, "-O2", SOURCES / f"{name}.c", "-o", c)
    (ours, theirs), outputs = race([[algol], [c]], str(SIZES[name]))
    assert outputs[0] == outputs[1], outputs
    report(f"{name}, against C", ours, theirs, ours / theirs, "at most 1.2", ours / theirs <= 1.2)


def racket_program(k):
    """It is compiled ahead of the runs."""
    path = OUT / f"knuth{k}.rkt"
    path.write_text(f"#lang algol60\nbegin {MAN_OR_BOY} printnln(A({k}, 1, -1, -1, 1, 0)) end\n")
    run("raco", "make", path)
    return ["racket", path]


def measure_man_or_boy():
    """Racket's start-up, which is its time for k = 0, is not counted against it."""
    source = OUT / "knuth.a60"
    source.write_text(f"begin integer k; {MAN_OR_BOY}"
                      "ininteger(0, k); outreal(1, A(k, 1, -1, -1, 1, 0)) end\n")
    nostack("cc", "-O2", source, "-o", OUT / "knuth")
    commands = [[OUT / "knuth"], racket_program(KNUTH), racket_program(0)]
    (ours, theirs, start_up), outputs = race(commands, str(KNUTH))
    assert float(outputs[0]) == float(outputs[1]), outputs
    theirs -= start_up
    report("man-or-boy, against Racket", ours, theirs, theirs / ours, "at least 2 times faster",
           theirs / ours >= 2)


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    print(f"{'Algol 60':<28}{'nostack':>10}{'peer':>10}{'ratio':>8}  target")
    for loop in SIZES:
        measure_loop(loop)
    measure_man_or_boy()
