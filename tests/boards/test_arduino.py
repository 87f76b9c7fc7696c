"""Sketches on Debian's Arduino core, built with only CC and CXX changed. gcc is the oracle."""

import pytest

from boards import HERE, run_on
from harness import EVERYTHING, NOSTACK, run

# For each sketch: its input, and a part of its output.
SKETCHES = {
    "console": ("GAIN 2\nstore 1234\nled 1\nquit 5\n", "gain=-3.750\n1234000\non\n"),
    "timing": ("", "20\n30\n8\n"),
    "buses": ("", "12\n4\n"),
}
BOARDS = [("atmega328p", "standard")] + [("atmega2560", "mega")] * EVERYTHING


@pytest.mark.parametrize("board, variant", BOARDS)
def test_sketches_behave_as_under_gcc(tmp_path, board, variant):
    compilers = {"gcc": [], "nostack": [f"CC={NOSTACK.with_name('nostack-cc')}",
                                        f"CXX={NOSTACK.with_name('nostack-c++')}"]}
    for name, settings in compilers.items():
        (tmp_path / name).mkdir()
        build = run("make", "-s", "-f", HERE / "arduino" / "Makefile", f"MCU={board}",
                    f"VARIANT={variant}", *settings, cwd=tmp_path / name)
    assert build.stderr.count(" stack = ") == len(SKETCHES)
    assert "compiled by gcc" not in build.stderr
    for sketch, (text, excerpt) in SKETCHES.items():
        expected, actual = (run_on(board, tmp_path / name / f"{sketch}.elf", input=text).stdout
                            for name in compilers)
        assert actual == expected and excerpt in expected
