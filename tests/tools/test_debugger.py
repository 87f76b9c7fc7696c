"""gdb with the extension, here and through QEMU, and tools that turn addresses into functions."""

import contextlib
import re
import socket
import subprocess

import pytest
from harness import CLANG, EVERYTHING, NOSTACK, ROOT, nostack, run

EXTENSION = ROOT / "packaging/nostack-gdb.py"


def run_gdb(*commands, program="a.out", debugger="gdb"):
    fragments = [token for command in commands for token in ("-ex", command)]
    result = run(debugger, "-nx", "-batch", "-x", EXTENSION, *fragments, program)
    assert "Python Exception" not in result.stderr
    return result.stdout


def parse_calls(text, file="calls.c"):
    """Function and line of each frame in the file, from gdb's backtraces or from ours."""
    return [f"{function}:{line}" for function, line in re.findall(
        rf"^ *#\d+ +(?:0x\w+ in )?(\w+) .*at \S*{file}:(\d+)$", text, re.M)]


def run_native_gdb(*commands):
    run(CLANG, "-g", "-I", ROOT / "include", "calls.c", "-o", "native")
    return run_gdb(*commands, program="native")


@pytest.mark.parametrize("options", [[], ["-O2"], *[["--island-size=1"], ["--stack=shared"]] *
                                     EVERYTHING], ids=str)
def test_backtrace_is_clangs(project, options):
    def list_stop_commands(backtrace):
        return ["break leaf" if "-O2" not in options else "break calls.c:13", "break calls.c:7",
                "break calls.c:22", "run", *[backtrace, "continue"] * 6]

    nostack("cc", "-g", *options, "calls.c")
    expected = parse_calls(run_native_gdb(*list_stop_commands("backtrace")))
    assert len(expected) > 20
    assert parse_calls(run_gdb(*list_stop_commands("nostack backtrace"))) == expected


@pytest.mark.parametrize("options", [[], *[["--island-size=1"]] * EVERYTHING], ids=str)
def test_locals_of_callers_are_clangs(project, options):
    def parse_values(text):
        return re.findall(r"\b(own|level|first|argc|number|pair) ?= ?([\d{][\d, }]*)", text)

    nostack("cc", "-g", "--stack=none", *options, "calls.c")
    stops = ["break calls.c:13", "run 300", "continue"]
    expected = parse_values(run_native_gdb(*stops, "echo @", "backtrace full").split("@")[1])
    found = parse_values(run_gdb(*stops, "echo @", "nostack backtrace full").split("@")[1])
    assert len(expected) > 600
    assert sorted(found) == sorted((name, value.rstrip(", ")) for name, value in expected)
    assert "own = 10\n" in run_gdb(*stops, "nostack locals 2")


@pytest.mark.parametrize("level", ["-O0", "-O2"])
def test_locals_of_a_suspended_task(project, level):
    (project / "a.c").write_text("""#include <nostack/task.h>
        volatile int sink = 6;
        __attribute__((noinline)) static void hold(int *outer) {
            int dead = sink + 1;
            sink = dead;
            int kept = sink * 2;
            ns_suspend();
            sink = kept + *outer;
        }
        static void body(void *unused) {
            int table[2] = {sink, 5};
            hold(table);
            sink = table[1];
        }
        int main(void) {
            static NS_TASK_MEMORY(memory, body, 1);
            ns_resume(ns_task_init_at(memory, 0, body, 0));
            sink = 0;
        }""")
    nostack("cc", "-g", level, "a.c")
    text = run_gdb("break a.c:18", "run", "nostack tasks full")
    assert "kept = 14\n" in text and re.search(r"table = (\{6, 5}|<optimized out>)", text)
    assert ("dead = 7" if level == "-O0" else "dead = <optimized out>") in text
    assert level != "-O0" or "table = {6, 5}" in text


def test_deep_recursion_in_a_core_file(project):
    nostack("cc", "-g", "calls.c")
    run_gdb("break calls.c:20", "run 5000", "generate-core-file core")
    assert parse_calls(run_gdb("core-file core", "nostack backtrace"))[1:] == [
        "down:20", *["down:21"] * 5000, "main:30"]


