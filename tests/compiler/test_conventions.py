"""Calls that meet another link, an unusual ABI or a board, and must act as clang's do."""

import re
from pathlib import Path

import pytest
from harness import CLANG, nostack, run
from oracle import build, compare


def write(directory, name, text):
    (directory / name).write_text("#include <stdarg.h>\nint printf(const char *, ...);\n" + text)
    return directory / name


HOOKS = """__attribute__((weak)) int hook(void) { return 1; }
int fallback(void) { return 2; }
int aliased(void) __attribute__((weak, alias("fallback")));
static int (*volatile pointer)(void) = hook;
void use(void) { printf("%d %d %d\\n", hook(), aliased(), pointer()); }"""
REPLACEMENTS = "int hook(void) { return 7; } int aliased(void) { return 8; }"


@pytest.mark.parametrize("form", [["--emit=obj"], ["-shared", "-fPIC"]], ids=["part", "library"])
def test_weak_definitions_can_be_replaced(tmp_path, form):
    build(tmp_path / "hooks", "-O2", *form, write(tmp_path, "hooks.c", HOOKS))
    for own, expected in ("", "1 2 1\n"), (REPLACEMENTS, "7 8 7\n"):
        main = write(tmp_path, "main.c", own + "void use(void); int main(void) { use(); }")
        run(CLANG, main, tmp_path / "hooks", "-o", tmp_path / "p")
        assert run(tmp_path / "p").stdout == expected


def test_parts_tell_their_function_pointers_apart(tmp_path):
    for name, base in ("a", 10), ("b", 20):
        text = "".join(f"static int f{i}(void) {{ return {base + i}; }}" for i in range(6))
        text += f"""int (*{name}[])(void) = {{f0, f1, f2, f3, f4, f5}};
            int call_{name}(int (*f)(void)) {{ return f(); }}"""
        build(tmp_path / f"{name}.o", "-O2", "--emit=obj", write(tmp_path, "part.c", text))
    main = write(tmp_path, "main.c", """int call_a(int (*)(void));
        extern int (*a[])(void), (*b[])(void);
        int main(void) { printf("%d %d", call_a(a[2]), call_a(b[2])); }""")
    run(CLANG, main, tmp_path / "a.o", tmp_path / "b.o", "-o", tmp_path / "p")
    assert run(tmp_path / "p").stdout == "12 22"


def test_variable_arguments_of_windows(tmp_path):
    compare(tmp_path, write(tmp_path, "p.c", """
        __attribute__((ms_abi)) static long first(int count, ...) {
            __builtin_ms_va_list list;
            __builtin_ms_va_start(list, count);
            return __builtin_va_arg(list, long);
        }
        int main(void) { printf("%ld", first(2, 5L, 6L)); }"""))


SECOND = """__attribute__((noinline)) static int second(int count, ...) {
    va_list list;
    va_start(list, count);
    va_arg(list, int);
    return va_arg(list, TYPE);
}
int main(void) { printf("%d", second(2, 1, (TYPE)77)); }"""


def test_i386_aligns_a_variable_float128(tmp_path):
    compare(tmp_path, "-DTYPE=__float128", write(tmp_path, "p.c", SECOND), host="i386")


def test_rv32e_does_not_align_a_variable_long_long(tmp_path):
    text = nostack("cc", "--emit=c", "-march=rv32ec", "-mabi=ilp32e", "-DTYPE=long long",
                   "--specs=picolibc.specs", write(tmp_path, "p.c", SECOND)).stdout
    (tmp_path / "portable.c").write_text(text)
    run(CLANG, "-m32", "-w", tmp_path / "portable.c", "-o", tmp_path / "p")
    assert run(tmp_path / "p").stdout == "77"


@pytest.mark.skipif(not re.search(r"\bavx\b", Path("/proc/cpuinfo").read_text()), reason="no AVX")
def test_named_wide_vector_takes_a_register(tmp_path):
    build(tmp_path / "p", "-mavx", write(tmp_path, "p.c", """
        typedef float Wide __attribute__((vector_size(32)));
        typedef struct { double x, y; } Pair;
        static double last(Wide wide, ...) {
            va_list list;
            va_start(list, wide);
            for (int i = 0; i < 6; i++)
                va_arg(list, double);
            return va_arg(list, Pair).y;
        }
        int main(void) { printf("%g", last((Wide){0}, 1., 1., 1., 1., 1., 1., (Pair){2, 3})); }"""))
    assert run(tmp_path / "p").stdout == "3"


def test_array_of_a_known_length_needs_no_bound_after_a_pointer_call(tmp_path):
    program = write(tmp_path, "p.c", """static int one(void) { return 1; }
        int (*volatile pick)(void) = one;
        __attribute__((noinline)) static int work(int count) {
            int step = pick();
            volatile int array[count];
            for (int i = 0; i < count; i++)
                array[i] = 5 * i;
            return array[step];
        }
        int main(void) { printf("%d\\n", work(40)); }""")
    assert nostack("run", "--board=mps2-an385", "-O2", program).stdout.strip() == "5"


def test_x32_is_rejected(tmp_path):
    result = build(tmp_path / "p.o", "-mx32", "--emit=obj", write(tmp_path, "p.c", "int x;"),
                   status=1)
    assert "cannot compile for 'x86_64" in result.stderr


def test_one_file_may_read_address_zero(tmp_path):
    zero = write(tmp_path, "zero.c", "int zero(void) { return *(int *)0 != 0; }")
    main = write(tmp_path, "main.c", """int zero(void);
        int main(void) { printf("%d\\n", zero()); }""")
    board = ["--board=mps2-an385", "-O2", "-fno-inline"]
    nostack("cc", *board, "-w", "-fno-delete-null-pointer-checks", "-c", zero, cwd=tmp_path)
    assert nostack("run", *board, main, tmp_path / "zero.o").stdout.strip() == "1"
