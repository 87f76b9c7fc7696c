"""What the lab's tests share."""

import os
import re

from harness import CLANG, ROOT, SANITIZED, nostack, run

EXAMPLES = ROOT / "examples" / "lab"
PLAIN = ["inline", "static", "overlay", "link-register", "self-modifying", "first-word",
         "return-stack", "save-area", "cdecl", "stdcall"]
VARIANTS = ["link-register,per-level", "self-modifying,whole-jump", "first-word,before-entry",
            "save-area,static"] + [
    f"{name},{variants}" for name in ("cdecl", "stdcall")
    for variants in ("left-to-right", "stack-result", "left-to-right,stack-result")]
RECURSIVE = {name for name in PLAIN + VARIANTS
             if name == "save-area" or name.startswith(("cdecl", "stdcall"))}


def lab(*arguments, input="", **options):
    return nostack("lab", *arguments, input=input, **options)


def sanitized_lab(*arguments, **options):
    """The command runs once and exits, so it does not free its program."""
    environment = dict(os.environ, ASAN_OPTIONS="detect_leaks=0:exitcode=99",
                       UBSAN_OPTIONS="exitcode=99")
    return run(SANITIZED, "lab", *arguments, input="", env=environment, **options)


def write(directory, text, name="program.c"):
    path = directory / name
    path.write_bytes(text if isinstance(text, bytes) else text.encode())
    return path


def native(source, directory, *options, input="", timeout=300):
    """Builds for a 32-bit host with the same sizes and arithmetic, and runs the result."""
    program = directory / "native"
    run(CLANG, "-m32", "-msse2", "-mfpmath=sse", "-malign-double", "-ffp-contract=off", "-w",
        *options, source, "-o", program, "-lm")
    return run(program, status=None, input=input, timeout=timeout)


def table(*arguments, **options):
    """Maps each convention to its figures, or to the text that stands in their place."""
    rows = {}
    for line in lab(*arguments, **options).stdout.splitlines()[1:]:
        name, rest = line.split(None, 1)
        numbers = re.fullmatch(r"(\d+) +([\d.]+)% +([\d.]+) +(\d+) +(\d+) +(\d+)", rest)
        keys = ["instructions", "share", "per_call", "code", "data", "stack"]
        rows[name] = dict(zip(keys, map(float, numbers.groups()))) if numbers else rest
    return rows


def running(rows):
    """The conventions that ran to the end with the usual result."""
    return {name for name, row in rows.items() if isinstance(row, dict)}
