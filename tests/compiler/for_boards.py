"""The host's differential programs at a size that fits a board, and what they must print."""

import re
from pathlib import Path

from oracle import REFERENCE_TASKS, build_native, execute

HERE = Path(__file__).parent
# The program, its deepest recursion and its largest array. entries.c needs threads and signals.
PROGRAMS = {"programs/arrays": (21, 1400), "programs/jumps": (101, 100),
            "programs/pointers": (0, 0), "programs/recursion": (620, 0), "programs/symbols": (0, 0),
            "programs/values": (5, 0), "programs/variadic": (13, 0), "tasks/cancel": (4, 64),
            "tasks/depth": (101, 0), "tasks/locals": (3, 192)}
# Sizes that are there to fill a host's pool shrink, and signals have no mask.
CHANGES = {r"\b100000\b": "100", r"\b(\d+)000\b": r"\g<1>0", r"1 << 20": "64",
           r"\b500 \*": "5 *", r"sigsetjmp\((\w+), 1\)": r"setjmp(\1)",
           r"sig(jmp_buf|longjmp)": r"\1"}
# An AVR has 8 KiB at most, and its gcc no asm goto with outputs.
FOR_AVR = {"programs/arrays": (5, 200, {r"descend\(20\)": "descend(4)", r"\b20\b": "6"}),
           "programs/jumps": (21, 100, {r"\b100\b": "20", r"\b90\b": "18"}),
           "programs/recursion": (64, 0, {r"\b300\b": "8", r"3, 6": "2, 2", r"\b(30|60)\b": "9",
                                          r"\b(100|200)\b": "12", r"\b20\b": "5",
                                          r"_Alignas\(64\)| \+ \(uintptr_t\)own % 64": ""}),
           "programs/symbols": (0, 0, {r'"\+r"\(through\) : :': ': "r"(through) :'}),
           "tasks/depth": (21, 0, {r"\b50\b": "10"})}


def shrunk(directory, name, is_avr):
    """The file, with its deepest recursion and its largest array."""
    depth, array, more = is_avr and FOR_AVR.get(name) or (*PROGRAMS[name], {})
    text = (HERE / f"{name}.c").read_text()
    for pattern, replacement in [*CHANGES.items(), *more.items()]:
        text = re.sub(pattern, replacement, text)
    (directory / "program.c").write_text(text)
    return directory / "program.c", depth, array


def flags_for(is_avr):
    return ["-w", "-I", HERE / "tasks", *["-Wl,-u,vfprintf", "-lprintf_flt"] * is_avr]


def needs_avr_gcc(name):
    """Whether it depends on the size of an int. avr-gcc has no constructor priorities."""
    return not name.startswith(("tasks", "programs/symbols"))


def run_on_host(directory, program):
    build_native(directory / "native", program, *REFERENCE_TASKS, "-w", "-lm", "-I",
                 HERE / "tasks", host="i386")
    return execute(directory / "native").stdout
