"""gcc's build of the portable C against gcc's build of the source, and how writing it grows."""

import argparse
import shlex
import sys
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE / "plain"), str(HERE.parent / "tests")]
from builds import measure  # noqa: E402
from harness import BUILD, NOSTACK, nostack, run  # noqa: E402
from host import measure_best, generate_program, choose_round_count  # noqa: E402
from programs import PROGRAMS, unpack  # noqa: E402

OUT = BUILD / "bench" / "emit"
GCC = ["gcc", "-O2"]
# SSE intrinsics have no portable form, so both builds take these libraries' plain C.
NO_SIMD = ["-DSTBI_NO_SIMD", "-DXXH_VECTOR=0"]


def measure_times(program, options):
    source, file, written = (OUT / f"{program.name}{end}" for end in ["", ".c", "-written"])
    run(*GCC, "-flto", *NO_SIMD, *program.arguments, "-lm", "-o", source)
    nostack("cc", "--emit=c", "-O2", *options.extra, *NO_SIMD, *program.arguments, "-o", file)
    run(*GCC, file, "-lm", "-o", written, timeout=3600)
    rounds = choose_round_count(source)
    usages = measure_best([(source, rounds), (written, rounds)], options.repeats)
    assert usages[0].output == usages[1].output, f"{program.name}: the outputs differ"
    return [1000 * usage.seconds for usage in usages]


def measure_speed(programs, options):
    print(f"{'CPU ms, gcc -O2':18}{'source':>9}{'file':>9}{'ratio':>9}")
    ratios = []
    for program in programs:
        source, written = measure_times(program, options)
        ratios.append(written / source)
        name = program.name + "*" * program.held_out
        print(f"{name:18}{source:9.1f}{written:9.1f}{ratios[-1]:9.2f}", flush=True)
    print(f"{'geometric mean':36}{geometric_mean(ratios):9.2f}  (target 1.15)")


def measure_growth():
    print(f"\n{'Writing':18}{'CPU s':>9}{'MiB':>9}{'KiB of C':>9}")
    for shape in ["chain", "bush"]:
        rows = []
        for count in [2000, 20000]:
            file = OUT / f"{shape}.c"
            usage = measure(NOSTACK, "cc", "--emit=c", "-O2", generate_program(shape, count),
                            "-o", file)
            rows.append([usage.seconds, usage.kibibytes / 1024, file.stat().st_size / 1024])
            print(f"{f'{shape} of {count}':18}" + "".join(f"{value:9.1f}" for value in rows[-1]))
        print(f"{'growth':18}" + "".join(f"{many / few:9.1f}" for few, many in zip(*rows)) +
              "  (10 is linear)", flush=True)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help="a program, or 'growth'")
    parser.add_argument("--repeats", type=int, default=7, help="take the best of so many runs")
    parser.add_argument("--extra", type=shlex.split, default=[], help="more options for nostack")
    options = parser.parse_intermixed_args()
    if unknown := set(options.names) - {program.name for program in PROGRAMS} - {"growth"}:
        parser.error(f"no program is called {', '.join(sorted(unknown))}")
    unpack()
    OUT.mkdir(parents=True, exist_ok=True)
    programs = [p for p in PROGRAMS if p.name in options.names or not options.names]
    if programs:
        measure_speed(programs, options)
    if "growth" in options.names or not options.names:
        measure_growth()


if __name__ == "__main__":
    main()
