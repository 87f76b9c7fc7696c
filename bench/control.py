"""What a try and a throw cost, beside clang++, and what the crash report of -g costs."""

import sys
from pathlib import Path
from statistics import geometric_mean

HERE = Path(__file__).resolve().parent
sys.path[:0] = [str(HERE / "plain"), str(HERE.parent / "tests")]
from harness import BUILD, CLANG, NOSTACK, run  # noqa: E402
from host import measure_best, choose_round_count  # noqa: E402
from programs import PROGRAMS, unpack  # noqa: E402

SOURCE = HERE / "control" / "throw.c"
OUT = BUILD / "bench" / "control"
COMPILERS = {"clang++": [CLANG, "--driver-mode=g++", "-xc++"],
             "nostack, C++": [NOSTACK, "cc", "-xc++"], "nostack, C": [NOSTACK, "cc"]}
CASES = {"no try": ("return", "-DPLAIN"), "try, no throw": ("return",), "throw": ("throw",),
         "8 calls with cleanups": ("return", "-DPLAIN", "-DCLEANUPS"),
         "throw through them": ("throw", "-DCLEANUPS")}
TRACED = ["png_decode", "jpeg_decode", "truetype", "sprintf", "jsmn", "regex", "demangle", "uthash",
          "deflate", "fibonacci"]
REPEATS = 25


def time_descent(program, mode, rounds):
    time, checksum = run(program, mode, rounds).stdout.split()
    return float(time), checksum


def exceptions():
    commands = {}
    for case, (mode, *options) in CASES.items():
        for name, compiler in COMPILERS.items():
            program = OUT / str(len(commands))
            run(*compiler, "-O2", *options, SOURCE, "-o", program)
            commands[case, name] = program, mode, int(2e7 / time_descent(program, mode, 9000)[0])
        assert len({time_descent(*commands[case, name][:2], 2000)[1] for name in COMPILERS}) == 1
    turns = [{key: time_descent(*command)[0] for key, command in commands.items()}
             for _ in range(REPEATS)]
    best = {key: min(turn[key] for turn in turns) for key in commands}
    print(f"{'CPU ns, 8 calls deep':24}" + "".join(f"{name:>14}" for name in COMPILERS))
    for case in CASES:
        print(f"{case:24}" + "".join(f"{best[case, name]:14.1f}" for name in COMPILERS))
    for name in COMPILERS:
        try_cost = best["try, no throw", name] / best["no try", name]
        bare, cleaning = (best[case, "clang++"] / best[case, name]
                          for case in ["throw", "throw through them"])
        print(f"{name}: a try takes {try_cost:.2f} times as long as none; a throw is {bare:.0f} "
              f"times as fast as clang++'s, and {cleaning:.0f} with cleanups")


def crash_reports():
    unpack()
    print(f"\n{'-O2 -g, against --no-crash-report':36}{'time':>8}{'code and data':>14}")
    rows = []
    for program in (program for program in PROGRAMS if program.name in TRACED):
        pair = [OUT / "without", OUT / "with"]
        for path, extra in zip(pair, [["-g", "--no-crash-report"], ["-g"]]):
            run(NOSTACK, "cc", "-O2", *extra, *program.arguments, "-lm", "-o", path)
        rounds = choose_round_count(pair[0])
        without, traced = measure_best([(path, rounds) for path in pair], 9)
        assert without.output == traced.output
        sizes = [sum(map(int, run("llvm-size-22", path).stdout.split()[6:8])) for path in pair]
        rows.append((traced.seconds / without.seconds, sizes[1] / sizes[0]))
        print(f"{program.name:36}{rows[-1][0]:8.2f}{rows[-1][1]:14.2f}", flush=True)
    time, size = map(geometric_mean, zip(*rows))
    print(f"{'geometric mean':36}{time:8.2f}{size:14.2f}")


if __name__ == "__main__":
    OUT.mkdir(parents=True, exist_ok=True)
    exceptions()
    crash_reports()