@pytest.mark.parametrize("options", [[], *[["--island-size=1"]] * EVERYTHING], ids=str)
def test_stepping_is_clangs(project, options):
    def list_step_commands(prefix):
        moves = [prefix + move for move in "next next step next next step next next next".split()]
        return ["start", *(line for move in moves for line in (move, "echo @", "info line *$pc")),
                "print own", "print below", prefix + "finish", "print level"]

    def parse_stops(text):
        return re.findall(r"@Line (\d+)", text), re.findall(r"^\$\d+ = (\d+)", text, re.M)

    nostack("cc", "-g", *options, "calls.c")
    expected = parse_stops(run_native_gdb(*list_step_commands("")))
    assert parse_stops(run_gdb(*list_step_commands("nostack "))) == expected


def check_tasks(text):
    assert re.search(r"writer\S* \(\w+\) is running", text)
    assert re.search(r"spare\[0\] \(\w+\) has not started", text)
    assert re.search(r"spare\[2\] \(\w+\) has returned", text) and "spare[3]" not in text
    waiting = dict(re.findall(r"(reader|spare\[1\])\S* \(\w+\) waits in\n((?:  .*\n)+)", text))
    assert parse_calls(waiting["reader"], "waits.c") == ["take:8", "reader:13"]
    assert "ns_queue_receive" in waiting["reader"]
    assert parse_calls(waiting["spare[1]"], "waits.c") == ["idle:17"]


@pytest.mark.parametrize("level", ["-O2", *["-O0"] * EVERYTHING])
def test_tasks(project, level):
    nostack("cc", "-g", level, "waits.c", "-Wl,--gc-sections")
    check_tasks(run_gdb("break waits.c:28", "run", "nostack tasks"))


def test_program_without_tables(project):
    nostack("cc", "-g", "--no-crash-report", "calls.c")
    assert "--backtrace" in run("gdb", "-nx", "-batch", "-x", EXTENSION, "-ex", "start", "-ex",
                                "nostack backtrace", "a.out", status=1).stderr


def debug_on_board(board, source, *commands):
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    nostack("cc", f"--board={board}", "-g", "--backtrace", source)
    with contextlib.ExitStack() as stack:
        emulator = stack.enter_context(subprocess.Popen(
            [NOSTACK, "run", f"--board={board}", f"--gdb={port}", "a.out"],
            stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL))
        stack.callback(emulator.terminate)
        return run_gdb("set tcp connect-timeout 120", f"target remote 127.0.0.1:{port}", *commands,
                       debugger="gdb-multiarch")


@pytest.mark.parametrize("board", ["mps2-an385", "rv32-virt", *["microbit"] * EVERYTHING])
def test_on_a_board(project, board):
    text = debug_on_board(board, "calls.c", "break calls.c:20", "continue", "nostack step",
                          "nostack next", "print number", "print pair", "nostack backtrace")
    assert re.findall(r"^\$\d+ = (.*)", text, re.M) == ["7", "{7, 1}"]
    assert parse_calls(text)[-5:] == ["leaf:13", "down:20", "down:21", "down:21", "main:30"]


def test_tasks_on_a_board(project):
    check_tasks(debug_on_board("mps2-an385", "waits.c", "break waits.c:28", "continue",
                               "nostack tasks"))


@pytest.mark.parametrize("tool", ["addr2line", "llvm-addr2line-22"])
def test_addr2line(project, tool):
    nostack("cc", "-g", "-O2", "calls.c")
    rows = re.findall(r"^calls.c +(\d+) +(0x\w+)", run("objdump", "-WL", "a.out").stdout, re.M)
    for line, function in {"7": "order", "13": "leaf", "22": "down", "28": "main"}.items():
        names = run(tool, "-fe", "a.out", *(address for at, address in rows if at == line)).stdout
        assert f"{function}\n{project}/calls.c:{line}" in names


def test_perf(project):
    """The loop is inside the callee, since a sample lands a few instructions after its cause."""
    (project / "busy.c").write_text("""static volatile long sink;
        __attribute__((noinline)) static void count_down(long count) { while (count--) sink++; }
        int main(int argc, char **argv) { count_down(argc << 25); count_down(argc << 26); }""")
    nostack("cc", "-g", "-O2", "--stack=none", "busy.c")
    recorded = run("perf", "record", "-N", "-o", "perf.data", "-e", "cpu-clock:u", "-F", "500",
                   "--call-graph=dwarf", "./a.out", status=None)
    if recorded.returncode:
        pytest.skip("this system does not let perf sample")
    report = run("perf", "report", "-i", "perf.data", "--stdio", "--inline", "-g", "none").stdout
    assert re.search(r"\d\d\.\d\d%.* count_down \(inlined\)", report)
