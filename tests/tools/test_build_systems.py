"""nostack-cc under the tools that people build and edit with."""

import ctypes
import json
import os
import pty
import re
import signal
import socket
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from harness import CLANG, NOSTACK, ROOT, nostack, run

CC = NOSTACK.with_name("nostack-cc")
CXX = NOSTACK.with_name("nostack-c++")
HEADERS = sorted(path.name for path in ROOT.glob("include/nostack/*.h"))


def with_environment(**variables):
    return {"env": {**os.environ, **{name: str(value) for name, value in variables.items()}}}


def check_program(path="./program"):
    assert run(path).stdout == "385\n"
    assert "squares" in nostack("report", path).stdout


def test_autoconf_and_make(project):
    run("autoconf")
    run("./configure", f"CC={CC}")
    found = (project / "found.mk").read_text()
    assert all(token in found for token in ["HAVE_STRNDUP", "HAVE_LIBM", "SIZEOF_LONG=8", "-g -O2"])
    assert "NO_SUCH" not in found and "BIGENDIAN" not in found
    run("make", "-j2", "-f", "found.mk", "-f", "Makefile")
    check_program()


def test_cmake(project):
    run("cmake", "-B", "build", "-DCMAKE_BUILD_TYPE=Release", **with_environment(CC=CC))
    run("cmake", "--build", "build", "-j2")
    check_program("build/program")


def test_cmake_for_a_board(project, prefix):
    run("cmake", "-B", "build", "--toolchain", prefix / "share/nostack/board.cmake",
        f"-DNOSTACK={NOSTACK}", "-DNOSTACK_BOARD=mps2-an385", "-DCMAKE_BUILD_TYPE=MinSizeRel")
    run("cmake", "--build", "build", "-j2")
    assert "100% tests passed" in run("ctest", "--test-dir", "build", input="").stdout


def test_cmake_for_cxx(project):
    (project / "CMakeLists.txt").write_text("""
        cmake_minimum_required(VERSION 4.4)
        project(project CXX)
        set(CMAKE_CXX_STANDARD 23)
        set(CMAKE_INTERPROCEDURAL_OPTIMIZATION ON)
        add_library(greeting STATIC greeting.cpp)
        add_executable(program main.cpp)
        target_link_libraries(program greeting)""")
    (project / "greeting.cpp").write_text(
        '#include <iostream>\nvoid greet() { std::cout << "hello"; }')
    (project / "main.cpp").write_text("void greet(); int main() { greet(); }")
    run("cmake", "-B", "build", "-GNinja", **with_environment(CXX=CXX))
    run("cmake", "--build", "build")
    assert run("build/program").stdout == "hello"


@pytest.mark.parametrize("compiler, reference, macros", [
    (CC, "cc", "__STDC_VERSION__"), (CXX, "c++", "__cplusplus _GLIBCXX_RELEASE")])
def test_standards_and_library_are_those_of_cc(project, compiler, reference, macros):
    (project / "a.c").write_text(f"#ifdef __cplusplus\n#include <version>\n#endif\n{macros}\n")
    expected = run(reference, "-E", "-P", "a.c").stdout.splitlines()[-1]
    assert "_" not in expected
    assert run(compiler, "-E", "-P", "a.c").stdout.splitlines()[-1] == expected
    assert os.path.samefile(run(compiler, "-print-libgcc-file-name").stdout.strip(),
                            run(reference, "-print-libgcc-file-name").stdout.strip())


def test_installed_as_cc(project):
    (project / "cc").write_text(f'#!/bin/sh\nexec {CC} "$@"\n')
    (project / "cc").chmod(0o755)
    run("cc", "main.c", "counter.c", "-o", "program",
        **with_environment(PATH=f"{project}:{os.environ['PATH']}"))
    check_program()


def test_meson(project):
    assert "(clang 22." in run("meson", "setup", "build", **with_environment(CC=CC)).stdout
    run("ninja", "-C", "build")
    check_program("build/program")


def test_objects_do_not_depend_on_the_directory(project):
    (project / "other").mkdir()
    for name in ["counter.c", "counter.h"]:
        (project / "other" / name).write_bytes((project / name).read_bytes())
    for directory in [".", "other"]:
        run(CC, "-O2", "-c", "counter.c", cwd=directory)
    assert (project / "counter.o").read_bytes() == (project / "other/counter.o").read_bytes()


@pytest.mark.parametrize("target", [[], ["-m32"], ["--board=microbit"], ["--board=rv32-virt"],
                                    ["--board=atmega328p"]], ids=str)
def test_objects_list_their_symbols(project, target):
    run(CC, *target, "-c", "main.c", "counter.c")
    listed = run("nm", "main.o", "counter.o").stdout
    assert all(line in listed for line in ["T main", "U sum_of_squares", "T sum_of_squares"])
    assert nostack("run", *target, "main.o", "counter.o", input="").stdout == "385\n"


