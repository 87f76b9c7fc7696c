"""Recursion with no declared depth gets the RAM that is left, and faults before it overflows."""

import re

import pytest

from boards import HERE, run_on
from harness import EVERYTHING, nostack

PROGRAM = HERE / "stack_guard.c"
RAM_BYTES = {"microbit": 16 << 10, "atmega328p": 2 << 10, "atmega2560": 8 << 10,
             "rv32-virt": 2 << 20, "mps3-an547": 512 << 10}


@pytest.mark.parametrize("board, uses_heap", [
    (board, uses_heap) for board in RAM_BYTES for uses_heap in (0, 1)
] if EVERYTHING else [("microbit", 1), ("rv32-virt", 0), ("atmega328p", 1)])
def test_endless_recursion_faults_with_memory_intact(board, uses_heap):
    result = run_on(board, "-Os", f"-DUSES_HEAP={uses_heap}", PROGRAM, status=9)
    assert "at least" in result.stderr and "not complete" not in result.stderr
    stack_bytes = int(re.fullmatch(r"intact after (\d+) bytes\n", result.stdout)[1])
    assert stack_bytes > RAM_BYTES[board] * (0.2 if uses_heap else 0.5)


def test_no_total_is_proven(tmp_path):
    command = ["cc", "--board=microbit", "-Os", "-DUSES_HEAP=0", PROGRAM, "-o", tmp_path / "elf"]
    assert "declared depth" in nostack(*command, "--max-ram=16K", status=1).stderr
    nostack(*command)
    assert '"stack_bytes": null' in nostack("check", "--json", tmp_path / "elf", status=None).stdout
