"""What the check does not know, it says; and the fact that it suggests settles it."""

import re

import pytest

from check_tools import BOARD_CORES, get_bound, build, check, find_named, assert_proven, write
from harness import nostack, run

RECURSIVE = """volatile int depth = 5, sink;
    __attribute__((noinline)) int odd(int);
    __attribute__((noinline)) int even(int n) { volatile char b[40]; b[0] = n;
        return n ? odd(n - 1) + b[0] : 0; }
    int odd(int n) { return n ? even(n - 1) * sink : 1; }
    int main(void) { return even(depth); }"""
DYNAMIC = """volatile int size = 100;
    __attribute__((noinline)) int use(volatile char *b) { volatile char c[30]; return c[0] = *b; }
    int main(void) { volatile char b[size];
        return use(b); }"""


def get_only_reason(elf, kind):
    result = check(elf, status=1)
    assert (result["complete"], result["stack_bytes"]) == (False, None)
    assert {reason["kind"] for reason in result["unknown"]} == {kind}
    assert "not complete" in nostack("check", elf, status=1).stdout.splitlines()[0]
    return result["unknown"][0]


@pytest.mark.parametrize("core", BOARD_CORES)
@pytest.mark.parametrize("source, kind, blank, value", [
    (RECURSIVE, "recursion", "ACTIVATIONS", "6"), (DYNAMIC, "allocation", "BYTES", "100")],
    ids=["recursion", "allocation"])
def test_a_stated_bound_holds_on_the_emulator(tmp_path, core, source, kind, blank, value):
    elf = build(core, tmp_path / "a.elf", source)
    assert_proven(core, elf, facts=get_only_reason(elf, kind)["fact"].replace(blank, value),
                  within=2)


def test_a_bound_on_one_cycle_does_not_cover_what_a_false_target_joins_to_it(tmp_path):
    elf = build("cortex-m3", tmp_path / "a.elf", """volatile int zero, one = 1;
        #define STEP(name, call) __attribute__((noinline)) int name(int n) \\
            { volatile char b[100]; b[0] = n; return (call) + b[0]; }
        int outer(int); int leaf(int n) { return n; }
        int (*const table[])(int) = {leaf, outer};
        STEP(inner, n ? inner(n - 1) : table[zero](0))
        STEP(middle, inner(one))
        STEP(outer, n ? outer(n - 1) : middle(0))
        int main(void) { return outer(one); }""")
    result = check(elf, facts="recursion inner 2", status=1)
    assert [reason["fact"] for reason in result["unknown"]] == ["recursion outer ACTIVATIONS"]
    assert_proven("cortex-m3", elf, facts="recursion inner 2\nrecursion outer 2", within=1.3)


def test_locations_are_lines_with_debug_information_and_offsets_without(tmp_path):
    for compiler in ("gcc", "clang"):
        elf = build("cortex-m3", tmp_path / "a.elf", DYNAMIC, compiler=compiler,
                    flags=["-O1", "-g"])
        assert get_only_reason(elf, "allocation")["place"].endswith("a0.c:3")
    run("arm-none-eabi-strip", "--strip-debug", elf)
    assert re.fullmatch(r"main\+0x\w+", get_only_reason(elf, "allocation")["place"])


@pytest.mark.parametrize("core", ["cortex-m0", "cortex-m3", "rv32imac"])
@pytest.mark.parametrize("target, kind", [
    ("*(fn volatile *)0x1fff1ff8", "call"),  # a table in the chip's ROM
    ("(*(fn *volatile *)0x1fff1ff8)[index]", "call"),
    ("*(fn volatile *)0x3000", "call"),
    ("*(fn volatile *)0x20008000", "call"),  # left in RAM by a boot loader
    ("(fn)(index * 4096 + 1)", "call"),
    ("(fn)0x1fff0001", "outside")])
def test_code_that_is_not_in_the_file_is_not_zero(tmp_path, core, target, kind):
    elf = build(core, tmp_path / "a.elf", f"""typedef int (*fn)(void); volatile int index;
        __attribute__((noinline)) int rom(void) {{ return ({target})() + 1; }}
        int main(void) {{ return rom(); }}""", flags=["-Os", "-fno-builtin"])
    assert get_only_reason(elf, kind)["function"] == "rom"
    assert get_bound(check(elf, facts="stack rom 500", status=0), "main") >= 500


def test_stated_targets_replace_those_found(tmp_path):
    elf = build("cortex-m3", tmp_path / "a.elf", """
        int small(void) { return 1; }
        int large(void) { volatile char b[400]; return b[0] = 1; }
        int (*volatile table[])(void) = {small, large}, index;
        int main(void) { return table[index]() + 1; }""", flags=["-Os", "-fno-builtin"])
    assert get_bound(check(elf), "main") == 408
    assert get_bound(check(elf, facts="targets main small"), "main") == 8
    assert check(elf, facts="targets main smal", status=1)["unknown"][0]["kind"] == "fact"