def test_another_linker_gets_a_diagnostic(project):
    run(CC, "-c", "main.c", "counter.c")
    assert "must_be_linked_by_nostack" in run("gcc", "main.o", "counter.o", status=1).stderr


def test_ccache(project):
    cache = with_environment(CCACHE_DIR=project / "cache")
    for _ in range(2):
        run("make", "-B", f"CC=ccache {CC}", "CFLAGS=-O2 --stack=shared", **cache)
    counts = dict(map(str.split, run("ccache", "--print-stats", **cache).stdout.splitlines()))
    assert int(counts["direct_cache_hit"]) + int(counts["preprocessed_cache_hit"]) == 2
    check_program()


@pytest.fixture
def distcc_port(prefix):
    """A server of our own on the loopback address, which may run nothing but the compiler."""
    (prefix.parent / "commands").write_text(f"{prefix}/bin/nostack-cc\n")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    with subprocess.Popen(["distccd", "--daemon", "--no-detach", "--log-stderr", "--jobs=1",
                           "--listen=127.0.0.1", "--allow=127.0.0.1", f"--port={port}"],
                          stderr=subprocess.DEVNULL, start_new_session=True, cwd="/",
                          **with_environment(DISTCC_CMDLIST=prefix.parent / "commands")) as server:
        while server.poll() is None and f"0100007F:{port:04X} 00000000:0000 0A" not in run(
                "cat", "/proc/net/tcp").stdout:
            time.sleep(0.05)
        yield port
        os.killpg(server.pid, signal.SIGTERM)


def test_distcc(project, prefix, distcc_port):
    run("make", "main.o", "counter.o", f"CC=distcc {prefix}/bin/nostack-cc", "CFLAGS=-O2 -g",
        **with_environment(DISTCC_HOSTS=f"127.0.0.1:{distcc_port}", DISTCC_FALLBACK=0,
                           DISTCC_DIR=project))
    run("make", f"CC={CC}")
    check_program()


def test_shared_library_is_reentrant(project):
    (project / "nested.c").write_text("""
        #include "counter.h"
        long nested(long depth, long (*back)(long)) {
            volatile long kept[4] = {depth, sum_of_squares(20000 + depth)};
            long below = depth ? back(depth - 1) : 0;
            return below + kept[0] + kept[1];
        }""")
    run(CC, "-O2", "-shared", "-fPIC", "nested.c", "counter.c", "-o", "library.so")
    library = ctypes.CDLL(project / "library.so")
    library.nested.restype = ctypes.c_long
    back = ctypes.CFUNCTYPE(ctypes.c_long, ctypes.c_long)(lambda depth: library.nested(depth, back))
    with ThreadPoolExecutor(4) as threads:
        assert list(threads.map(back, range(16))) == [
            sum(level + sum(n * n for n in range(20001 + level)) for level in range(depth + 1))
            for depth in range(16)]
    assert not re.findall(r" [TDB] ns_\w+", run("nm", "-D", "library.so").stdout)


def test_clangd_reads_the_headers(project, prefix):
    with open("counter.c", "a") as source:
        source.writelines(f"#include <nostack/{name}>\n" for name in HEADERS
                          if name not in ("level.h", "uart.h"))
        source.write("void attempt(void) { NS_TRY { NS_THROW(int, 1); } NS_END_TRY; }\n")
    (project / "compile_commands.json").write_text(json.dumps([
        {"directory": str(project), "file": "counter.c",
         "arguments": [str(CC), f"-isystem{prefix}/include", "--stack=shared", "counter.c"]}]))
    advice = re.search(r"```yaml\n(.*?)```", (ROOT / "docs/getting-started.md").read_text(), re.S)
    (project / ".clangd").write_text(advice[1])
    assert " 0 errors" in run("clangd-22", "--check=counter.c", "--check-lines=1").stderr


@pytest.mark.parametrize("compiler", ["gcc", CLANG])
def test_another_compiler_gets_a_diagnostic(project, compiler):
    assert "needs the nostack compiler" in run(compiler, "-I", ROOT / "include", "-c", "counter.c",
                                               status=1).stderr


def test_progress_on_a_terminal(project):
    """The source comes from a pipe, so the link lasts until it has output its first step."""
    screen, terminal = pty.openpty()
    with subprocess.Popen([CC, "-xc", "-"], stdin=subprocess.PIPE, stderr=terminal) as link:
        output = os.read(screen, 1000)
        link.communicate(b"int main(void) {}")
    assert link.returncode == 0
    assert re.findall(rb"\[(\d)/6\]", output + os.read(screen, 1000)) == b"1 2 3 4 5 6".split()
    assert not run(CC, "main.c", "counter.c").stderr
