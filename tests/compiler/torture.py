"""GCC's execution tests, read from Debian's gcc-12-source."""

import fcntl
import re
from pathlib import Path

from harness import BUILD, run

ARCHIVE = Path("/usr/src/gcc-12/gcc-12.2.0-dfsg.tar.xz")
DIRECTORY = BUILD / "torture"
FLAGS = ["-std=gnu89", "-w", "-lm"]


def programs():
    """Unpacks them on first use."""
    with open(BUILD / "torture.lock", "w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        if not DIRECTORY.exists():
            partial = BUILD / "torture.partial"
            partial.mkdir(exist_ok=True)
            run("tar", "xf", ARCHIVE, "-C", partial, "--strip-components=5", "--wildcards",
                "*/gcc.c-torture/execute/*")
            partial.rename(DIRECTORY)
    return sorted(DIRECTORY.glob("*.c"))


def own_options(program):
    """The options that a test asks for, of those that change what it means."""
    text = program.read_text(errors="replace")
    asked = " ".join(re.findall(r'dg-(?:additional-)?options "([^"]*)" *}', text)).split()
    return [option for option in asked if option in ("-fwrapv", "-fno-strict-aliasing",
                                                     "-fgnu89-inline", "-fno-strict-overflow")]