@pytest.mark.parametrize("code, kind", [
    (".inst.w 0xffffffff; bx lr", "undecodable"),
    ("ldr r0, [r0]; mov sp, r0; bx lr", "stack-pointer"),
    ("nop; $a.code: bx lr", "undecodable"),
    ("push {r0}; bx lr", "unbalanced"),
    ("1: push {r0}; subs r0, #1; bne 1b; 2: b 2b", "allocation"),
    ("push {r4, lr}; muls r0, r0; mov pc, r0", "jump")])
def test_assembly_that_cannot_be_followed_is_reported(tmp_path, code, kind):
    odd = write(tmp_path / "odd.s",
                f".syntax unified; .thumb; .global odd; .thumb_func; odd: {code}\n")
    elf = build("cortex-m3", tmp_path / "a.elf", "void odd(int); int main(int n) { odd(n); }", odd)
    assert get_only_reason(elf, kind)["function"] == "odd"


@pytest.mark.parametrize("declared, defined, message", [
    ("cdecl", "stdcall", "8 bytes too many are removed"), ("stdcall", "cdecl", "8 bytes are left")])
def test_a_mismatch_of_conventions_is_out_of_balance(tmp_path, declared, defined, message):
    def program(convention):
        return build("i386", tmp_path / "a.elf", f"""
            __attribute__(({convention})) int add(int, int);
            __attribute__((noinline)) int caller(int x) {{ return add(x, 2) + 1; }}
            int main(void) {{ return caller(1); }}""",
                     f"__attribute__(({defined})) int add(int a, int b) {{ return a + b; }}",
                     flags=["-O1"])
    assert_proven("i386", program(defined))
    reason = get_only_reason(program(declared), "unbalanced")
    assert reason["function"] == "caller" and message in reason["message"]


def test_a_shared_library_is_unknown_until_it_is_stated(tmp_path):
    source = write(tmp_path / "a.c", """int puts(const char *);
        int main(void) { char b[4000] = "text"; return puts(b) < 0; }""")
    run("gcc", "-O1", source, "-o", tmp_path / "a.elf")
    unknown = check(tmp_path / "a.elf", status=1)["unknown"]
    assert {"puts", "__libc_start_main"} <= {reason["function"] for reason in unknown}
    facts = "".join(reason["fact"].replace("BYTES", "1000") + "\n" for reason in unknown)
    assert check(tmp_path / "a.elf", facts=facts, status=0)["stack_bytes"] > 6000


def test_the_tasks_of_an_rtos_are_held_against_their_stacks(tmp_path):
    elf = build("cortex-m3", tmp_path / "a.elf", """
        void blink(void *p) { volatile char b[200]; for (;;) b[0]++; }
        void *volatile created; int main(void) { created = blink; }""")
    task = find_named(check(elf, facts="task blink 512", status=0)["entries"], "blink", "function")
    # The core pushes eight registers and may pad them; a kernel adds the other eight and a code.
    assert (task["stack_bytes"], task["needed_bytes"]) == (200, 200 + 36 + 36)
    facts = write(tmp_path / "facts", "task blink 271\n")
    assert "task blink needs 272" in nostack("check", elf, f"--facts={facts}", status=1).stderr


def test_suggested_facts_list_the_targets_that_were_found(tmp_path):
    elf = build("cortex-m3", tmp_path / "a.elf", """volatile unsigned address;
        int known(void) { return 1; } int (*volatile hook)(void) = known;
        int main(void) { if (address) hook = (void *)(address << 8); return hook() + 1; }""")
    facts = nostack("check", elf, "--suggest-facts", status=1).stdout
    assert facts.endswith("\ntargets main known\n")
    assert_proven("cortex-m3", elf, facts=facts)


def test_cpp_names_are_demangled_except_in_facts(tmp_path):
    source = write(tmp_path / "a.cpp", """volatile int sink;
        namespace tree { int visit(int n) { return n ? visit(n - 1) * sink : 1; } }
        int main() { return tree::visit(sink); }""")
    elf = build("cortex-m3", tmp_path / "a.elf", source, flags=["-O0", "-fno-exceptions"])
    text = nostack("check", elf, status=1).stdout
    assert "tree::visit(int) > tree::visit(int)" in text and "recursion _ZN4tree5visitEi" in text


def test_newlib_nano_printf_needs_no_facts(tmp_path):
    source = write(tmp_path / "a.c", """#include <stdio.h>
        int main(void); void reset(void) { for (;;) main(); }
        int main(void) { char text[20]; snprintf(text, 20, "%d", 3); printf("%s %d", text, 4); }""")
    run("arm-none-eabi-gcc", "-mcpu=cortex-m3", "-Os", "-nostartfiles", "--specs=nano.specs",
        "--specs=nosys.specs", "-Wl,-e,reset,--gc-sections", source, "-o", tmp_path / "a.elf")
    result = check(tmp_path / "a.elf", status=0)
    assert "__swrite" in find_named(result["functions"], "__sflush_r")["pointer_targets"]
