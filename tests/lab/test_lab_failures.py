"""What goes wrong is explained where it does, and what the lab cannot run is rejected."""

import re
import shlex

import pytest

from lab_tools import EXAMPLES, PLAIN, lab, sanitized_lab, table, write

FAILURES = EXAMPLES / "failures"


def run_documented(name, which=0, **options):
    """Runs an example with the command in its opening comment."""
    command = re.findall(r"nostack lab (.*)", (FAILURES / f"{name}.c").read_text())[which]
    return sanitized_lab(*shlex.split(command), cwd=FAILURES, **options)


def find_message(result, pattern):
    """The line, instruction and backtrace of the diagnostic whose text matches."""
    found = re.search(rf"^\S+:(\d+): (?:warning|error): .*{pattern}.*\n    step \d+, cell \d+: "
                      r"(.*)\n((?:    .*\n)*)", result.stderr, re.M)
    assert found, result.stderr
    return int(found[1]), found[2], re.findall(r"(?:in|from) (\w+) at \S+:(\d+)", found[3])


def test_static_recursion():
    result = run_documented("static_recursion", status=1)
    assert find_message(result, "overwrites b's return address into a") == (
        9, "store b.return", [("c", "9"), ("b", "14"), ("a", "18"), ("main", "23")])
    assert find_message(result, "b returns to cell .* in c, and not to the call .* in a")[0] == 15
    assert "step limit" in result.stderr and not result.stdout


@pytest.mark.parametrize("convention", [
    "inline", "overlay", "link-register", "link-register,per-level", "self-modifying",
    "self-modifying,whole-jump", "first-word", "first-word,before-entry", "save-area,static"])
def test_each_static_convention_loses_the_return_address(convention):
    source = FAILURES / "static_recursion.c"
    assert "--force" in lab(source, "-c", convention, status=1).stderr
    result = lab(source, "-c", convention, "--force", status=1)
    assert "return address into" in result.stderr and "back in a" not in result.stdout


def test_return_stack_loses_a_local():
    result = lab(EXAMPLES / "factorial.c", "-c", "return-stack", "--force")
    assert result.stdout == "1\n"
    assert find_message(result, "still needs its 'n'")[:2] == (7, "goto factorial")


def test_arguments_removed_twice():
    result = run_documented("removed_twice", status=1)
    assert find_message(result, "removed twice")[:2] == (10, "store SP")
    assert "wild jump to 2500000" in result.stderr and "done" not in result.stdout


def test_arguments_never_removed():
    result = run_documented("never_removed", status=1)
    assert find_message(result, "nobody removes")[1] == "goto [SP]"
    assert find_message(result, "greet returns to cell 2222.*argument that nobody removed")[0] == 11
    rejected = lab(FAILURES / "never_removed.c", "-c", "cdecl", "--call", "10=stdcall", status=1)
    assert "line 10 calls show as stdcall, but it is cdecl" in rejected.stderr


def test_stack_grows_into_data():
    result = run_documented("stack_into_data")
    assert find_message(result, "grows down into 'ledger'")[1] == "store SP"
    assert "sum 820" in result.stdout and "balance 500" not in result.stdout
    stopped = lab(FAILURES / "stack_into_data.c", "-c", "cdecl", "--memory", "400", status=1)
    assert find_message(stopped, "stack overflow")[2][-1] == ("main", "13") and not stopped.stdout


def test_executable_stack():
    assert run_documented("execute_stack").stdout == "42\n"
    result = run_documented("execute_stack", 1, status=1)
    assert find_message(result, "not executable")[0] == 16 and not result.stdout


def test_popped_cells():
    result = run_documented("uninitialised")
    assert "found 4711" in result.stdout
    assert find_message(result, "'leftover' of snoop is read before")[0] == 12
    result = run_documented("dangling")
    assert result.stdout == "at first 42\ntotal 7\nlater 7\n"
    assert find_message(result, "dangling pointer")[0] == 19
    assert find_message(run_documented("leak"), "leak: 'scratch' of square_of.*line 7")[0] == 9


FAULTS = {
    "division by zero": "return 1 / (n - 1);",
    "null pointer": "int *p = 0; return *p;",
    "bad address": "int *p = &n; return p[50000000];",
    "not aligned": "int a[2] = {0}, *p = (int *)((char *)a + n); return *p;",
    "wild jump": "int (*f)(void) = 0; return f();",
    "step limit": "for (;;) n++;",
    "overflow": "int least = -2147483647 - n; return least / -n;",
    "does not fit": "double huge = 1e99; return huge;",
    "freed already": "int *p = malloc(4); free(p); free(p); return 0;",
    "not enough memory": "return malloc(1 << 30) != 0;",
    "assertion failed: n == 2": "assert(n == 2); return 0;",
}


