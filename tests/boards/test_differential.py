"""The host's differential programs, GCC's torture programs and csmith, on every board."""

import random
import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from boards import BOARDS, HERE, run_on, source
from harness import CLANG, EVERYTHING, nostack, run, skip_without_oracle

COMPILER_TESTS = HERE.parent / "compiler"
sys.path.insert(0, str(COMPILER_TESTS))
import torture  # noqa: E402
from for_boards import PROGRAMS, flags_for, needs_avr_gcc, run_on_host, shrunk  # noqa: E402
from random_calls import Writer  # noqa: E402

ARM = ["arm-none-eabi-gcc", "-specs=picolibc.specs"]
GCC = {
    "mps2-an385": [*ARM, "-mcpu=cortex-m3"],
    "mps2-an386": [*ARM, "-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"],
    "mps2-an505": [*ARM, "-mcpu=cortex-m33", "-mfloat-abi=hard"],
    "mps3-an547": [*ARM, "-mcpu=cortex-m55", "-mfloat-abi=hard"],
    "microbit": [*ARM, "-mcpu=cortex-m0"],
    "rv32-virt": ["riscv64-unknown-elf-gcc", "-specs=picolibc.specs", "-march=rv32imac",
                  "-mabi=ilp32"],
    "atmega328p": ["avr-gcc", "-mmcu=atmega328p"],
    "atmega2560": ["avr-gcc", "-mmcu=atmega2560"],
}
OPTION_SETS = [["-O0", "--stack=none"], ["-O2", "-fno-inline", "--stack=none"], ["-Os"],
               ["-O1", "-fno-inline", "--stack=none", "--island-size=100"],
               ["-Oz", "--stack=shared"]]
TOO_LARGE = re.compile("does not fit|not within region|overflowed|will not fit")


def select_sample(cases, count):
    return cases if EVERYTHING else random.Random(1).sample(cases, count)


def run_bounded(directory, board, *arguments, depth, array):
    """Declares the bounds that the compiler requests, and runs the program."""
    result = run_on(board, "--verify", *arguments, status=None, timeout=60)
    facts = {f"{kind} {name} {depth if kind == 'recursion' else array}\n"
             for kind, name in re.findall(r"'(recursion|allocation) (\S+) N'", result.stderr)}
    if facts:
        path = source(directory, "".join(sorted(facts)), "facts")
        result = run_on(board, "--verify", f"--facts={path}", *arguments, status=None, timeout=60)
    if result.returncode == 1 and TOO_LARGE.search(result.stderr) and not board.startswith("mps"):
        skip_without_oracle("the program is larger than the part")
    return result


def run_clang_build(directory, board, *arguments):
    """Runs the code that clang generates with the options that nostack passes to it."""
    commands = nostack("cc", "-v", f"--board={board}", "-fsyntax-only", "-xc", "/dev/null").stderr
    clang = shlex.split(next(line for line in commands.splitlines() if CLANG in line))
    run(*clang[:clang.index("-fsyntax-only")], *arguments, "-c", "-o", directory / "clang.o",
        status=None)
    return run_object(board, directory / "clang.o", timeout=20)


def run_object(board, path, timeout):
    """nostack only links and runs another compiler's object. Returns None on a timeout."""
    try:
        return run_on(board, path, "-lm", status=None, timeout=timeout)
    except subprocess.TimeoutExpired:
        return None


@pytest.mark.parametrize("name, board, options", select_sample(
    [(name, board, options) for name in PROGRAMS for board in BOARDS for options in OPTION_SETS],
    6), ids=str)
