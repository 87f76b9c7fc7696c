"""Backtraces and the pointer walk."""

import re
import signal

import pytest
from control_tools import BOARDS, EXAMPLES, HOSTS, PROGRAMS, WAYS, output, source
from harness import EVERYTHING, nostack, run

FRAMES = [(way, "-DPOINTERS") for way in WAYS + ["-O2 -m32"] + BOARDS[:3:1 if EVERYTHING else 3]]


@pytest.mark.parametrize("way, walk", FRAMES + [(WAYS[1], ""), (WAYS[4], "")])
def test_frames_agree_with_the_programs_own_record(way, walk):
    assert output(f"{way} {walk}", PROGRAMS / "frames.c") == "ok\n"


def calls_in(text):
    calls = re.findall(r"^  in (\w+) at \S+:(\d+)$", text, re.M)
    return [(name, int(line)) for name, line in calls]


def place_of(path, text):
    """The function and the number of the line that holds the text."""
    lines = path.read_text().splitlines()
    number, = (number for number, line in enumerate(lines, 1) if line.endswith(text))
    headings = re.findall(r"^\w.*?(\w+)\(.*{$", "\n".join(lines[:number]), re.M)
    return headings[-1], number


CRASHES = {"load": signal.SIGSEGV, "store": signal.SIGSEGV, "library": signal.SIGSEGV,
           "copy": signal.SIGSEGV, "pointer": signal.SIGSEGV, "assert": signal.SIGABRT,
           "uncaught": signal.SIGABRT}
ON_X86 = {"divide": signal.SIGFPE, "trap": signal.SIGILL}
OUTSIDE_TASKS = {"array": signal.SIGABRT, "suspend": signal.SIGABRT}
CALLERS = {"main": ["main"], "task": ["task", "resume"], "thread": ["thread"]}


@pytest.mark.parametrize("level, host", [("-O0", "x86-64"), ("-O2", "x86-64"), ("-O2", "i386"),
                                         ("-O2", "aarch64")])
def test_a_crash_prints_its_calls_and_keeps_its_signal(level, host, tmp_path):
    program, (options, runner) = PROGRAMS / "crashes.c", HOSTS[host]
    nostack("cc", "-g", level, *options, "--pool-limit=1M", program, "-o", tmp_path / "crashes")

    def crash(way, caller):
        return run(*runner, tmp_path / "crashes", way, caller, status=None, cwd=tmp_path)

    def places(*marks):
        return [place_of(program, "// " + mark) for mark in marks]

    for caller, marks in CALLERS.items():
        ways = {**CRASHES, **(ON_X86 if host != "aarch64" else {}),
                **(OUTSIDE_TASKS if caller != "task" else {})}
        for way, number in ways.items():
            result = crash(way, caller)
            expected = places(*["peek"] * (way == "load"), way, "top", "climb", "climb", *marks)
            assert (result.returncode, calls_in(result.stderr)) == (-number, expected), way
    text = crash("recursion", "main").stderr
    assert text.startswith("nostack: the recursion in 'forever' passed")
    assert calls_in(text) == places(*["forever"] * 27, "recursion", "top", "climb", "climb", "main")
    assert int(re.search(r"\.\.\. (\d+) more", text)[1]) > 10000


def test_a_crash_in_a_native_function_names_it(tmp_path):
    program = source(tmp_path, "int main(int count, char **words) {\n return *words[count];\n}")
    result = nostack("run", "-g", "--stack=shared", program, status=None)
    assert calls_in(result.stderr) == [("main", 2)]


def test_the_programs_own_handler_stays(tmp_path):
    program = source(tmp_path, """
        #include <signal.h>
        #include <stdlib.h>
        static void handle(int number) { _Exit(9); }
        __attribute__((constructor)) static void install(void) { signal(SIGABRT, handle); }
        int main(void) { abort(); }""")
    assert nostack("run", "-g", program, status=9).stderr == ""


