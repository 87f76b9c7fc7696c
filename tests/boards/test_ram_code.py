"""Code that runs from RAM has no reference to flash that its source does not have."""

import re

import pytest

from boards import HERE, run_on
from harness import EVERYTHING, nostack, run

PROGRAM = HERE / "ram_code.c"
LEVELS = ["-O2", "-Oz"] + ["-O1", "-O3", "-Os"] * EVERYTHING


@pytest.mark.parametrize("level", LEVELS)
def test_flash_is_unreadable_while_it_runs(level):
    run_on("mps2-an386", level, PROGRAM)


@pytest.mark.parametrize("level", LEVELS[:None if EVERYTHING else 1])
@pytest.mark.parametrize("options", ["--board=microbit",
                                     "--board=rv32-virt -march=rv32imafdc -mabi=ilp32d"])
def test_no_relocation_refers_to_flash(tmp_path, options, level):
    elf = tmp_path / "elf"
    nostack("cc", *options.split(), level, "-Wl,--emit-relocs", PROGRAM, "-o", elf)
    data = re.search(r"\.data +PROGBITS +(\w+)", run("readelf", "-SW", elf).stdout)
    relocations = run("readelf", "-rW", elf).stdout.split(".data' at")[1].split("\n\n")[0]
    targets = re.findall(r"R_\w+ +([0-9a-f]{8}) +(\S+)", relocations)
    assert targets and [name for address, name in targets if address < data[1]] == []
