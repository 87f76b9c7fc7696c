"""Which functions are planned and why, that each has one copy, and the dumps of the passes."""

import re

import pytest
from harness import ROOT, STACK_MODES, nostack, run

NOINLINE = "__attribute__((noinline)) static"
BOARD = ["--board=mps2-an385", "-Os"]


@pytest.fixture
def write_source(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def write(text, name="main.c"):
        (tmp_path / name).write_text(text)
        return name
    return write


def get_reasons(*arguments):
    """Maps each function to whether it is planned, and why."""
    dump = nostack("cc", "--print-after=canonicalize", *arguments).stderr
    return {name: (kind, reason) for name, kind, reason
            in re.findall(r"^; (\S+) is (planned|native): (.*)", dump, re.MULTILINE)}


MIXED = f"""#include <nostack/bounds.h>
#include <nostack/task.h>
static volatile int sink;
{NOINLINE} int leaf(void) {{ return sink; }}
{NOINLINE} int large(void) {{ volatile char buffer[3000]; return buffer[sink] = 1; }}
NS_MAX_DEPTH(4) static int recurse(int n) {{ return n ? recurse(n - 1) * 3 % (leaf() + 7) : 1; }}
{NOINLINE} int enter(void) {{ return recurse(sink) + 1; }}
{NOINLINE} void wait(void) {{ ns_suspend(); sink = leaf(); }}
static void task(void *unused) {{ wait(); wait(); }}
int main(void) {{
    NS_TASK_MEMORY(memory, task, 1);
    return ns_resume(ns_task_init_at(memory, 0, task, 0)) + enter() + large();
}}"""


@pytest.mark.parametrize("options, expected", [
    (["-O1"], {"large", "recurse", "enter", "wait", "task", "main"}),
    (BOARD, {"recurse", "wait", "task"}),
    (["-O1", "--stack=shared"], {"wait", "task"}),
    (["-O1", "-g"], {"leaf", "large", "recurse", "enter", "wait", "task", "main"}),
    ([*BOARD, "--stack=none"], {"leaf", "large", "recurse", "enter", "wait", "task", "main"}),
])
def test_planned_functions(write_source, options, expected):
    reasons = get_reasons(write_source(MIXED), "-fno-inline", *options)
    own = {"leaf", "large", "recurse", "enter", "wait", "task", "main"}
    assert {name for name in own if reasons[name][0] == "planned"} == expected
    assert "suspend" in reasons["wait"][1]


def test_default_native_stack_is_bounded_on_a_host(write_source):
    chain = "".join(f"{NOINLINE} void f{i}(void) {{ volatile char a[99]; f{i - 1}(); a[0] = 0; }}\n"
                    for i in range(1, 300))
    source = write_source(f"""#include <stdio.h>
        static char *top;
        {NOINLINE} void f0(void) {{ printf("%td", top - (char *)__builtin_frame_address(0)); }}
        {chain}
        int main(void) {{ top = __builtin_frame_address(0); f299(); }}""")
    for level in ("-O0", "-O2"):
        assert 0 < int(nostack("run", level, source).stdout) <= 4096


@pytest.mark.parametrize("mode", STACK_MODES)
def test_callbacks_share_one_copy(write_source, mode):
    callbacks = "".join(f"static int compare{i}(const void *a, const void *b) "
                        f"{{ return mix({i}) + mix(*(int *)a) - *(int *)b; }}\n" for i in range(8))
    sorts = "".join(f"qsort(items, 4, sizeof *items, compare{i});" for i in range(8))
    steps = "state = state * 33 + step(n);" * 40
    source = write_source(f"""#include <stdlib.h>
        static volatile int state;
        {NOINLINE} int step(int n) {{ return state ^ n; }}
        {NOINLINE} int mix(int n) {{ {steps} __asm__ volatile(".inst.w 0xf2450c5a" ::: "r12");
            return state & 1; }}
        {callbacks}
        int main(void) {{ static int items[4]; {sorts} }}""")
    nostack("run", *BOARD, mode, source, "-o", "firmware")
    assert run("arm-none-eabi-objdump", "-d", "firmware").stdout.count("f245 0c5a") == 1


DISGUISED_CALLS = {
    "integer or function": "((Callback)(one ? (uintptr_t)ADDRESS : (uintptr_t)other))(1)",
    "union": "(pun.function = other, one ? pun.integer = ADDRESS : 0, pun.function(1))",
    "offset from a function": "((Callback)((uintptr_t)other + (ADDRESS - base) * one))(1)",
    "code in a data object": "((Callback)(one ? (char *)code + 1 : (char *)other))(1)",
    "relative pointer": "(*(Callback *)((char *)&near + distance))(1)",
}


@pytest.mark.parametrize("mode", STACK_MODES[:2])
@pytest.mark.parametrize("name", DISGUISED_CALLS)
def test_disguised_call_does_not_fault(write_source, name, mode):
    # The function at ADDRESS, which is in flash beyond the program, is `subs r0, #1; bx lr`.
    source = write_source(f"""#include <stdint.h>
        #define ADDRESS 0x100001
        typedef int (*Callback)(int);
        static volatile int one = 1;
        {NOINLINE} int other(int n) {{ return n + one; }}
        {NOINLINE} int decrement(int n) {{ return n - one; }}
        static volatile union {{ Callback function; uintptr_t integer; }} pun;
        static Callback near = other, far = decrement;
        static const uint16_t code[] = {{0x3801, 0x4770}};
        int main(void) {{
            *(volatile uint32_t *)(ADDRESS - 1) = 0x47703801;
            volatile uintptr_t base = (uintptr_t)other;
            volatile intptr_t distance = (char *)&far - (char *)&near;
            return {DISGUISED_CALLS[name]};
        }}""")
    nostack("run", *BOARD, mode, source, timeout=60)


TABLE = """#include <stdio.h>
typedef void (*Callback)(void);
static volatile unsigned count, error_index = 1, done_index;
static Callback callbacks[2];
static void on_error(void) { count++; }
static inline void report(void) { callbacks[error_index](); }
static void on_done(void) { report(); count++; }
int main(void) {
    callbacks[done_index] = on_done;
    callbacks[error_index] = on_error;
    callbacks[done_index]();
    printf("%u", count);
}"""


@pytest.mark.parametrize("mode", STACK_MODES)
def test_targets_fact_of_an_inlined_function_removes_a_false_cycle(write_source, mode):
    source = write_source(TABLE)
    assert "is recursive" in nostack("cc", *BOARD, mode, source).stderr
    facts = write_source("targets report on_error\n", "main.facts")
    result = nostack("run", *BOARD, mode, f"--facts={facts}", "--max-ram=4K", source)
    assert result.stdout == "2" and "recursive" not in result.stderr


def test_false_targets_fact_faults_with_the_name_of_the_function(write_source):
    facts = write_source("targets report none\n", "main.facts")
    result = nostack("run", *BOARD, f"--facts={facts}", write_source(TABLE), status=None)
    assert result.returncode and "report" in result.stderr + result.stdout


def test_cycle_is_shown_by_its_shortest_path(write_source):
    handlers = "".join(f"static void h{i}(void) {{ if (n & {i + 1}) table[n](); n += {i}; }}\n"
                       for i in range(12))
    source = write_source(f"""static volatile int n; extern void (*const table[])(void); {handlers}
        void (*const table[])(void) = {{{", ".join(f"h{i}" for i in range(12))}}};
        int main(void) {{ table[n](); }}""")
    errors = nostack("cc", "--recursion=forbid", source, status=1).stderr
    assert errors.count("through a pointer") == 1 and "11 more functions" in errors


def test_recursive_task_with_no_bound_is_rejected(write_source):
    source = write_source("""#include <nostack/task.h>
        static volatile int n;
        static void descend(void *unused) { ns_suspend(); if (n--) descend(0); n++; }
        int main(void) { return ns_task_size(descend); }""")
    assert "need a bound" in nostack("cc", *BOARD, source, status=1).stderr


@pytest.mark.parametrize("name, expected", [
    ("prepare", "define"), ("call-graph", "indirect call at"), ("canonicalize", "site 0:"),
    ("layout", "bytes: kept, live"), ("lower", "ns.island")])
def test_dump_is_deterministic(tmp_path, name, expected):
    dumps = {nostack("cc", "-O1", "--stack=none", f"--print-after={name}", "--emit=llvm", "-o",
                     tmp_path / "out", ROOT / "tests/compiler/programs/pointers.c").stderr
             for _ in range(2)}
    assert len(dumps) == 1 and expected in dumps.pop()
