"""Every convention gives what the native build does, and costs what its description says."""

import re

import pytest

import random_programs
from harness import EVERYTHING, ROOT, run
from lab_tools import (EXAMPLES, PLAIN, RECURSIVE, VARIANTS, lab, native, running, sanitized_lab,
                       table, write)

ALL = set(PLAIN + VARIANTS)
PROGRAMS = sorted(EXAMPLES.glob("*.c")) + sorted((ROOT / "tests/lab/programs").glob("*.c"))
ABLE = {"factorial": RECURSIVE, "array_stacks": RECURSIVE | {"return-stack"},
        "tail_calls": RECURSIVE | {"return-stack"}}
INPUT = " 12 -3,99999999999\n2.5e3 4 .25 word!ful stop here\n"
BASIC = {"print", "read", "add", "store", "subtract", "jump", "halt", "load"}


def check_agrees(source, expected, convention, *options):
    result = lab(source, "--convention", convention, *options, status=expected.returncode,
                 input=INPUT)
    assert result.stdout == expected.stdout, convention
    assert "\n    step " not in result.stderr, convention


def check_all_agree(source, expected, able, sample, *options):
    """The table itself marks a convention whose result differs from the others'."""
    assert running(table(source, "--variants", *options, input=INPUT)) >= able
    for convention in sorted(able) if EVERYTHING else [sorted(able)[sample % len(able)]]:
        check_agrees(source, expected, convention, *options)


@pytest.mark.parametrize("source", PROGRAMS, ids=lambda path: path.stem)
def test_program(source, tmp_path):
    expected = native(source, tmp_path, input=INPUT)
    assert expected.stdout
    check_all_agree(source, expected, ABLE.get(source.stem, ALL), PROGRAMS.index(source))


@pytest.mark.parametrize("seed", range(300 if EVERYTHING else 18))
def test_random_program(seed, tmp_path):
    source = write(tmp_path, random_programs.program(seed))
    able = RECURSIVE if random_programs.Writer(seed).recursive else ALL
    check_all_agree(source, native(source, tmp_path), able, seed)


@pytest.mark.parametrize("seed", range(60 if EVERYTHING else 6))
def test_random_mixture_of_conventions(seed, tmp_path):
    """Functions that are called directly can each have their own."""
    writer = random_programs.Writer(3 * seed + 1)
    source = write(tmp_path, text := writer.program())
    options = []
    for name in ["main"] + [function.name for function in writer.functions]:
        if not re.search(rf"[?:] {name}\b", text):
            options += ["--function", f"{name}={writer.random.choice(sorted(ALL))}"]
    check_agrees(source, native(source, tmp_path), writer.random.choice(sorted(ALL)), *options)


@pytest.mark.parametrize("seed", range(1, 101 if EVERYTHING else 4))
def test_csmith(seed, tmp_path):
    """Not packed structs: Csmith makes misaligned pointers into them, which are faults here."""
    text = run("csmith", "--seed", seed, "--no-argc", "--max-funcs", "4", "--no-packed-struct",
               cwd=tmp_path).stdout
    source = write(tmp_path, '#include <stdio.h>\n#pragma clang diagnostic ignored "-Weverything"\n'
                   + text)
    options = ["-I/usr/include/csmith"]
    expected = native(source, tmp_path, *options)
    assert lab(source, "-c", PLAIN[seed % 10], *options).stdout == expected.stdout
    assert running(table(source, *options)) == set(PLAIN)


@pytest.mark.parametrize("name", ["aggregates", "reals"])
def test_no_memory_errors(name, tmp_path):
    sanitized_lab(ROOT / f"tests/lab/programs/{name}.c", "--variants", "--html", tmp_path / "page")