@pytest.mark.parametrize("reason", FAULTS)
def test_fault_has_a_backtrace(reason, tmp_path):
    source = write(tmp_path, f"""#include <assert.h>
        #include <stdlib.h>
        int inner(int n) {{ {FAULTS[reason]} }}
        int outer(void) {{ return inner(1); }}
        int main(void) {{ return outer(); }}""")
    convention = PLAIN[list(FAULTS).index(reason) % len(PLAIN)]
    result = sanitized_lab(source, "-c", convention, "--steps", "9999", status=1)
    assert find_message(result, reason)[2] == [("inner", "3"), ("outer", "4"), ("main", "5")]
    rows = table(source, "--steps", "9999", status=1)
    assert all(row.startswith("stopped") and reason in row for row in rows.values())


def test_endless_recursion_has_a_short_backtrace(tmp_path):
    source = write(tmp_path, "int f(int n) { return f(n) + 1; }\nint main(void) { return f(0); }")
    for convention in ("cdecl", "save-area", "return-stack"):
        errors = lab(source, "-c", convention, status=1).stderr
        assert "overflow" in errors and "more calls" in errors and errors.count("\n") < 25


def test_smashed_return_address(tmp_path):
    source = write(tmp_path, """void f(int n) { int a[1];
        a[n] = 5000000; }
        int main(void) { f(2); return 0; }""")
    result = lab(source, "-c", "cdecl", status=1)
    assert find_message(result, "overwrites f's return address into main")[0] == 2


def test_signed_overflow_is_pointed_out(tmp_path):
    source = write(tmp_path, "int main(void) { long n = 2000000000;\nreturn n * 2 < 0; }")
    assert find_message(lab(source, "-c", "static", status=1), "a long has 32 bits")[0] == 2


REJECTED = {
    "long double": "long double x = 1; return x;",
    "'fork'": "int fork(void); return fork();",
    "fopen.* library does not have it": 'return fopen("a", "r") != 0;',
    "'elsewhere'": "extern int elsewhere; return elsewhere;",
    "inline assembly": '__asm__("nop"); return 0;',
    "128 bits": "__int128 x = 1; return x * x;",
    "atomic": "_Atomic int x = 0; return x;",
    "type": "_Complex double z = 1; __attribute__((vector_size(8))) int v = {0}; return v[0];",
    "format": 'return printf("%ld", 1LL);',
}


@pytest.mark.parametrize("reason", REJECTED)
def test_rejected_with_its_line(reason, tmp_path):
    source = write(tmp_path, f"#include <stdio.h>\nint main(void) {{\n{REJECTED[reason]}\n}}\n")
    result = lab(source, "--html", tmp_path / "page.html", status=1)
    assert re.search(rf"program\.c:3:.*{reason}", result.stderr), result.stderr
    assert not result.stdout and not (tmp_path / "page.html").exists()


@pytest.mark.parametrize("text, message", [
    ("int f(int n, ...) { return n; }\nint main(void) { return f(1, 2); }", "variable arguments"),
    ("int f(void) { return 0; }", "no function 'main'"),
    ("#include <setjmp.h>\n", "program.c:1:"),
])
def test_rejected_programs(text, message, tmp_path):
    assert message in lab(write(tmp_path, text), status=1).stderr


@pytest.mark.parametrize("options, message", [
    (["-c", "pascal"], "choose from inline, static"),
    (["-c", "static,per-level"], "no variant 'per-level'"),
    (["--function", "nobody=cdecl"], "matches no function"),
    (["--call", "1=cdecl"], "matches no call"),
    (["--call", "add=cdecl"], "CALLER:CALLEE"),
    (["--steps", "0"], "at least 1"),
    (["--html", EXAMPLES / "add.c"], "overwrite"),
    (["extra.c"], "one file"),
])
def test_wrong_command_line(options, message):
    assert message in lab(EXAMPLES / "add.c", *options, status=2).stderr


def test_file_as_windows_saves_it(tmp_path):
    text = "\ufeff" + (EXAMPLES / "add.c").read_text().replace("\n", "\r\n").rstrip()
    source = write(tmp_path, text, "my program.c")
    assert lab(source, "--listing").stdout == lab(EXAMPLES / "add.c", "--listing").stdout
