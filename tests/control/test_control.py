"""<nostack/control.h>, blocks and C++."""

import re

import pytest
from control_tools import BOARDS, EXAMPLES, HOSTS, PROGRAMS, WAYS, output, source
from harness import CLANG, EVERYTHING, nostack,  run
from random_control import generate


@pytest.mark.parametrize("seed", range(300 if EVERYTHING else 14))
def test_random_programs_agree_with_python(seed, tmp_path):
    text, expected = generate(seed)
    ways = WAYS + ["-O2 -m32", BOARDS[0]] + BOARDS[2:3] * EVERYTHING
    assert output(ways[seed % len(ways)], source(tmp_path, text)) == expected


@pytest.mark.parametrize("files, way", [
    *(("statements.c", way) for way in WAYS + BOARDS),
    *(("closures.c", way) for way in WAYS[:2] + BOARDS[:1]),
    *(("entries.c", way) for way in WAYS[1:3]),
    ("interrupt.c", BOARDS[0]),
    *(("mixed.c mixed.cpp", way) for way in WAYS),
    *(("tasks.cpp", way) for way in (WAYS if EVERYTHING else WAYS[1:2])),
])
def test_self_checking_program(files, way):
    assert output(way, "-fblocks", *(PROGRAMS / name for name in files.split())) == "ok\n"


@pytest.mark.parametrize("name", ["exceptions.cpp", "objects.cpp"])
def test_cxx_agrees_with_clang(name, tmp_path):
    run(CLANG, "--driver-mode=g++", PROGRAMS / name, "-o", tmp_path / "native")
    expected = run(tmp_path / "native").stdout
    for way in WAYS if EVERYTHING else WAYS[name == "objects.cpp":][:1]:
        assert output(way, PROGRAMS / name) == expected, way


@pytest.mark.parametrize("host", ["i386", "aarch64"])
def test_exceptions_on_other_hosts(host, tmp_path):
    options, runner = HOSTS[host]
    nostack("cc", "-O2", *options, PROGRAMS / "statements.c", "-o", tmp_path / "program")
    assert run(*runner, tmp_path / "program").stdout == "ok\n"


def test_exception_specifications_agree_with_clang(tmp_path):
    program = source(tmp_path, """
        #include <cstdio>
        #include <cstdlib>
        #include <exception>
        static void narrow(int kind) throw(int, long) { if (kind) throw 1.5; throw 2L; }
        int main() {
            std::set_terminate([] { std::puts("terminate"); std::exit(0); });
            for (int kind = 0; kind < 2; kind++)
                try { narrow(kind); }
                catch (double) { std::puts("double"); }
                catch (long) { std::puts("long"); }
        }""", "program.cpp")
    run(CLANG, "--driver-mode=g++", "-std=c++11", program, "-o", tmp_path / "native")
    assert output("-O2 -std=c++11", program) == run(tmp_path / "native").stdout


def test_a_copied_block_keeps_objects_and_their_alignment(tmp_path):
    program = source(tmp_path, """
        #include <Block.h>
        #include <cstdio>
        #include <string>
        struct alignas(128) Wide { char byte; };
        static auto make() {
            std::string more(40, 'x');
            __block std::string text(30, 'y');
            Wide copied{};
            __block Wide shared;
            return Block_copy(^{
                text += more;
                volatile size_t addresses = (size_t)&copied | (size_t)&shared;
                std::printf("%zu %zu\\n", text.size(), addresses % alignof(Wide));
            });
        }
        int main() { auto closure = make(); closure(); closure(); Block_release(closure); }
        """, "program.cpp")
    assert output("-fblocks", program) == "70 0\n110 0\n"


def test_a_type_is_the_same_in_every_file_and_under_every_name(tmp_path):
    common = "#include <nostack/control.h>\nstruct error { int code; };\n"
    thrower = source(tmp_path, common + "typedef struct error failure;\n"
                     "void fail(void) { NS_THROW(failure, 7); }", "thrower.c")
    nostack("cc", "-c", thrower, "-o", tmp_path / "thrower.o")
    catcher = source(tmp_path, common + """
        void fail(void);
        int main(void) {
            NS_TRY { fail(); } NS_CATCH(struct error, error) { return error.code; } NS_END_TRY;
        }""")
    nostack("run", catcher, tmp_path / "thrower.o", status=7)


FAULTS = {
    "uncaught": ("NS_THROW(long, 1);", "uncaught long, thrown at program.c:7"),
    "wrong type": ("NS_TRY { NS_THROW(long, 1); } NS_CATCH(int, error) {} NS_END_TRY;",
                   "uncaught long, thrown at program.c:7"),
    "ended": ("visit(0); NS_GOTO(kept);", "goto to a label that is not active, at program.c:7"),
    "ended, and its place is in use again": ("visit(0); visit(1);", "not active, at program.c:4"),
    "out of a task": ("NS_TASK_MEMORY(memory, task, 1); NS_TRY { ns_resume(ns_task_init_at("
                      "memory, 0, task, 0)); } NS_CATCH_ANY {} NS_END_TRY;",
                      "uncaught int, thrown at program.c:5"),
    "out of a callback": ("NS_TRY { qsort((char[]){1, 2}, 2, 1, compare); } NS_CATCH_ANY {} "
                          "NS_END_TRY;", "uncaught char, thrown at program.c:6"),
}


@pytest.mark.parametrize("case, way", [*((case, "-O1 -fno-inline") for case in FAULTS),
                                       ("uncaught", BOARDS[0]), ("ended", BOARDS[3])])
