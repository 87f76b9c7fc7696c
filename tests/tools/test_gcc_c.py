"""C that only gcc compiles, or that clang would give another meaning."""

import json
import re

import pytest
from harness import nostack

MAIN = '#include <stdio.h>\nint get_result(void);\nint main(void) { printf("%d", get_result()); }'
# The board, options, the source of get_result, its result, and part of the reason in the report.
NATIVE_CASES = {
    "nested function": ("rv32-virt", [], """
        int get_result(void) { int x = 3; int twice(void) { return 2 * x; } return twice(); }""",
                        6, "part.c:2"),
    "naked": ("mps2-an385", [], """static volatile int value;
        __attribute__((naked, noinline)) static void set(void) { value = 7; __asm__("bx lr"); }
        int get_result(void) { set(); return value; }""", 7, "naked"),
    "naked start-up code": ("atmega328p", [], """__attribute__((section(".noinit"))) int value;
        __attribute__((naked, used, section(".init3"))) void set(void) { value = 8; }
        int get_result(void) { return value; }""", 8, "naked"),
    "structure in variable arguments": ("atmega328p", [], """#include <stdarg.h>
        struct S { int a, b, c; };
        static int get(int n, ...) { va_list v; va_start(v, n); return va_arg(v, struct S).c; }
        int get_result(void) { return get(1, (struct S){1, 2, 3}); }""", 3, "variable argument"),
    "malformed bitcode": ("atmega328p", [], """
        int get_result(void) { return __builtin_return_address(0) != 0; }""", 1, "Broken"),
    "divided syntax": ("microbit", [], r"""int get_result(void) { int x;
        __asm__("mov %0, #1\n add %0, #4" : "=l"(x) : : "cc"); return x; }""", 5, "part.c:2"),
    "flags in divided syntax": ("microbit", [], r"""int get_result(void) { int x = -1, y = 1;
        __asm__("cmp %0, %1\n add %0, %0, %1\n beq 1f\n mov %0, %1\n1:" : "+l"(x) : "l"(y) : "cc");
        return x; }""", 0, "divided syntax"),
    "storage order": ("mps2-an385", [], """
        struct __attribute__((packed, scalar_storage_order("big-endian"))) S { short x; };
        int get_result(void) { struct S s = {1}; char c; __builtin_memcpy(&c, &s, 1); return c; }
        """, 0, "scalar_storage_order"),
    "unsigned bit-fields": ("mps2-an385", ["-funsigned-bitfields"], """typedef int plain;
        volatile struct { plain x : 2; } s = {3}; int get_result(void) { return s.x; }""",
                            3, "-funsigned-bitfields"),
    "volatile bit-fields": ("rv32-virt", [], """struct Timer { unsigned low : 3; };
        int get_result(void) {  // this device accepts only accesses of 32 bits
            *(volatile unsigned *)0x2004000 = 5;
            return ((volatile struct Timer *)0x2004000)->low;
        }""", 5, "declared width"),
    "wrapv": ("mps2-an385", [], """volatile int max = __INT_MAX__;
        [[gnu::optimize("wrapv")]] int get_result(void) { int x = max; return x + 1 < x; }""",
              1, "wrapv"),
}


@pytest.mark.parametrize("name", NATIVE_CASES)
def test_file_goes_to_gcc(project, name):
    board, options, source, expected, reason = NATIVE_CASES[name]
    (project / "main.c").write_text(MAIN)
    (project / "part.c").write_text(source)
    result = nostack("run", f"--board={board}", "-Os", *options, "main.c", "part.c", "-o", "a.elf",
                     input="")
    assert result.stdout == str(expected) and "at least" not in result.stderr
    assert re.findall(r"(\S+): note: compiled by gcc", result.stderr) == ["part.c"]
    native = json.loads(nostack("report", "--json", "a.elf").stdout)["native"]
    assert reason in {entry["name"]: entry["reason"] for entry in native}["part.c"]


DELAY = """#include <time.h>
{} static void delay(unsigned count) {{ while (count--) {{}} }} {}
int main(void) {{
#ifdef __riscv
    volatile unsigned *timer = (volatile unsigned *)0x200bff8;
#define clock() *timer
#endif
    unsigned start = clock();
    delay(3000000);
    return clock() - start > 200;
}}
"""


@pytest.mark.parametrize("target", [[], ["--board=rv32-virt"]], ids=str)
@pytest.mark.parametrize("header", ["", "#include <nostack/task.h>\n"], ids=["plain", "tasks"])
@pytest.mark.parametrize("before, after", [
    ('#pragma GCC push_options\n#pragma GCC optimize("O0")\n', "\n#pragma GCC pop_options\n"),
    ("__attribute__((unused, __optimize__(0)))", "")], ids=["pragma", "attribute"])