def test_program(tmp_path, name, board, options):
    is_avr = board.startswith("atmega")
    program, depth, array = shrunk(tmp_path, name, is_avr)
    if name.startswith("tasks") and board == "atmega328p":
        skip_without_oracle("two such tasks do not fit in the part's heap")
    flags = flags_for(is_avr)
    result = run_bounded(tmp_path, board, *options, program, *flags, "-lm", depth=depth,
                         array=array)
    assert result.returncode == 0, result.stderr
    if not (is_avr and needs_avr_gcc(name)):
        assert result.stdout == run_on_host(tmp_path, program)
    else:
        native, larger_board = tmp_path / "native.o", "atmega2560"  # gcc's build needs more RAM
        run(*GCC[larger_board], "-Os", "-std=gnu11", "-w", "-c", program, "-o", native)
        assert result.stdout == run_on(larger_board, native, *flags, "-lm").stdout


@pytest.mark.parametrize("seed", range(240 if EVERYTHING else 3))
def test_random_calls(tmp_path, seed):
    # An int has 16 bits on AVR.
    text = re.sub(r"\bunsigned\b(?! (char|short|long))", "unsigned long", Writer(seed).program())
    program = source(tmp_path, text.replace("%u", "%lu").replace("%x", "%lx"))
    board = BOARDS[seed % len(BOARDS)]
    options = OPTION_SETS[seed % 5]
    depth = 900 if board.startswith(("mps", "rv32")) else 400
    result = run_bounded(tmp_path, board, *options, "-w", program, depth=depth, array=400)
    assert (result.returncode, result.stdout) == (0, run_on_host(tmp_path, program)), result.stderr


@pytest.mark.parametrize("seed", range(1, 301 if EVERYTHING else 9))
def test_csmith(tmp_path, seed):
    board, program = BOARDS[seed % len(BOARDS)], tmp_path / "random.c"
    small = ["--max-funcs", "4", "--max-array-dim", "2", "--max-array-len-per-dim", "4"]
    # gcc and clang pack bit-fields differently, and a union's bytes can show it.
    width = 2 if board.startswith("atmega") else 4
    source(tmp_path, f"integer size = {width}\npointer size = {width}\n", "platform.info")
    run("csmith", "--seed", seed, "--no-unions", "--no-argc",
        *small * (not board.startswith("mps")), "-o", program, cwd=tmp_path)
    flags = ["-w", "-I/usr/include/csmith"]
    run(*GCC[board], "-O1", *flags, "-c", program, "-o", tmp_path / "native.o")
    expected = run_object(board, tmp_path / "native.o", timeout=5)
    if not expected or TOO_LARGE.search(expected.stderr):
        skip_without_oracle("the program is too large or too slow for the part")
    if width == 2 and "checksum" not in expected.stdout:
        skip_without_oracle("gcc's build does not finish with an int of 16 bits")
    result = run_bounded(tmp_path, board, *OPTION_SETS[seed % 5], *flags, program, depth=1, array=1)
    if width == 2 and result.stdout != expected.stdout:
        native = run_clang_build(tmp_path, board, OPTION_SETS[seed % 5][0], *flags, program)
        if (tmp_path / "clang.o").exists() and native and native.stdout != expected.stdout:
            skip_without_oracle("clang and gcc disagree: csmith shifts an int by up to 31 bits")
    assert "checksum" in result.stdout and result.stdout == expected.stdout, result.stderr


@pytest.mark.parametrize("program, board, options", select_sample(
    [(program, BOARDS[(index + offset) % len(BOARDS)], OPTION_SETS[(index + offset) % 5])
     for offset in (0, 3) for index, program in enumerate(torture.programs())], 12),
    ids=lambda value: value.stem if isinstance(value, Path) else str(value))
def test_torture(tmp_path, program, board, options):
    flags = [*torture.own_options(program), *torture.FLAGS]
    is_large = board.startswith(("mps", "rv32"))
    try:
        result = run_bounded(tmp_path, board, *options, program, *flags,
                             depth=2000 if is_large else 20, array=8000 if is_large else 400)
        if not is_large and "passed its bound" in result.stderr:
            skip_without_oracle("the program needs more than the part has")
        assert result.returncode == 0, result.stderr
    except (AssertionError, subprocess.TimeoutExpired):
        native = run_clang_build(tmp_path, board, options[0], *flags, program)
        if native and native.returncode == 0:
            raise
        skip_without_oracle("clang fails it too")
