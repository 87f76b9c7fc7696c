"""Writes a program as C, builds the file with another compiler, and runs it."""

import re
import sys
from dataclasses import dataclass, field

from harness import CLANG, NOSTACK, ROOT, SANITIZED, run

sys.path.insert(0, str(ROOT / "tests" / "compiler"))

STRICT = ["-std=c11", "-pedantic", "-Wall", "-Wextra", "-Werror", "-fstrict-aliasing"]
UBSAN = ["-fsanitize=undefined,float-cast-overflow", "-fno-sanitize-recover=all"]


@dataclass
class Toolchain:
    compiler: list
    options: list = field(default_factory=list)  # that choose the part, for nostack

    @property
    def is_board(self):
        return any(option.startswith("--board") for option in self.options)


TOOLCHAINS = {
    "gcc": Toolchain(["gcc", "-O2"]),
    "clang": Toolchain([CLANG, "-O2"]),
    "ubsan": Toolchain([CLANG, "-O0", *UBSAN]),
    "plain": Toolchain(["gcc", "-O2", "-DNS_PLAIN_C"]),
    # Debian has a 32-bit runtime only for its own gcc.
    "i386": Toolchain(["gcc-12", "-O2", "-m32", "-msse2", "-mfpmath=sse"], ["-m32"]),
    "arm": Toolchain(["arm-none-eabi-gcc", "-O2", "-mcpu=cortex-m3", "-specs=picolibc.specs",
                      "-ftls-model=local-exec"], ["--board=mps2-an385"]),
    "avr": Toolchain(["avr-gcc", "-Os", "-mmcu=atmega2560"], ["--board=atmega2560"]),
}


class Rejected(Exception):
    """The program has a construct with no portable form."""


def write(directory, toolchain, *arguments, depth=64, array=1024):
    """On a board, every recursion and variable-length array gets a bound, as nostack advises."""
    file, facts = directory / "portable.c", directory / "bounds.facts"
    compiler = SANITIZED if toolchain == "ubsan" and SANITIZED.exists() else NOSTACK
    command = [compiler, "cc", "--emit=c", "--verify", *TOOLCHAINS[toolchain].options, *arguments,
               "-o", file]
    result = run(*command, status=None)
    advice = re.findall(r"'(recursion|allocation) (\S+) N'", result.stderr)
    if advice:
        facts.write_text("".join(f"{kind} {name} {depth if kind == 'recursion' else array}\n"
                                 for kind, name in sorted(set(advice))))
        result = run(*command, f"--facts={facts}", status=None)
    if result.returncode == 1 and "has no form in portable C" in result.stderr:
        raise Rejected(result.stderr)
    assert result.returncode == 0, result.stderr
    return file


def execute(file, toolchain, *flags, link=(), **options):
    """Builds any C file. On a board, nostack only links the object and starts the emulator."""
    chosen, program = TOOLCHAINS[toolchain], file.with_suffix(".out")
    if not chosen.is_board:
        run(*chosen.compiler, file, *flags, "-o", program, "-lm")
        return run(program, **options)
    run(*chosen.compiler, "-c", file, *flags, "-o", program.with_suffix(".o"))
    return run(NOSTACK, "run", *chosen.options, program.with_suffix(".o"), *link, "-lm", **options)


def run_emitted(directory, toolchain, *arguments):
    return execute(write(directory, toolchain, *arguments), toolchain, *STRICT, timeout=60).stdout
