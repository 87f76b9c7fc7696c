"""The check is complete and sound on what nostack itself builds."""

import pytest

import random_pointers
from check_tools import build, check, assert_proven, write
from harness import EVERYTHING, ROOT, nostack

BOARDS = {"microbit": "cortex-m0", "mps2-an385": "cortex-m3", "mps2-an386": "cortex-m4f",
          "rv32-virt": "rv32imac", "atmega328p": "atmega328p", "atmega2560": "atmega2560"}


@pytest.mark.parametrize("board", BOARDS)
def test_islands_and_their_dispatch(tmp_path, board):
    for seed in range(30 if EVERYTHING else 1):
        # The rest of a link could hand any pointer to a function that the object exports.
        text = random_pointers.generate_program(seed)
        text = text.replace("static NOINLINE", "NOINLINE")
        source = write(tmp_path / "own.c",
                       text.replace("#define NOINLINE", "#define NOINLINE static"))
        nostack("cc", f"--board={board}", ["-Os", "-O0", "-O2"][seed % 3], "-w", "--emit=obj",
                source, "-o", tmp_path / "own.o")
        assert_proven(BOARDS[board],
                      build(BOARDS[board], tmp_path / "a.elf", link=[tmp_path / "own.o"]))


@pytest.mark.parametrize("board", BOARDS if EVERYTHING else ["microbit", "rv32-virt", "atmega328p"])
def test_the_scheduler_with_printf_and_a_table_of_commands(tmp_path, board):
    nostack("cc", f"--board={board}", "-Os", ROOT / "examples" / "shell" / "shell.c", "-o",
            tmp_path / "a.elf")
    assert check(tmp_path / "a.elf")["unknown"] == []
