"""nostack cc as a drop-in cc, and what it says of bad input. These run the sanitized build."""

import os
import re

import pytest
from harness import CLANG, NOSTACK, SANITIZED, run

COMPILER = SANITIZED if SANITIZED.exists() else NOSTACK
FILES = {
    "main.c": '#include <stdio.h>\n#include <math.h>\n#include "parts.h"\n'
              'int back(int x) { return x + OFFSET; }\nint main(int n, char **v) {\n'
              'printf("%d %d %g %s\\n", twice(n), native(n), cbrt(8 * n), v[n - 1]); return 3; }\n',
    "include/parts.h": "int twice(int), native(int), back(int);\n",
    "twice.c": "int twice(int x) { return 2 * x; }\n",
    "unused.c": "int missing(void); int unused(void) { return missing(); }\n",
    "native.c": "int back(int); int native(int x) { return back(x) * 10; }\n",
    "empty.c": "int main(void) { return 0; }\n",
}
FLAGS = ["-I", "include", "-DOFFSET=4"]


@pytest.fixture
def directory(tmp_path, monkeypatch):
    directory = tmp_path / "a földer"
    (directory / "include").mkdir(parents=True)
    for name, text in FILES.items():
        (directory / name).write_text(text)
    monkeypatch.chdir(directory)
    monkeypatch.setenv("TMPDIR", str(directory / "include"))
    yield directory
    assert os.listdir(directory / "include") == ["parts.h"]


def cc(*arguments, **options):
    return run(COMPILER, "cc", *arguments, **options)


def check_program(name="./a.out"):
    assert run(name, status=3).stdout == f"2 50 2 {name}\n"


