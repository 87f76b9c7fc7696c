"""Runs programs on emulators that record the stack depth and the edges that were executed."""

import functools
import os
from dataclasses import dataclass
from pathlib import Path

from harness import BUILD, run
from transfers import read_edges

SOURCES = Path(__file__).resolve().parent / "emulator"
CRASHES = {1: "the program crashed", 3: "the stack overflowed"}
MAX_STACK_SIZE = 0x10000
MAX_CPU_SECONDS = 5


class Crash(Exception):
    pass


@dataclass
class Measurement:
    total_depth: int
    function_depths: dict[int, int]  # by address, for the functions that ran; empty on QEMU
    edges: list[tuple[int, int]]


def build_cached(name: str, sources: list[Path], *command: object) -> Path:
    """Runs `command` to make build/check/NAME, unless that is newer than `sources`."""
    path = BUILD / "check" / name
    if not path.exists() or any(path.stat().st_mtime < s.stat().st_mtime for s in sources):
        path.parent.mkdir(parents=True, exist_ok=True)
        temporary = path.with_name(f"{os.getpid()}-{name}")
        run(*command, "-o", temporary)
        temporary.replace(path)
    return path


@functools.cache
def build_tool(name: str, source_names: str, *options: str) -> Path:
    sources = [SOURCES / source for source in f"edges.c {source_names}".split()]
    return build_cached(name, list(SOURCES.glob("*.[ch]")), "gcc", "-std=c23", "-D_GNU_SOURCE",
                        "-O2", *sources, *options)


def build_qemu_plugin() -> Path:
    return build_tool("qemu_plugin.so", "qemu_plugin.c", "-shared", "-fPIC")


def read_symbols(elf: Path) -> dict[str, int]:
    lines = map(str.split, run("nm", "--defined-only", elf).stdout.splitlines())
    return {line[-1]: int(line[0], 16) for line in lines}


def run_emulator(stack_top: int, edges: Path, *command: object) -> Measurement:
    # A trap to unmapped memory repeats without executing an instruction, so only time ends it.
    process = run("prlimit", f"--cpu={MAX_CPU_SECONDS}", *command, status=None, input="")
    # A wild access can kill simavr, and QEMU aborts if the core locks up.
    if process.returncode in CRASHES or process.returncode < 0:
        raise Crash(CRASHES.get(process.returncode, CRASHES[1]))
    assert process.returncode == 0, process.stderr
    lines = [line.split() for line in process.stdout.splitlines()]
    depths = {int(line[1]): int(line[2]) for line in lines if line[0] == "function"}
    return Measurement(stack_top - int(lines[-1][1]), depths, read_edges(edges))


def measure_on_processor(core_name: str, elf: Path, stack_top: int,
                         functions: set[int]) -> Measurement:
    """On Unicorn or simavr, up to `_exit`, with the depth below each address in `functions`."""
    symbols, edges = read_symbols(elf), elf.with_suffix(".edges")
    emulator = build_tool("depth", "depth.c simavr.c unicorn.c", "-lunicorn", "-lsimavr", "-lelf")
    # longjmp leaves functions in a way that the emulator does not follow.
    return run_emulator(stack_top, edges, emulator, core_name, elf, edges,
                        symbols["_exit"] & ~core_name.startswith("cortex"),
                        *([] if "longjmp" in symbols else sorted(functions)))


def measure_on_qemu(machine: str, elf: Path) -> Measurement:
    """Up to `_exit`, with exceptions and devices. The stack starts at the symbol `__stack`."""
    symbols, edges = read_symbols(elf), elf.with_suffix(".edges")
    top = symbols["__stack"]
    limit = max(symbols.get("__stack_limit", symbols.get("__heap_start", 0)), top - MAX_STACK_SIZE)
    emulator = (["qemu-system-riscv32", "-bios", "none"] if machine == "virt"
                else ["qemu-system-arm"])
    return run_emulator(top, edges, *emulator, "-M", machine, "-display", "none", "-monitor",
                        "none", "-serial", "none", "-accel", "tcg,tb-size=8", "-kernel", elf,
                        "-plugin", f"{build_qemu_plugin()},edges={edges},"
                        f"stop={symbols['_exit'] & ~1},stack_limit={limit},stack_top={top}")


def prepare_tracing(directory: Path) -> dict[str, str]:
    """Environment variables with which each run of QEMU or simavr leaves NAME.elf and NAME.edges
    in `directory`, whichever program starts it."""
    for name in ("qemu-system-arm", "qemu-system-riscv32"):
        (directory / name).symlink_to(SOURCES / "qemu-wrapper")
    return {"PATH": f"{directory}:{os.environ['PATH']}", "TRACE_DIRECTORY": str(directory),
            "TRACE_PLUGIN": str(build_qemu_plugin()),
            "LD_PRELOAD": str(build_tool("simavr_preload.so", "simavr_preload.c", "-shared",
                                         "-fPIC", "-ldl"))}
