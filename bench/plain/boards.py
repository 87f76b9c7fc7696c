"""The measures of firmware: call RAM, flash, and instructions or cycles on the emulators."""

import functools
import json

from builds import BOARD_WAYS, CORTEX_M3, build
from harness import nostack, run


@functools.cache
def run_firmware(elf, board):
    return [int(line, 16) for line in
            nostack("run", f"--board={board}", elf, input="").stdout.split()]


def build_all(program, options, board):
    return [build(program, way, board, options.extra) for way in BOARD_WAYS]


def measure_call_ram(program, options):
    """The painted peak of the stack, plus the static frames."""
    elfs = build_all(program, options, CORTEX_M3)
    frames = [0, *(json.loads(nostack("report", elf, "--json").stdout)["frame_bytes"]
                   for elf in elfs[1:])]
    return [run_firmware(elf, CORTEX_M3)[0] + size for elf, size in zip(elfs, frames)]


def measure_flash(program, options):
    sizes = run("arm-none-eabi-size", *build_all(program, options, CORTEX_M3)).stdout
    return [sum(map(int, line.split()[:2])) for line in sizes.splitlines()[1:]]


def measure_cost(program, options, board):
    outputs = [run_firmware(elf, board)[-2:] for elf in build_all(program, options, board)]
    assert len({digest for digest, _ in outputs}) == 1, f"the outputs differ: {outputs}"
    return [count for _, count in outputs]
