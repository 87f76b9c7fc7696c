"""FreeRTOS applications on a Cortex-M3: instructions, RAM, flash and interrupt latency.

With no argument, builds and measures the programs of bench/freertos. With ELF files of those
programs, built with any compiler and kernel, measures these instead.
"""

import json
import re
import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from harness import BUILD, ROOT, nostack, run  # noqa: E402

SOURCES = ROOT / "bench" / "freertos"
OUTPUT_DIRECTORY = BUILD / "bench" / "freertos"
FACTS = f"--facts={SOURCES / 'newlib.facts'}"
OPTIONS = ["--rtos=freertos", FACTS, "-mcpu=cortex-m3", "-mthumb", "--specs=nano.specs",
           "--specs=nosys.specs", "-nostartfiles", "-ffunction-sections", "-fdata-sections",
           "-Wl,--gc-sections", f"-T{SOURCES / 'link.ld'}", f"-I{SOURCES}", SOURCES / "board.c"]
ROUND_COUNT = 1000
ROUND_TARGETS = {"INTERRUPT": 152, "MESSAGE": 144, "MUTEX": 40, "YIELD": 28}


def build_program(source, *options):
    elf = OUTPUT_DIRECTORY / f"{source}.elf"
    nostack("cc", *OPTIONS, *options, SOURCES / f"{source}.c", "-o", elf)
    return elf


def count_instructions(elf):
    """Runs the program, which checks its own result. Returns its count, if it prints one."""
    output = run("qemu-system-arm", "-M", "mps2-an385", "-display", "none", "-monitor", "none",
                 "-serial", "none", "-icount", "shift=5,sleep=off", "-semihosting-config",
                 "enable=on,target=native", "-kernel", elf, input="").stderr
    match = re.search(r"instructions: (\d+)", output)
    return int(match[1]) if match else None


def describe_memory(elf):
    text, data, bss = map(int, run("arm-none-eabi-size", elf).stdout.splitlines()[1].split()[:3])
    result = json.loads(nostack("check", "--json", FACTS, elf, status=None).stdout)
    stack = result["known_bytes"]
    return (f"flash {text + data}; RAM {data + bss} static + {stack} main stack = "
            f"{data + bss + stack}{'' if result['complete'] else ' (the bound is incomplete)'}")


def main():
    for elf in sys.argv[1:]:
        print(f"{elf}: instructions {count_instructions(elf)}; {describe_memory(elf)}")
    if sys.argv[1:]:
        return
    OUTPUT_DIRECTORY.mkdir(parents=True, exist_ok=True)
    print(f"{'instructions per round':24}{'-Os':>8}{'-O2':>8}{'target':>8}")
    for name, target in ROUND_TARGETS.items():
        small, fast = (count_instructions(build_program("rounds", level, f"-DROUND={name}"))
                       / ROUND_COUNT for level in ("-Os", "-O2"))
        verdict = "met" if round(min(small, fast)) <= target else "MISSED"
        print(f"{name.lower():24}{small:8.0f}{fast:8.0f}{target:8}  {verdict}")
    logger = build_program("logger", "-Os")
    count_instructions(logger)
    print(f"the logger: {describe_memory(logger)}")
    for task_count in (4, 64):
        latency = count_instructions(build_program("masked", "-Os", f"-DTASKS={task_count}"))
        print(f"longest interrupt latency with {task_count} tasks: {latency} instructions")


if __name__ == "__main__":
    main()
