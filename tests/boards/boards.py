"""Helpers for the tests of boards."""

import re
import subprocess
from pathlib import Path

import pytest

from harness import EVERYTHING, nostack, run

HERE = Path(__file__).parent
BOARDS = ["mps2-an385", "mps2-an386", "microbit", "rv32-virt", "atmega328p", "atmega2560",
          "mps2-an505", "mps3-an547"]
USES = ["data", "bss", "frames", "tasks", "stack"]
# Links a Cortex-M program for an MPS2 machine with picolibc's own start-up code and script.
BARE_CORTEX_M = ["--specs=picolibc.specs", "--oslib=semihost", "--crt0=semihost",
                 "-Wl,--defsym=__flash=0,--defsym=__flash_size=0x40000",
                 "-Wl,--defsym=__ram=0x20000000,--defsym=__ram_size=0x8000"]


def on_boards(*default_boards, among=BOARDS):
    """Runs a test on `default_boards`, or on all of `among` under harness.EVERYTHING."""
    boards = among if EVERYTHING or not default_boards else default_boards
    return pytest.mark.parametrize("board", boards)


def run_on(board, *arguments, **options):
    if "input" not in options:
        options["stdin"] = subprocess.DEVNULL
    return nostack("run", f"--board={board}", *arguments, **{"timeout": 120, **options})


def emulate(machine, elf, status=0):
    return run("qemu-system-arm", "-M", machine, "-display", "none", "-monitor", "none", "-serial",
               "none", "-icount", "shift=5", "-chardev", "stdio,id=c", "-semihosting-config",
               "enable=on,target=native,chardev=c", "-kernel", elf, input="", status=status,
               timeout=60).stdout


def source(directory, text, name="program.c"):
    (directory / name).write_text(text)
    return directory / name


def read_totals(result):
    """The RAM totals that a link printed, by region. They must be complete, and add up."""
    pattern = r" \+ ".join(rf"(\d+) {use}" for use in USES)
    regions = {}
    for name, *numbers in re.findall(rf"^(\S+): {pattern} = (\d+)", result.stderr, re.MULTILINE):
        regions[name] = dict(zip([*USES, "total"], map(int, numbers)))
        assert sum(map(int, numbers[:-1])) == int(numbers[-1])
    assert regions and "at least" not in result.stderr, result.stderr
    return regions


def only_sum(result):
    (region,) = read_totals(result).values()
    return region
