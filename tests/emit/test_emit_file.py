"""What the file looks like, what it refuses, and the parts that only another compiler knows."""

import re

import pytest
from harness import CLANG, ROOT, nostack, run
from portable import STRICT, TOOLCHAINS, execute, run_emitted, write

from oracle import REFERENCE_TASKS

MANUAL = (ROOT / "docs" / "portable-c.md").read_text()
Z80 = ROOT / "examples" / "z80"


def save_code(directory, text, name="program.c"):
    (directory / name).write_text(text)
    return directory / name


def test_the_manual_shows_what_is_written(tmp_path):
    source, excerpt = re.findall(r"```c\n(.*?)```", MANUAL, re.S)[:2]
    file = write(tmp_path, "gcc", "--stack=none", save_code(tmp_path, source))
    assert file.read_text().endswith(excerpt)
    assert len(file.read_text().splitlines()) < 90
    execute(file, "gcc", *STRICT, status=21)


def test_the_same_program_gives_the_same_bytes():
    command = ["cc", "--emit=c", "-O2", ROOT / "tests" / "emit" / "programs" / "data.c"]
    assert nostack(*command).stdout == nostack(*command).stdout != ""


def test_a_library_keeps_its_functions(tmp_path):
    library = save_code(tmp_path, "int add(int a, int b) { return a + b; }\n"
                                  "int twice(int a) { return add(a, a); }\n")
    caller = save_code(tmp_path, "int add(int, int), twice(int);\n"
                                 "int main(void) { return add(twice(20), 2); }\n", "caller.c")
    execute(write(tmp_path, "gcc", library), "gcc", *STRICT, caller, status=42)


@pytest.mark.parametrize("flags, message", [
    (["-m32"], "made for other sizes"),
    (["-U__BYTE_ORDER__"], "define NS_LITTLE_ENDIAN"),
    (["-U__BYTE_ORDER__", "-D__BYTE_ORDER__=4321"], "little-endian"),
    (["-mlong-double-64"], "made for a long double with 64 bits"),
])
def test_the_file_checks_what_it_was_made_for(flags, message, tmp_path):
    source = save_code(tmp_path, "volatile long double x = 2;\nint main(void) { return x * x; }\n")
    file = write(tmp_path, "gcc", source)
    assert message in run("gcc", "-fsyntax-only", *flags, file, status=1).stderr


def test_line_directives_lead_to_the_source(tmp_path):
    source = save_code(tmp_path, "static int at(int *where) {\n    return *where;\n}\n"
                                 "int main(int count, char **words) {\n"
                                 "    return at(&count) + at((int *)words[1]);\n}\n", 'a "b".c')
    assert "#line" not in write(tmp_path, "gcc", source).read_text()
    run("gcc", "-g", *STRICT, write(tmp_path, "gcc", "-g", "--stack=none", source),
        "-o", tmp_path / "program")
    trace = run("gdb", "-nx", "-batch", "-ex", "run", "-ex", "bt", tmp_path / "program").stdout
    assert re.search(r'in main .* at .*a "b"\.c:2\n', trace)


@pytest.mark.parametrize("text, line, what", [
    ('int main(void) {\n    __asm__("nop");\n}', 2, "inline assembly, in 'main',"),
    ('int main(void) {}\n\n__asm__(".globl end_here\\n"\n"end_here:");', 3, "outside any function"),
    ("int main(void) {\n    return !__builtin_return_address(0);\n}", 2, "'returnaddress'"),
    ("#include <unistd.h>\nint main(void) {\n    return vfork();\n}", 3, "a call of 'vfork'"),
    ("volatile __float128 x;\nint main(void) { return x * x; }", 1, "__float128"),
    ("volatile int n;\nint main(void) { return *(int __seg_gs *)0 + n; }", 2, "address space"),
    ('int odd(void) __asm__("a.b");\nint main(void) { return odd(); }', 2, "the symbol 'a.b'"),
    ("int n;\nvolatile struct __attribute__((packed)) { char c; int *p; } s = {1, &n};\n"
     "int main(void) { return *s.p; }", 2, "an initial address in a packed struct, in 's',"),
    ("#include <emmintrin.h>\nvolatile __m128i x;\nint main(void) {\n"
     "    x = _mm_madd_epi16(x, x);\n}", 4, "'x86_sse2_pmadd_wd'"),
])
def test_what_has_no_portable_form_is_rejected(text, line, what, tmp_path):
    source, output = save_code(tmp_path, text), save_code(tmp_path, "as it was", "out.c")
    result = nostack("cc", "--emit=c", source, "-o", output, status=1)
    assert re.search(rf"program\.c:{line}: error: .*{re.escape(what)}.* has no form in portable C",
                     result.stderr), result.stderr
    assert output.read_text() == "as it was"