@pytest.mark.parametrize("convention", sorted(ALL))
def test_listing_assembles_to_the_same_run(convention, tmp_path):
    source = EXAMPLES / "vtable.c"
    listing = lab(source, "-c", convention, "--listing").stdout
    trace = lab(source, "-c", convention, "--trace").stdout.splitlines()
    again = lab(write(tmp_path, listing, "again.asm"))
    assert again.stdout == "rectangle 10\ntriangle 12\n"
    assert again.stderr.startswith(f"{len(trace)} cycles")
    assert re.search(r"\bdoor\b", listing) and re.search(r"\bself\b", listing)


@pytest.mark.parametrize("convention", ["self-modifying", "self-modifying,whole-jump"])
@pytest.mark.parametrize("name", ["reals", "aggregates"])
def test_self_modifying_calls_use_only_the_basic_instructions(convention, name):
    listing = lab(ROOT / f"tests/lab/programs/{name}.c", "-c", convention, "--listing").stdout
    calling = re.findall(r"^ +(\S+) (\S*) +; \d+ \*", listing, re.M)
    assert len(calling) > 20
    assert {mnemonic for mnemonic, _ in calling} <= BASIC
    assert not any(operand[0] in "[#" for _, operand in calling)


def test_self_modifying_code_modifies_itself():
    command = [EXAMPLES / "add.c", "-c", "self-modifying,whole-jump"]
    trace = lab(*command, "--trace").stdout
    assert "halt 0" in lab(*command, "--listing").stdout
    cell = re.findall(r"M\[(\d+)\]=6 \(in the code\)", trace)[-1]
    assert re.search(rf" {cell} \* jump [1-9]", trace)


def test_the_table_counts_what_the_trace_shows():
    rows = table(EXAMPLES / "selection_sort.c")
    assert list(rows) == PLAIN
    work = set()
    for name in ("inline", "first-word", "save-area", "cdecl"):
        trace = lab(EXAMPLES / "selection_sort.c", "-c", name, "--trace").stdout
        steps, calling = len(trace.splitlines()), len(re.findall(r"\d \* ", trace))
        assert rows[name]["instructions"] == steps
        assert rows[name]["share"] == round(100 * calling / steps, 1)
        work.add(steps - calling)
    assert len(work) == 1
    lowest = min(map(int, re.findall(r"SP=(\d+)", trace)))
    assert rows["cdecl"]["stack"] == 999997 - lowest
    assert rows["overlay"]["data"] < rows["static"]["data"]
    assert rows["static"]["stack"] == 0 and rows["return-stack"]["stack"] == 3


def test_reasons_name_the_recursion(tmp_path):
    rows = table(EXAMPLES / "factorial.c")
    assert rows["overlay"] == "cannot run: recursion: factorial calls itself"
    assert rows["return-stack"].endswith("factorial needs 'n' afterwards")
    rows = table(EXAMPLES / "failures/static_recursion.c")
    assert rows["static"] == "cannot run: recursion: c and b call each other"
    through_pointer = write(tmp_path, """
        int down(int *outer, int n) { int own = n; return n ? down(&own, n - 1) + 0 : *outer; }
        int main(void) { return down(0, 2) - 1; }""")
    assert "may need 'own'" in table(through_pointer)["return-stack"]


def test_limits_of_inline_and_per_level(tmp_path):
    text = "int f0(void) { return 0; }\n" + "".join(
        f"int f{i + 1}(void) {{ return f{i}() && f{i}(); }}\n" for i in range(40))
    rows = table(write(tmp_path, text + "int main(void) { return f40(); }"), "--variants")
    assert "more than 200000 instructions" in rows["inline"]
    assert "16 link registers" in rows["link-register,per-level"]
    assert len(running(rows)) == len(ALL) - 2


def test_one_call_can_be_inlined():
    source = EXAMPLES / "selection_sort.c"
    options = ["-c", "cdecl", "--call", "sort:swap=inline"]
    assert lab(source, *options).stdout == "4 5 8 9 15 26 31 35\n"
    assert "goto swap" not in lab(source, *options, "--listing").stdout
    assert "goto swap" in lab(source, "-c", "cdecl", "--listing").stdout
