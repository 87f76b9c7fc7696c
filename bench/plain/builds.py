"""Builds a program in each of the three ways that are compared, and times commands."""

import hashlib
import os
import shlex
import subprocess
import tempfile
from collections import namedtuple

from harness import CLANG, NOSTACK, ROOT, nostack, run
from programs import HERE, OUT

# The first of each is the baseline, and the second is the default.
HOST_WAYS = ["clang", "auto", "none"]
BOARD_WAYS = ["gcc", "auto", "none"]
CORTEX_M3 = "mps2-an385"
BOARD_COMPILERS = {
    CORTEX_M3: ["arm-none-eabi-gcc", "-mcpu=cortex-m3", "--specs=picolibc.specs"],
    "rv32-virt": ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32",
                  "-mcmodel=medany", "--specs=picolibc.specs"],
    "atmega2560": ["avr-gcc", "-mmcu=atmega2560", "-std=gnu11"],
}
Usage = namedtuple("Usage", "seconds kibibytes output")


def measure(*command):
    """The CPU time and peak memory of a command, with those of the processes that it starts."""
    # A child of this process would start with the memory of Python.
    with tempfile.NamedTemporaryFile("r") as peak:
        child = subprocess.Popen(["time", "-f%M", "-o", peak.name, *map(str, command)],
                                 stdout=subprocess.PIPE, text=True)
        output = child.stdout.read()
        _, child.returncode, usage = os.wait4(child.pid, 0)
        assert child.returncode == 0, f"failed: {shlex.join(map(str, command))}"
        return Usage(usage.ru_utime + usage.ru_stime, int(peak.read()), output)


def get_host_compiler(way):
    if way == "clang":
        return [CLANG, "-flto", "-fuse-ld=lld-22"]
    return [NOSTACK, "cc", f"--stack={way}"]


def compile_with_gcc(arguments, board, output):
    """The whole program as one native object, which nostack then links as it links its own."""
    gcc = [*BOARD_COMPILERS[board], *(word for word in arguments if isinstance(word, str)),
           "-flto", "-ffunction-sections", "-fdata-sections"]
    sources = [word for word in arguments if not isinstance(word, str)]
    parts = [output.with_suffix(f".{index}.o") for index in range(len(sources))]
    for source, part in zip(sources, parts):
        run(*gcc, "-c", source, "-o", part)
    # The last step of gcc's LTO leaves assembly, in which only main is visible.
    run(*(word for word in gcc if not word.startswith("--specs")), "-nostdlib", "-save-temps",
        "-flto-partition=one", "-Wl,-e,main,--unresolved-symbols=ignore-all,--noinhibit-exec",
        *parts, "-o", output.with_suffix(".lto"), cwd=output.parent)
    (assembly,) = output.parent.glob(f"{output.name}.lto.ltrans0*.s")
    run(*BOARD_COMPILERS[board], "-c", assembly, "-o", output.with_suffix(".whole.o"))
    return output.with_suffix(".whole.o")


def compute_fingerprint(way, arguments):
    files = [*HERE.glob("*.[ch]"), *ROOT.glob("bench/firmware/*.h"),
             *(word for word in arguments if not isinstance(word, str))]
    if way != "clang":
        files += [NOSTACK, *ROOT.glob("runtime/core/**/*.[ch]"), *ROOT.glob("boards/**/*.[chl]*")]
    state = [arguments, sorted((str(file), file.stat().st_mtime) for file in files)]
    return hashlib.sha256(repr(state).encode()).hexdigest()


def build(program, way, board=None, extra=()):
    """Builds again only if a source, an option or the compiler has changed."""
    output = OUT / (board or "host") / way / program.name
    is_peer = way in ("clang", "gcc")
    arguments = ["-Os" if board else "-O2", *program.arguments, *([] if is_peer else extra)]
    stamp, expected = output.with_suffix(".stamp"), compute_fingerprint(way, arguments)
    if stamp.exists() and stamp.read_text() == expected:
        return output
    output.parent.mkdir(parents=True, exist_ok=True)
    stamp.unlink(missing_ok=True)
    if not board:
        run(*get_host_compiler(way), *arguments, "-lm", "-o", output)
    else:
        inputs = (["-Os", compile_with_gcc(arguments, board, output)] if is_peer
                  else [f"--stack={way}", *arguments])
        if board == CORTEX_M3:
            inputs.append(output.with_suffix(".paint.o"))
            run(*BOARD_COMPILERS[board], "-Os", "-c", HERE / "stack_paint.c", "-o", inputs[-1])
        nostack("cc", f"--board={board}", *inputs, "-lm", "-o", output)
    stamp.write_text(expected)
    return output