def test_a_wait_under_native_code_is_rejected(tmp_path):
    source = save_code(tmp_path, """#include <nostack/task.h>
        #include <stdlib.h>
        static int compare(const void *a, const void *b) { ns_suspend(); return 0; }
        static void sort(void *items) { qsort(items, 2, 1, compare); }
        NS_TASK_MEMORY(memory, sort, 1);
        int main(int count, char **arguments) {
            ns_resume(ns_task_init(memory, ns_task_size(sort), sort, arguments[0]));
        }""")
    assert "but qsort calls" in nostack("cc", "--emit=c", source, status=1).stderr


@pytest.mark.parametrize("options", [["--data-model=ip16"], ["--emit=c", "--data-model=ip24"],
                                     ["--emit=c", "--data-model=ip16", "--board=microbit"]])
def test_an_invalid_data_model_is_explained(options):
    assert "--data-model" in nostack("cc", *options, Z80 / "traffic.c", status=2).stderr


def test_an_output_that_cannot_be_written_is_reported():
    result = nostack("cc", "--emit=c", "-O1", Z80 / "traffic.c", "--data-model=ip16", "-o",
                     "/dev/full", status=1)
    assert "cannot write '/dev/full'" in result.stderr


def test_a_library_jumps_back_through_the_programs_longjmp(tmp_path):
    source = save_code(tmp_path, """#include <png.h>
        static void feed(png_structp png, png_bytep bytes, size_t count) { *bytes = 0; }
        int main(void) {
            png_structp png = png_create_read_struct(PNG_LIBPNG_VER_STRING, 0, 0, 0);
            if (setjmp(png_jmpbuf(png)))
                return 7;
            png_set_read_fn(png, 0, feed);
            png_read_info(png, png_create_info_struct(png));
        }""")
    execute(write(tmp_path, "gcc", "-O2", source, "-lpng"), "gcc", *STRICT, "-lpng", status=7)


@pytest.mark.parametrize("toolchain", ["arm", "avr"])
def test_the_scheduler_and_its_interrupts(toolchain, tmp_path):
    """The jobs wake only if the timer's handler, which is in the file, runs."""
    source = ROOT / "tests" / "emit" / "programs" / "sleepers.c"
    assert run_emitted(tmp_path, toolchain, "-Os", "--keep-asm", source) == "aababb\n"


def test_a_data_model_keeps_what_other_files_may_call(tmp_path):
    source = save_code(tmp_path, "volatile int ticks;\nint inner(void) { return ticks; }\n"
                                 "int shared(void) { return inner(); }\n"
                                 "void Timer_Handler(void) { ticks++; }\n"
                                 "int main(void) { return shared(); }\n")
    file, built = tmp_path / "out.c", tmp_path / "out.o"
    nostack("cc", "--emit=c", "--data-model=ilp32", "-u", "shared", source, "-o", file)
    run(*TOOLCHAINS["arm"].compiler, *STRICT, "-c", file, "-o", built)
    symbols = run("arm-none-eabi-nm", "-gj", "--defined-only", built).stdout.split()
    assert sorted(symbols) == ["Timer_Handler", "main", "shared", "ticks"]


@pytest.mark.parametrize("level", ["-O0", "-Os"])
def test_tasks_on_a_z80(level, tmp_path):
    say = save_code(tmp_path, "#include <stdio.h>\nvoid say(char c) { putchar(c); }\n")
    run(CLANG, Z80 / "traffic.c", say, *REFERENCE_TASKS, "-o", tmp_path / "native")
    expected = run(tmp_path / "native").stdout
    assert "47 walker: crosses\n" in expected

    nostack("cc", "--emit=c", "--data-model=ip16", level, Z80 / "traffic.c", "-o", tmp_path / "z.c")
    for file in ["z.c", Z80 / "port.c"]:
        run("sdcc", "-mz80", "-DNS_LITTLE_ENDIAN", "-c", file, cwd=tmp_path)
    run("sdcc", "-mz80", "z.rel", "port.rel", cwd=tmp_path)
    shown = run("sz80", "-I", "if=rom[0x7fff]", "z.ihx", input="run\nquit\n", cwd=tmp_path).stdout
    assert "".join(re.findall(r"^\d+ \w+: .*\n", shown, re.M)) == expected
