"""The stack protector, AddressSanitizer and gdb, in planned frames."""

import signal

import pytest
from harness import run
from oracle import build, execute

OVERFLOWS = """#include <nostack/task.h>
#include <stdio.h>
#include <stdlib.h>
static int extra;
__attribute__((noinline)) static void fill(volatile char *buffer, int size) {
    for (int i = 0; i < size + extra; i++) buffer[i] = 0x41 + (i > size) * i;
}
__attribute__((noinline)) static void use_scope(void) {
    for (int i = 0; i < 2; i++) { char text[13]; ns_suspend(); fill(text, sizeof text); }
}
__attribute__((noinline)) static void use_variable_length(int size) {
    char text[size]; fill(text, size); ns_suspend();
}
__attribute__((noinline)) static void use_scalar(void) {
    int number; fill((char *)&number, sizeof number); ns_suspend();
}
__attribute__((noinline)) static void choose(char kind) {
    kind == 's' ? use_scope() : kind == 'v' ? use_variable_length(kind) : use_scalar();
    puts("returned");
}
static void task(void *kind) { choose(*(char *)kind); }
int main(int argc, char **argv) {
    NS_TASK_MEMORY(memory, task, 1);
    extra = atoi(argv[2]);
    for (ns_task *running = ns_task_init_at(memory, 0, task, argv[1]); ns_resume(running);) {}
}"""


@pytest.fixture
def overflows(tmp_path):
    (tmp_path / "main.c").write_text(OVERFLOWS)
    return tmp_path / "main.c"


@pytest.mark.parametrize("host, options, kinds", [
    ("x86-64", "-O2 -fstack-protector", "sv"), ("x86-64", "-O0 -fstack-protector-all", "svn"),
    ("i386", "-O2 -fstack-protector-strong", "svn"),
    ("aarch64", "-O1 -fstack-protector-all", "svn")])
def test_stack_protector_guards_a_task(overflows, host, options, kinds):
    program = overflows.with_suffix("")
    build(program, overflows, *options.split(), host=host)
    for kind in kinds:
        assert execute(program, kind, 0, host=host).stdout == "returned\n"
        assert "stack smashing" in execute(program, kind, 2, host=host,
                                           status=-signal.SIGABRT).stderr


@pytest.mark.parametrize("options", ["-O1 --stack=shared", "-O0 -g --stack=none"])
def test_address_sanitizer_guards_a_task_and_names_its_callers(overflows, options):
    program = overflows.with_suffix("")
    build(program, overflows, "-fsanitize=address", *options.split())
    for kind, caller in [("s", "use_scope"), ("n", "use_scalar")]:
        assert not execute(program, kind, 0).stderr
        errors = execute(program, kind, 1, status=1, env={"ASAN_OPTIONS": "symbolize=0"}).stderr
        assert "buffer-overflow" in errors and f"in {caller}" in errors and "in choose" in errors


def test_gdb_calls_a_planned_function(tmp_path):
    (tmp_path / "main.c").write_text("""static long add(int a, long b) { return a + b; }
        int main(void) { return add(0, 0); }""")
    build(tmp_path / "main", "-g", tmp_path / "main.c")
    assert "$1 = 42" in run("gdb", "-nx", "-batch", "-ex", "break main", "-ex", "run", "-ex",
                            "print add(20, 22)", tmp_path / "main").stdout


def test_scopes_share_bytes_after_setjmp(tmp_path):
    scope = "{ char text[4096]; text[0] = 0; ns_suspend(); puts(text); }"
    (tmp_path / "main.c").write_text(f"""#include <nostack/task.h>
        #include <setjmp.h>
        #include <stdio.h>
        static jmp_buf target;
        static void task(void *unused) {{ if (setjmp(target)) return; {scope * 3} }}
        int main(void) {{ printf("%zu", ns_task_size(task)); }}""")
    build(tmp_path / "main", "-O2", tmp_path / "main.c")
    assert 4096 < int(execute(tmp_path / "main").stdout) < 4400
