"""A value that the analysis cannot follow is never dropped because its call has a known target."""

import pytest

from check_tools import build, check, find_named, assert_proven

PRELUDE = """#include <stdarg.h>
#include <stdint.h>
#include <string.h>
#define NOINLINE __attribute__((noinline))
typedef int (*fn)(int);
static volatile int one = 1;
NOINLINE int small(int x) { return x - 1; }
NOINLINE int large(int x) { volatile char b[600]; b[one] = x; return b[one]; }
fn volatile hook = small, decoy = large;
NOINLINE int call(fn f) { return f(1) + one; }
"""
CORES = ["cortex-m0", "cortex-m3", "rv32imac", "atmega328p"]
BUILDS = [("gcc", "-Os"), ("gcc", "-O0"), ("clang", "-O2")]

# Each calls `large` through `call`, which also gets `small`.
DISGUISES = {
    "packed": """struct __attribute__((packed)) { char id; fn f; } t[] = {{1, small}, {2, large}};
        int run(void) { return call(t[one].f); }""",
    "bias": """const fn t[] = {small, large, small, small}; volatile int id = 1001;
        int run(void) { int i = id; return call(i >= 1000 && i < 1004 ? t[i - 1000] : hook); }""",
    "variadic": """NOINLINE int each(int n, ...) { va_list a; va_start(a, n); int x = 0;
            while (n--) x += call(va_arg(a, fn)); va_end(a); return x; }
        int run(void) { return each(21, """ + "small, " * 20 + "large); }",
    "byte queue": """struct message { int id; fn f; }; static char ring[32]; static int in, out;
        NOINLINE void put(char c) { ring[in++] = c; }
        NOINLINE char get(void) { return ring[out++]; }
        int run(void) { struct message a = {1, large}; static struct message b = {2, small};
            for (unsigned i = 0; i < sizeof a * one; i++) put(((char *)&a)[i]);
            for (unsigned i = 0; i < sizeof a * one; i++) ((char *)&b)[i] = get();
            return call(b.f); }""",
    "scrambled": """volatile uintptr_t key = 0x5a5a, stored;
        int run(void) { stored = (uintptr_t)large ^ key; return call((fn)(stored ^ key)); }""",
    "store through a rebuilt pointer": """struct { int id; fn f; } object = {1, small};
        volatile uintptr_t key = 0x5a5a, stored;
        int run(void) { stored = (uintptr_t)&object.f ^ key; *(fn volatile *)(stored ^ key) = large;
            return call(*(fn volatile *)&object.f); }""",
    "queued object": """struct ops { fn f; }; struct device { const struct ops *ops; };
        const struct ops small_ops = {small}, large_ops = {large};
        struct device first = {&small_ops}, second = {&large_ops}, *current = &first;
        char queue[16];
        int run(void) { struct device *sent = &second;
            memcpy(queue + one, &sent, sizeof sent * one);
            memcpy(&current, queue + one, sizeof sent * one);
            return call(current->ops->f); }""",
    "negative index": """fn t[] = {large, small}, next[] = {small, small};
        NOINLINE int pick(fn *end, int i) { return call(end[i]); }
        fn *volatile ends[] = {t + 2, next + 2};
        int run(void) { return pick(ends[one], -one) + pick(ends[one - 1], -2 * one); }""",
    "variable stored through a rebuilt pointer": """struct ops { fn f; } a = {small}, b = {large};
        struct ops *volatile current = &a; volatile uintptr_t key = 0x5a5a, stored;
        int run(void) { stored = (uintptr_t)&current ^ key;
            *(struct ops *volatile *)(stored ^ key) = &b; return call(current->f); }""",
    "index changed after its check": """fn t[] = {small, small, small, large};
        NOINLINE void advance(unsigned *state) { *state += 2; }
        int run(void) { unsigned state = one, old = state; advance(&state);
            return old < 2 ? call(t[state]) : 0; }""",
}


def build_program(tmp_path, core, text, compiler="gcc", level="-Os"):
    main = "int main(void) { decoy(1); return call(hook) + run(); }"
    return build(core, tmp_path / "a.elf", f"{PRELUDE}{text}\n{main}", compiler=compiler,
                 flags=[level])


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("disguise", DISGUISES)
def test_a_disguised_target_is_found_or_reported(tmp_path, core, disguise):
    compiler, level = BUILDS[(CORES.index(core) + list(DISGUISES).index(disguise)) % len(BUILDS)]
    elf = build_program(tmp_path, core, DISGUISES[disguise],
                        "gcc" if core == "atmega328p" else compiler, level)
    result = check(elf)
    if result["complete"]:
        assert_proven(core, elf)
    else:
        assert {reason["kind"] for reason in result["unknown"]} & {"call", "jump"}


@pytest.mark.parametrize("core", ["cortex-m3", "rv32imac"])
@pytest.mark.parametrize("target", ["0x8001", "0x41", "(one << 16 | 1)", "((uintptr_t)code | 1)",
                                    "((uintptr_t)small + 64 * one)", "*(uintptr_t *)0x1fff0000"])
def test_a_value_that_is_no_function_leaves_the_call_unresolved(tmp_path, core, target):
    text = f"short code[8]; int run(void) {{ hook = (fn){target}; return 0; }}"
    result = check(build_program(tmp_path, core, text), status=1)
    assert [reason["function"] for reason in result["unknown"]] == ["call"]
    assert "small" in find_named(result["functions"], "call")["pointer_targets"]


@pytest.mark.parametrize("core", ["cortex-m3", "rv32imac"])
@pytest.mark.parametrize("level", ["-O0", "-Os"])
def test_an_unknown_element_of_a_local_table_is_reported(tmp_path, core, level):
    text = """NOINLINE int pick(fn rom) { fn t[] = {small, rom, small}; return t[one](1) + 1; }
        int run(void) { return pick(*(fn volatile *)0x1fff1ff8); }"""
    result = check(build_program(tmp_path, core, text, level=level), status=1)
    assert [reason["kind"] for reason in result["unknown"]] == ["call"]


@pytest.mark.parametrize("core", CORES)
def test_a_buffer_beside_a_callback_does_not_hide_its_target(tmp_path, core):
    text = """struct { int count; char buffer[16]; fn f; } port = {0, "", small};
        NOINLINE void receive(char c) { port.buffer[port.count++] = c; }
        int run(void) { receive(one); return call(*(fn volatile *)&port.f); }"""
    result = assert_proven(core, build_program(tmp_path, core, text))
    assert find_named(result["functions"], "call")["pointer_targets"] == ["small"]


def test_a_store_through_a_global_register_variable_counts(tmp_path):
    text = """register fn volatile *slot __asm__("r9");
        __attribute__((noipa)) void set(void) { *slot = large; }
        int run(void) { slot = &hook; set(); return call(hook); }"""
    assert_proven("cortex-m3", build_program(tmp_path, "cortex-m3", text))


def test_overwriting_the_high_byte_of_an_avr_pointer_is_reported(tmp_path):
    text = "int run(void) { ((volatile char *)&hook)[1] = 0x3f; return call(hook); }"
    result = check(build_program(tmp_path, "atmega328p", text), status=1)
    assert [reason["function"] for reason in result["unknown"]] == ["call"]
