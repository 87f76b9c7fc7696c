"""How sound, complete, tight and quick `nostack check` is. Usage: check.py [PROGRAMS-PER-CORE]"""

import resource
import statistics
import sys
import tempfile
from collections import Counter
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

TESTS = Path(__file__).resolve().parent.parent / "tests"
sys.path[:0] = [str(TESTS), str(TESTS / "check")]
from check_tools import ALL_CORES, build, check  # noqa: E402
from harness import BUILD, nostack, run  # noqa: E402
from sweep import MAX_EXCESS, Case, Outcome, draw_case, examine_case  # noqa: E402

OUTPUT_DIRECTORY = BUILD / "bench" / "check"
MIB = 1 << 20
FIRST_SEED = 10000  # after those that the tests use
DEFAULT_SEED_COUNT = 445
DECODERS = """#define STB_IMAGE_STATIC
    #define STB_IMAGE_IMPLEMENTATION
    #define STBI_NO_STDIO
    #define STBI_NO_THREAD_LOCALS
    #define STBI_ASSERT(x)
    #include "/usr/include/stb/stb_image.h"
    static int get(void *from, char *to, int size) { return *to = *(char *)from; }
    static void skip(void *from, int size) { *(char *)from += size; }
    static int ended(void *from) { return *(char *)from; }
    void *decode(char *from) {
        static const stbi_io_callbacks reader = {get, skip, ended};
        int size[3];
        return stbi_load_from_callbacks(&reader, from, size, size + 1, size + 2, 0);
    }"""


def examine_in_new_directory(case: Case) -> Outcome:
    with tempfile.TemporaryDirectory(dir=OUTPUT_DIRECTORY) as directory:
        return examine_case(case, Path(directory))


def format_share(flags: list[bool]) -> str:
    return f"{sum(flags)}/{len(flags)} {100 * sum(flags) / len(flags):5.1f}%" if flags else "-"


def print_table(outcomes: list[Outcome], get_group: Callable[[Case], str]) -> None:
    print(f"\n{'':21}{'programs':>9}{'bounds':>8}{'transfers':>10}{'handlers':>9}{'misses':>7}"
          f"{'complete':>18}{'within 10%':>16}")
    for name in dict.fromkeys(get_group(outcome.case) for outcome in outcomes):
        group = [outcome for outcome in outcomes if get_group(outcome.case) == name]
        complete = [not outcome.unknown for outcome in group if outcome.is_bounded]
        tight = [outcome.excess <= MAX_EXCESS for outcome in group if outcome.excess]
        print(f"{name:21}{len(group):9}{sum(outcome.bound_count for outcome in group):8}"
              f"{sum(outcome.transfer_count for outcome in group):10}"
              f"{sum(outcome.handler_count for outcome in group):9}"
              f"{sum(bool(outcome.misses) for outcome in group):7}"
              f"{format_share(complete):>18}{format_share(tight):>16}")


def print_summary(outcomes: list[Outcome]) -> None:
    skips = Counter(outcome.skip_reason for outcome in outcomes if outcome.skip_reason)
    outcomes = [outcome for outcome in outcomes if not outcome.skip_reason]
    for get_group in (lambda case: case.core, lambda case: case.compiler, lambda case: case.kind,
                      lambda _: "all"):
        print_table(outcomes, get_group)
    excesses = [outcome.excess for outcome in outcomes if outcome.excess]
    print(f"\nbound over depth: mean {statistics.mean(excesses):.3f}, worst {max(excesses):.2f}")
    for reason, count in skips.most_common():
        print(f"skipped {count}: {reason}")
    for outcome in outcomes:
        if outcome.misses:
            print(f"{outcome.case}: {outcome.misses}")


def get_code_size(elf: Path) -> int:
    return sum(int(line.split()[1]) for line in run("size", "-A", elf).stdout.splitlines()
               if line.startswith(".text"))


def build_large_program(core: str) -> Path:
    """Copies of stb's image decoders, each under its own names, that make 1 MiB of code."""
    directory = OUTPUT_DIRECTORY / core
    directory.mkdir(parents=True, exist_ok=True)
    build(core, directory / "one.elf", DECODERS, "int main(void) {}", flags=["-O2"])
    copy_count = MIB // get_code_size(directory / "one0.o") + 1
    objects = [directory / f"copy{i}.o" for i in range(copy_count)]
    tools = "riscv64-unknown-elf-" if core == "rv32imac" else "arm-none-eabi-"
    for i, path in enumerate(objects):
        run(tools + "objcopy", f"--redefine-sym=decode=decode{i}", directory / "one0.o", path)
    calls = "".join(f"void decode{i}(char *); decode{i}(from);" for i in range(len(objects)))
    return build(core, directory / "large.elf", f"char from[9]; int main(void) {{ {calls} }}",
                 link=objects)


def measure_cpu_seconds(*arguments: object) -> float:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    nostack(*arguments, status=None)
    after = resource.getrusage(resource.RUSAGE_CHILDREN)
    return after.ru_utime + after.ru_stime - before.ru_utime - before.ru_stime


def print_speed() -> None:
    print(f"{'':11}{'code, MiB':>10}{'functions':>10}{'CPU seconds':>12}")
    for core in ("cortex-m0", "cortex-m3", "rv32imac"):
        elf = build_large_program(core)
        print(f"{core:11}{get_code_size(elf) / MIB:10.2f}{len(check(elf)['functions']):10}"
              f"{min(measure_cpu_seconds('check', elf) for _ in range(3)):12.2f}", flush=True)


def main() -> None:
    seed_count = int(sys.argv[1]) if sys.argv[1:] else DEFAULT_SEED_COUNT
    print_speed()
    cases = [draw_case(core, FIRST_SEED + i) for i in range(seed_count) for core in ALL_CORES]
    with ProcessPoolExecutor() as pool:
        outcomes = list(pool.map(examine_in_new_directory, cases))
    print_summary(outcomes)
    sys.exit(any(outcome.misses for outcome in outcomes))


if __name__ == "__main__":
    main()
