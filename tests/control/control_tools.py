"""What the tests of this directory share."""

import sys
from pathlib import Path

from harness import NOSTACK, ROOT, SANITIZED, run

sys.path.insert(0, str(ROOT / "tests" / "compiler"))
from oracle import HOSTS  # noqa: E402,F401

PROGRAMS = Path(__file__).parent / "programs"
EXAMPLES = ROOT / "examples" / "control"
WAYS = ["-O0 -g", "-O2", "-O2 -fno-inline --stack=none --island-size=1", "-Os -fexceptions -g",
        "-O1 --stack=shared"]
BOARDS = ["-Os --board=mps2-an385", "-O0 --stack=none --board=microbit", "-O2 --board=rv32-virt",
          "-Os --board=atmega2560"]


def output(way, *arguments):
    """Builds and runs a program, and gives what it printed."""
    compiler = SANITIZED if SANITIZED.exists() and "--board" not in way else NOSTACK
    return run(compiler, "run", "--verify", *way.split(), *arguments, input="", timeout=120).stdout


def source(directory, text, name="program.c"):
    (directory / name).write_text(text)
    return directory / name