@pytest.mark.parametrize("options, is_traced", [
    ("-g", True), ("", False), ("-g --no-crash-report", False), ("-g -shared -Dmain=other", False),
    ("-g -nostartfiles -e main", False), ("-g --board=mps2-an385", False)])
def test_only_a_program_that_asks_carries_the_plan(options, is_traced, tmp_path):
    program = source(tmp_path, "int main(void) { return 0; }")
    nostack("cc", "-O2", *options.split(), program, "-o", tmp_path / "out")
    symbols = run("llvm-nm-22", tmp_path / "out").stdout
    assert ("ns_points" in symbols, "ns_innermost" in symbols) == (is_traced, is_traced)


@pytest.mark.parametrize("way", [BOARDS[0], BOARDS[3]])
def test_a_fault_on_a_board_prints_its_calls(way, tmp_path):
    program = source(tmp_path, """#include <nostack/bounds.h>
        #include <nostack/trace.h>
        static volatile int sink;
        NS_MAX_DEPTH(3) static void down(void) { if (!sink) down(); sink++; }
        int main(void) { if (sink) ns_backtrace_print(); down(); }""")
    result = nostack("run", *way.split(), program, input="", status=None)
    text = result.stdout + result.stderr
    assert calls_in(text) == [("down", 4)] * 3 + [("main", 5)] and "passed its bound" in text


def test_the_walk_leaves_out_what_is_dead_and_admits_what_it_cannot_see(tmp_path):
    program = source(tmp_path, """
        #include <nostack/trace.h>
        #include <signal.h>
        #include <stdio.h>
        #include <string.h>
        #define APART __attribute__((noinline))
        static char objects[3];
        APART static char *get(int number) { __asm__("" : "+r"(number)); return objects + number; }
        APART static void use(char *object) { __asm__ volatile("" : : "r"(object)); }
        static void see(void *pointer, void *seen) {
            for (int i = 0; i < 3; i++)
                if (pointer == objects + i) ((char *)seen)[i] = 'x';
        }
        APART static void show(void) {
            static char seen[4];
            bool is_complete = ns_walk_pointers(see, strcpy(seen, "..."));
            printf("%s\\n", is_complete ? seen : "incomplete");
        }
        static volatile int interrupted;
        static void handle(int number) { show(); interrupted = 1; }
        int ualarm(unsigned, unsigned);
        int main(void) {
            char *first = get(0), *second = get(1);
            show(); use(first);
            char *third = get(2);
            show(); use(second); use(third);
            show();
            signal(SIGALRM, handle);
            ualarm(50000, 0);
            while (!interrupted) continue;
        }""")
    assert output("-O2", program) == "xx.\n.xx\n...\nincomplete\n"


@pytest.mark.parametrize("way", ["-O2", BOARDS[0], BOARDS[3]])
def test_backtrace_example(way):
    program = EXAMPLES / "backtrace.c"
    result = nostack("run", *way.split(), program, input="", status=1)
    marks = ["ns_suspend();", "= next_sample();", " ns_backtrace_print();", "- reading(index);",
             "+= rise(index);", "return total_rise();"]
    assert calls_in(result.stdout + result.stderr) == [place_of(program, mark) for mark in marks]


@pytest.mark.parametrize("way", ["-O0", "-O2", BOARDS[2]])
def test_collector_example(way):
    assert output(way, EXAMPLES / "collector.c") == (
        "1000 cells passed through a heap of 40, and came to 5500\n"
        "main kept 15\nthe task kept 10\n")


def test_exceptions_and_the_walk_can_be_written_as_c(tmp_path):
    for program, ending in [(EXAMPLES / "collector.c", "kept 10\n"),
                            (EXAMPLES / "counting.c", "cancelled: 1\n")]:
        nostack("cc", "-O1", "--emit=c", program, "-o", tmp_path / "out.c")
        run("gcc", tmp_path / "out.c", "-o", tmp_path / "out")
        assert run(tmp_path / "out").stdout.endswith(ending)
