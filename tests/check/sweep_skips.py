"""The programs of a sweep that may fail to build or to run. Any other failure fails the sweep."""

import re

# A pattern for the case's description, a pattern for the error, and the reason. An empty
# pattern for the error means that the program is not run.
SKIPS = [
    (r"atmega.* clang -O0", "ran out of registers", "clang runs out of AVR registers at -O0"),
    (r"atmega2560.* clang .*variable arguments", "crashed|overflowed",
     "clang misplaces arguments on the stack of the ATmega2560"),
    (r"atmega.* (csmith|torture)", "overflowed by|not within region|will not fit|is too large",
     "the program does not fit in an AVR's memory"),
    (r"atmega.* (csmith|torture)", "the stack overflowed",
     "the stack does not fit in an AVR's RAM"),
    (r"atmega.* torture", "exceeds (the width of )?its type|requires at least 32",
     "the program needs a 32-bit int"),
    (r"atmega.* torture (pr71494|frame-address)", "internal compiler error|frontend command failed",
     "the compiler for AVR crashes"),
    (r"torture", "function definition is not allowed|initialization of flexible array member"
     "|decimal (floating-point|type)|unrecognizable insn|variable length array in structure"
     "|unknown builtin", "the compiler lacks a GNU extension"),
    (r"torture", "loop initial declarations|-Wreturn-mismatch|chained comparison"
     "|incompatible pointer types",
     "the compiler rejects the program as gnu89"),
    (r"torture", r"undefined (reference to `|symbol: )(open|tmpnam)|sys/mman\.h",
     "the program needs an operating system"),
    (r"torture medce-1", "link_error", "the program links only if dead code is removed"),
    (r"torture 20010122-1", "crashed", "__builtin_return_address(1) needs a frame pointer"),
    (r"cortex-m55 .* fixed code address", "",
     "the linker joins the section to .bss, and QEMU clears all memory between them"),
    (r"(zbs seed 10076|m55 seed 10106): .* csmith", "crashed",
     "main ends in an endless loop, which looks like a fault"),
    (r"nostack .* vectors", "does not fit in 'RAM': the stack needs",
     "the link rejects a bound that exceeds the script's stack"),
]


def get_miscompiled_patterns(core: str, compiler: str) -> list[str]:
    """On AVR, clang 22 stores a label's address in bytes, where a jump needs it in words. With a
    3-byte return address, it also reads the arguments on the stack at the wrong offset."""
    if compiler != "clang" or not core.startswith("atmega"):
        return []
    return ["labels", *["late argument", "variadic"] * (core == "atmega2560")]


def find_skip_reason(case: str, error: str) -> str | None:
    return next((reason for case_pattern, error_pattern, reason in SKIPS
                 if re.search(case_pattern, case) and re.search(error_pattern, error)), None)