def test_fault(case, way, tmp_path):
    statement, message = FAULTS[case]
    program = source(tmp_path, """#include <nostack/control.h>
        #include <nostack/task.h>
        #include <stdlib.h>
        ns_label kept; void visit(int go) { NS_LABELS(a); if (go) NS_GOTO(kept); kept = a; a:; }
        void task(void *unused) { NS_THROW(int, 1); }
        int compare(const void *a, const void *b) { NS_THROW(char, 1); }
        int main(void) { %s }""" % statement)
    result = nostack("run", *way.split(), program, input="", status=None)
    assert result.returncode != 0 and message in result.stdout + result.stderr


@pytest.mark.parametrize("name, text, options, message", [
    ("a.c", "int main() { NS_TRY {} NS_FINALLY {} NS_CATCH_ANY {} NS_END_TRY; }", [],
     "NS_FINALLY must be the last clause"),
    ("a.c", "int main() { NS_RETHROW(); }", [], "ns_handler"),
    ("a.c", "int main() { goto in; NS_TRY { in:; } NS_END_TRY; }", [], "cannot jump"),
    ("a.c", "int main() { NS_LABELS(a, b, c, d, e, f, g); }", [], "at most six"),
    ("a.cpp", "namespace std::__1 { void f(); } int main() { std::__1::f(); throw 1; }", [],
     "libc++"),
    ("a.cpp", "int main() { throw 1; }", ["--board=mps2-an385"], "-fno-exceptions"),
])
def test_refusal(name, text, options, message, tmp_path):
    program = source(tmp_path, "#include <nostack/control.h>\n" * (name == "a.c") + text, name)
    assert message in nostack("cc", *options, program, "-o", tmp_path / "out", status=1).stderr


MAN_OR_BOY = [1, 0, -2, 0, 1, 0, 1, -1, -10, -30, -67, -138, -291, -642, -1446, -3250, -7244,
              -16065, -35601, -78985, -175416]
PRINTED = {
    "alternate_return.c": "roots 1 and 2\none root, 4\nno real root\n",
    "closure.c": "".join(f"x = {x}: {10 * x + 1} and {2 * x + 5}\n" for x in range(3)),
    "counting.c": "inside: 3 cells\nafter a return: 1\nafter a throw: 1\nwhile a task waits: 2\n"
                  "after it is cancelled: 1\n",
    "exception.c": "[ the larger root is 2 ]\n[ no real root: the discriminant is -4 ]\n[  ]\n"
                   "gave up: not a quadratic\n",
    "goto.c": "leaving first_even\n8\nleaving first_even\na number was negative\n",
    "man_or_boy.c": " ".join(map(str, MAN_OR_BOY)) + "\n",
    "nested.c": "".join(f"the area under {a}x^2 + {b} from 0 to 3 is {9 * a + 3 * b}, "
                        "after 9 calls\n" for a, b in [(1, 0), (2, 5)]),
    "objects.cpp": "1> 3\narea 9\n2> four\nthat is no number; go on?\n3> yes\n4> 12\narea 144\n"
                   "5> five\nthat is no number; go on?\n6> no\n"
                   "the task ended with an exception from stoi\n",
}


@pytest.mark.parametrize("name", PRINTED)
def test_example(name):
    strict = "-Wall -Wextra -Wshadow -Wc23-extensions -Werror"
    assert output(strict, "-fblocks", EXAMPLES / name, "-lm") == PRINTED[name]


@pytest.mark.parametrize("name, way", [("nested.c", BOARDS[1]), ("goto.c", BOARDS[3])])
def test_a_board_needs_no_heap_setjmp_or_unwinder(name, way, tmp_path):
    assert output(way, "-fblocks", EXAMPLES / name) == PRINTED[name]
    nostack("cc", *way.split(), "-fblocks", "--recursion=forbid", EXAMPLES / name,
            "-o", tmp_path / "firmware")
    symbols = run("llvm-nm-22", tmp_path / "firmware").stdout
    assert " main\n" in symbols and not re.search("malloc|jmp|Unwind|personality", symbols)


def test_a_board_copies_closures_to_the_stated_depth(tmp_path):
    chain = "".join(f"int (^b{i + 1})(void) = ^NS_MAX_DEPTH(20){{ return b{i}() + 1; }};"
                    for i in range(7))
    program = source(tmp_path, """
        #include <Block.h>
        #include <nostack/bounds.h>
        int main(void) {
            __block int start = 1;
            int (^b0)(void) = ^{ return start; }; %s
            int (^copy)(void) = Block_copy(b7), result = copy();
            Block_release(copy);
            return result;
        }""" % chain)
    nostack("run", "--board=mps2-an385", "-fblocks", program, input="", status=8)


def test_cxx_on_a_board(tmp_path):
    program = source(tmp_path, """
        #include <nostack/task.h>
        #include <stdio.h>
        struct Pin { virtual void toggle() = 0; };
        struct Led : Pin { void toggle() override { puts("toggle"); ns_suspend(); } } led;
        struct Lock { ~Lock() { puts("unlock"); } };
        extern "C" void __cxa_pure_virtual() {}
        static void blink(void *pin) { for (Lock lock;;) static_cast<Pin *>(pin)->toggle(); }
        int main() {
            NS_TASK_MEMORY(memory, blink, 1);
            ns_task *task = ns_task_init_at(memory, 0, blink, &led);
            ns_resume(task), ns_resume(task), ns_cancel(task);
        }""", "program.cpp")
    assert output(BOARDS[0], "-fno-rtti", program) == "toggle\ntoggle\nunlock\n"
