"""Every program of gcc.c-torture/execute that clang passes must pass."""

import random
import subprocess

import pytest
from harness import EVERYTHING, select_stack_modes, skip_without_oracle
from oracle import HOSTS, build, build_native, execute
from torture import FLAGS, own_options, programs

LEVELS = [["-O0"], ["-O2"], ["-O2", "-fno-inline"]]
CASES = [(program, host, level) for program in programs() for host in HOSTS for level in LEVELS
         if host == "x86-64" or "-fno-inline" not in level]
if not EVERYTHING:
    CASES = random.Random(1).sample(CASES, 120)


def clang_passes(program, flags, host, output):
    if build_native(output, program, *flags, host=host, status=None).returncode:
        return False
    try:
        return execute(output, host=host, status=None, timeout=20).returncode == 0
    except subprocess.TimeoutExpired:
        return False


@pytest.mark.parametrize("program, host, level", CASES,
                         ids=[f"{p.stem} {host} {''.join(level)}" for p, host, level in CASES])
def test_torture(program, host, level, tmp_path):
    flags = [*level, *own_options(program), *FLAGS]
    try:
        for mode in select_stack_modes(CASES.index((program, host, level))):
            build(tmp_path / "planned", mode, program, *flags, host=host)
            execute(tmp_path / "planned", host=host, timeout=60)
    except (AssertionError, subprocess.TimeoutExpired):
        # With no inlining, only a compiler that sees the whole program optimises across calls.
        whole = ["-flto"] * ("-fno-inline" in level)
        if clang_passes(program, flags + whole, host, tmp_path / "native"):
            raise
        skip_without_oracle("clang fails it too")