def test_unoptimised_delay_loop_stays(project, target, header, before, after):
    """gcc cannot compile a file that uses tasks, so there clang must keep the loop."""
    source = DELAY.format(header + before, after)
    (project / "a.c").write_text(source + "void yield(void) { ns_suspend(); }" * bool(header))
    (project / "b.c").write_text("int optimised(void) { return 1; }")
    nostack("run", *target, "-O2", "-w", "a.c", "b.c", "-Wl,-u,optimised", input="", status=1)


@pytest.mark.parametrize("level", ["-Og", "-O1"])
def test_delay_loop_stays_where_gcc_keeps_it(project, level):
    (project / "a.c").write_text(DELAY.format("", ""))
    nostack("run", "--board=rv32-virt", level, "a.c", input="", status=1)
    nostack("run", "--board=rv32-virt", "-O2", "a.c", input="", status=0)


def test_options_and_attributes_that_need_no_gcc(project):
    (project / "a.c").write_text("""#include <stdio.h>
        #pragma GCC optimize("O3", "unroll-loops")
        volatile struct { unsigned x : 2; } s;
        void set_status(int x) { __asm__("vmsr fpscr, %0" : : "r"(x) : "vfpcc"); }
        const char *text = "__attribute__((copy(x)))";
        __attribute__((optimize("Os"), noclone, section(".text.io"))) int main(void) {
            printf("%d", (int)sizeof(0.5) + s.x);
        }""")
    result = nostack("run", "--board=mps2-an386", "-funsigned-bitfields",
                     "-fsingle-precision-constant", "a.c", input="")
    assert result.stdout == "4" and "by gcc" not in result.stderr


def test_gcc_decides_what_is_an_error(project):
    """clang warns of the self-assignment and gcc does not."""
    (project / "a.c").write_text("int copy(int x) { x = x; return x; }")
    assert not nostack("cc", "--board=microbit", "-Wall", "-Werror", "-c", "a.c").stderr
    errors = nostack("cc", "--board=microbit", "-Wall", "-Werror", "-c", "-xc", "-", "-o", "a.o",
                     input="static int unused;", status=1).stderr
    assert "unused" in errors and not (project / "a.o").exists()


def test_pragma_after_a_long_string_in_a_windows_file(project):
    text = 'const char text[] = "' + "a\\n" * 200000 + '";\n#pragma GCC optimize("O0")\n'
    (project / "a.c").write_bytes(("\ufeff" + text).replace("\n", "\r\n").encode())
    assert 'optimize("O0")' in nostack("cc", "--board=microbit", "-w", "-c", "a.c").stderr


def test_storage_order_on_a_host(project):
    (project / "a.c").write_text(NATIVE_CASES["storage order"][2])
    assert re.search("a.c.*scalar_storage_order.*gcc", nostack("cc", "-c", "a.c", status=1).stderr)


@pytest.mark.parametrize("target", [[], ["--board=microbit"], ["--board=atmega328p"]], ids=str)
@pytest.mark.parametrize("statement", ['"nop\\n\\tbogus %0" : : "r"(x)', '"nop %Y0" : : "n"(1)',
                                       '"nop # %0" : : "i"(x)'])
def test_assembly_error_has_its_location(project, target, statement):
    (project / "a.c").write_text(
        f'volatile int x;\nint main(void) {{\n__asm__("nop");\n__asm__({statement});\n}}')
    errors = nostack("cc", *target, "-Os", "a.c", status=1).stderr
    assert re.findall(r"a\.c:(\d)", errors) == ["4"]
    assert not re.search(r"\.bc:|<U\+|\0", errors) and not (project / "a.out").exists()


@pytest.mark.parametrize("board, helper", [("mps2-an385", "__aeabi_fmul"),
                                           ("rv32-virt", "__mulsf3")])
def test_wrap_of_generated_calls(project, board, helper):
    (project / "wrap.c").write_text(f"""extern volatile int mask;
        void *__real_memcpy(void *, const void *, unsigned);
        float __real_{helper}(float, float);
        int __wrap_puts(const char *text) {{ return mask |= 1; }}
        void *__wrap_memcpy(void *to, const void *from, unsigned size) {{
            mask |= 2;
            return __real_memcpy(to, from, size);
        }}
        float __wrap_{helper}(float a, float b) {{ mask |= 4; return __real_{helper}(a, b); }}""")
    (project / "a.c").write_text(r"""#include <stdio.h>
        volatile int mask, size = 2;
        volatile float factor = 3;
        char text[4];
        int main(void) {
            mask = 0;
            __builtin_memcpy(text, "a", size);
            printf("%s\n", text);
            factor *= factor;
            return factor == 9 && *text == 'a' ? mask : 0;
        }""")
    nostack("run", f"--board={board}", "-O2", f"-Wl,--wrap=puts,--wrap=memcpy,--wrap={helper}",
            "a.c", "wrap.c", input="", status=7)