@pytest.mark.parametrize("level", ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"])
def test_several_files(directory, level):
    run("gcc", "-c", "native.c")
    cc(level, *FLAGS, directory / "main.c", "twice.c", "native.o", "-lm", "-pthread")
    check_program()


@pytest.mark.parametrize("archiver", [["ar", "rcs"], ["llvm-ar-22", "rcsT"]])
def test_archive_of_bitcode_and_native_code(directory, archiver):
    cc("-c", "-O2", *FLAGS, "main.c", "twice.c", "unused.c")
    run("gcc", "-c", "native.c")
    run(*archiver, "libparts.a", "twice.o", "unused.o", "native.o")
    run(NOSTACK.with_name("nostack-cc"), "main.o", "-L.", "-l", "parts", "-lm", "-o", "my program")
    check_program("./my program")
    run(*archiver, "libwhole.a", "twice.o", "native.o")
    cc("main.o", "-Wl,--whole-archive", "libwhole.a", "-Wl,--no-whole-archive", "-lm")
    check_program()


def test_native_shared_library_calls_back(directory):
    run("gcc", "-shared", "-fPIC", "native.c", "-o", "libnative.so")
    cc(*FLAGS, "main.c", "twice.c", "-L.", "-lnative", "-lm", "-Wl,-rpath,$ORIGIN")
    check_program()


def test_wrap(directory):
    (directory / "wrap.c").write_text("int __real_twice(int); int __wrap_twice(int x) "
                                      "{ return __real_twice(x) + 5; }")
    cc("-O2", *FLAGS, "main.c", "twice.c", "native.c", "wrap.c", "-lm", "-Wl,--wrap=twice")
    assert run("./a.out", status=3).stdout.startswith("7 50")


def test_response_file(directory):
    (directory / "inner").write_text("twice.c\r\nnative.c")
    (directory / "options").write_text(
        "\ufeff-I include '-DOFFSET=2 + 2' main.c @inner -lm -o a\\ b\n")
    cc("@options")
    check_program("./a b")


def test_preprocessing_and_dependencies(directory):
    assert "x + 4" in cc("-E", *FLAGS, "main.c").stdout
    cc("-c", "-MD", *FLAGS, "main.c", "-o", "other.o")
    assert re.match(r"other.o: main.c.*include/parts.h", (directory / "other.d").read_text(), re.S)
    cc("-MMD", "empty.c", "-o", "linked")
    assert (directory / "linked.d").read_text() == "linked: empty.c\n"


def test_run(directory):
    result = run(COMPILER, "run", *FLAGS, "main.c", "twice.c", "native.c", "-lm", "--", "-a b",
                 status=3)
    assert result.stdout == "4 60 2.51984 -a b\n"
    assert not (directory / "a.out").exists()


def test_same_input_gives_the_same_bytes(directory):
    for name in "first", "second":
        cc("-O2", "-g", *FLAGS, "main.c", "twice.c", "native.c", "-lm", "-o", name)
    assert (directory / "first").read_bytes() == (directory / "second").read_bytes()


def test_borrowed_stack_size(directory):
    (directory / "a.c").write_text("""#include <nostack/task.h>
        void call_deeply(void (*)(void));
        static void pause(void) { ns_suspend(); }
        static void body(void *unused) { call_deeply(pause); }
        int main(void) {
            static NS_TASK_MEMORY(memory, body, 1);
            ns_task *task = ns_task_init_at(memory, 0, body, 0);
            return ns_resume(task) + 2 * ns_resume(task);
        }""")
    (directory / "deep.c").write_text("""void call_deeply(void (*callback)(void)) {
        volatile char buffer[1 << 20];
        for (int i = sizeof buffer; i--;) buffer[i] = 1;
        callback();
    }""")
    run("gcc", "-fstack-clash-protection", "-c", "deep.c")
    run(COMPILER, "run", "--borrowed-stack-size=2M", "a.c", "deep.o", status=1)
    assert run(COMPILER, "run", "a.c", "deep.o", status=None).returncode > 128


def test_help_and_version(directory):
    assert "--stack=" in cc("--help").stdout
    assert "report" in run(COMPILER, "--help").stdout
    assert re.match(r"nostack \d.*LLVM \d", run(COMPILER, "--version").stdout)


@pytest.mark.parametrize("arguments, status, fragments", [
    (["absent.c"], 1, ["absent.c", "No such file"]),
    (["include"], 1, ["include", "directory"]),
    (["@absent"], 1, ["absent"]),
    (["empty.c", "-fno-such-thing"], 2, ["-fno-such-thing"]),
    (["empty.c", "--stack=some"], 2, ["--stack=some", "none, shared"]),
    (["empty.c", "--pool-limit=lots"], 2, ["--pool-limit", "64K"]),
    (["empty.c", "--board=toaster"], 2, ["toaster", "microbit"]),
    (["empty.c", "-o"], 2, ["-o"]),
    (["empty.c", "-o", "./empty.c"], 2, ["overwrite"]),
    ([], 2, ["no input"]),
    (["main.c"], 1, ["parts.h"]),
    (["empty.c", "unused.c", "-Wl,-u,unused"], 1, ["undefined", "missing"]),
])
def test_rejected(directory, arguments, status, fragments):
    message = cc(*arguments, status=status).stderr
    assert all(token in message for token in fragments), message
    assert not (directory / "a.out").exists()
    assert (directory / "empty.c").read_text() == FILES["empty.c"]


def test_corrupt_object(directory):
    cc("-c", "empty.c")
    whole = (directory / "empty.o").read_bytes()
    for damaged in whole[:len(whole) // 2], whole[:9], b"BC\xc0\xde" + whole[4:]:
        (directory / "empty.o").write_bytes(damaged)
        message = cc("empty.o", status=1).stderr
        assert "empty.o" in message and len(message.splitlines()) < 4
        assert not (directory / "a.out").exists()


def test_bitcode_of_another_llvm(directory):
    run(CLANG, "-c", "-flto", "empty.c")
    bits = int.from_bytes((directory / "empty.o").read_bytes(), "little")
    # The sixth character of "LLVM22" is at this bit; "2" minus one is "1".
    bits -= 1 << 128 + 6 * 6
    (directory / "empty.o").write_bytes(bits.to_bytes(bits.bit_length() // 8 + 1, "little"))
    message = cc("empty.o", status=1).stderr
    assert "LLVM 21" in message and "rebuild it" in message


def test_object_of_another_version(directory):
    cc("-c", "empty.c")
    run("objcopy", "--rename-section", ".nostack.bitcode.2=.nostack.bitcode", "empty.o")
    run("ar", "rcs", "libempty.a", "empty.o")
    for name in "empty.o", "libempty.a":
        assert re.search(f"{name}.*another version.*rebuild", cc(name, status=1).stderr)


def test_gcc_lto_objects(directory):
    run("gcc", "-c", "-flto", "empty.c")
    run("ar", "rcs", "libempty.a", "empty.o")
    for name in "empty.o", "libempty.a":
        assert re.search(f"{name}.*gcc -flto", cc(name, status=1).stderr)
    run("gcc", "-c", "-flto", "-ffat-lto-objects", "empty.c")
    cc("empty.o")
    run("./a.out")


def test_missing_clang(directory):
    message = cc("empty.c", status=1, env={**os.environ, "PATH": str(directory)}).stderr
    assert "apt install clang-" in message
