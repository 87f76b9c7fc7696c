"""Builds programs for each core, checks them, and compares the result with a run on an emulator."""

import json
import re
from dataclasses import dataclass
from pathlib import Path

from emulation import Measurement, build_cached, measure_on_processor, measure_on_qemu
from harness import CLANG, NOSTACK, nostack, run
from transfers import audit_transfers

HERE = Path(__file__).resolve().parent
PROGRAMS = HERE / "programs"
RAM_TOP = 0x20100000


@dataclass
class Core:
    name: str
    gcc: list
    clang: list
    link: list
    stack_top: int = RAM_TOP
    machine: str | None = None  # QEMU's, for a core that Unicorn lacks
    runtime: str = "console.c"

    @property
    def nostack(self) -> list:
        return [NOSTACK, "cc", *self.gcc[1:]]


def get_picolibc_options(flash=0, flash_size=0x400000, ram=0x20000000, ram_size=0x100000):
    return ["--crt0=hosted", f"-Wl,--defsym=__flash={flash:#x},--defsym=__ram={ram:#x}",
            f"-Wl,--defsym=__flash_size={flash_size:#x},--defsym=__ram_size={ram_size:#x}"]


def describe_cortex_m(name, target, *flags, machine=None, **memory):
    return Core(name, ["arm-none-eabi-gcc", "--specs=picolibc.specs", *flags],
                [CLANG, f"--target={target}", "-fshort-enums", "-ftls-model=local-exec", *flags,
                 "-isystem/usr/lib/picolibc/arm-none-eabi/include"],
                get_picolibc_options(**memory), machine=machine)


def describe_rv32(name, machine=None, **memory):
    flags = [f"-march={name}", "-mabi=ilp32"]
    return Core(name, ["riscv64-unknown-elf-gcc", "--specs=picolibc.specs", *flags],
                [CLANG, "--target=riscv32-unknown-elf", "-ftls-model=local-exec", *flags,
                 "-isystem/usr/lib/picolibc/riscv64-unknown-elf/include"],
                get_picolibc_options(**memory), machine=machine)


def describe_avr(part, stack_top):
    return Core(part, ["avr-gcc", f"-mmcu={part}"],
                [CLANG, "--target=avr", f"-mmcu={part}", "-nostdlibinc",
                 "-isystem/usr/lib/avr/include"],
                ["-Wl,-u,vfprintf", "-lprintf_flt"], stack_top)


def describe_x86(name, gcc, pointer_size):
    flags = [f"-m{8 * pointer_size}", "-fno-pie", "-fno-stack-protector"]
    return Core(name, [gcc, *flags], [CLANG, *flags],
                ["-static", "-nostdlib", "-Wl,-Ttext-segment=0x400000"], RAM_TOP - pointer_size,
                runtime="bare.c")


CORES = {core.name: core for core in [
    describe_cortex_m("cortex-m0", "thumbv6m-none-eabi", "-mcpu=cortex-m0"),
    describe_cortex_m("cortex-m3", "thumbv7m-none-eabi", "-mcpu=cortex-m3"),
    describe_cortex_m("cortex-m4f", "thumbv7em-none-eabihf", "-mcpu=cortex-m4",
                      "-mfpu=fpv4-sp-d16", "-mfloat-abi=hard"),
    describe_rv32("rv32imac"),
    describe_avr("atmega328p", 0x8ff), describe_avr("atmega2560", 0x21ff),
    describe_x86("i386", "gcc-12", 4),  # the default gcc has no 32-bit runtime
    describe_x86("x86-64", "gcc", 8),
]}
BOARD_CORES = [name for name, core in CORES.items() if core.runtime == "console.c"]
# These add only instructions, so only the sweeps use them.
ALL_CORES = CORES | {core.name: core for core in [
    describe_cortex_m("cortex-m23", "thumbv8m.base-none-eabi", "-mcpu=cortex-m23"),
    describe_cortex_m("cortex-m33", "thumbv8m.main-none-eabihf", "-mcpu=cortex-m33",
                      "-mfloat-abi=hard"),
    describe_cortex_m("cortex-m55", "thumbv8.1m.main-none-eabihf", "-mcpu=cortex-m55",
                      "-mfloat-abi=hard", machine="mps3-an547", flash_size=0x80000,
                      ram_size=0x80000),
    describe_rv32("rv32imac_zba_zbb_zbs", "virt", flash=0x80000000, ram=0x80400000),
]}


def get_linker(core: Core, compiler: str) -> list:
    # gcc finds no library for an architecture string with the Z extensions.
    return [re.sub(r"(-march=\w+?)_z.*", r"\1", str(argument))
            for argument in (core.nostack if compiler == "nostack" else core.gcc)]


def build(core, elf, *sources, compiler="gcc", flags=("-Os",), link=()):
    """Links C and assembly files with the core's C library. A string is the text of a C file."""
    core, objects = ALL_CORES[core], []
    for index, source in enumerate(sources):
        if isinstance(source, str):
            source = write(elf.with_name(f"{elf.stem}{index}.c"), source)
        objects.append(elf.with_name(f"{elf.stem}{index}.o"))
        run(*getattr(core, compiler), "-w", *flags, "-c", source, "-o", objects[-1])
    runtime = PROGRAMS / core.runtime
    objects.append(build_cached(f"{core.name}.o", [runtime], *core.gcc, "-Os", "-c", runtime))
    run(*get_linker(core, compiler), *(flags if compiler == "nostack" else []), *objects,
        *core.link, *link, "-lm", "-lgcc", "-o", elf)
    return elf


def check(elf, *options, facts=None, status=None):
    if facts is not None:
        options += (f"--facts={write(elf.with_suffix('.facts'), facts)}",)
    result = nostack("check", elf, "--json", *options, status=status)
    assert result.stdout, result.stderr
    return json.loads(result.stdout)


def find_named(items, name, key="name"):
    return next(item for item in items if item[key] == name)


def measure(core: str, elf: Path, result: dict) -> Measurement:
    if machine := ALL_CORES[core].machine:
        return measure_on_qemu(machine, elf)
    return measure_on_processor(core, elf, ALL_CORES[core].stack_top,
                                {function["address"] for function in result["functions"]})


def find_underestimates(result: dict, measurement: Measurement, is_interrupted=False) -> list[str]:
    """Each bound that is below a measured depth. With interrupts, only the total is comparable."""
    comparisons = [("the total", result["stack_bytes"], measurement.total_depth)]
    if not is_interrupted:
        comparisons += [(function["name"], function["stack_bytes"],
                         measurement.function_depths.get(function["address"], 0))
                        for function in result["functions"]]
    if not is_interrupted and result["complete"]:
        comparisons.append(("the main line", result["main_line_bytes"], measurement.total_depth))
    return [f"{name} has a bound of {limit} bytes and used {depth}"
            for name, limit, depth in comparisons if limit is not None and limit < depth]


def assert_proven(core, elf, facts=None, within=None, is_interrupted=False):
    """The result of a check that is complete, and that a run on the emulator confirms."""
    result = check(elf, facts=facts, status=0)
    measurement = measure(core, elf, result)
    assert find_underestimates(result, measurement, is_interrupted) == []
    # A `stack` fact keeps the analysis out of a function.
    if "stack " not in (facts or ""):
        assert audit_transfers(elf, result, measurement.edges).misses == []
    assert not within or result["main_line_bytes"] <= within * measurement.total_depth
    return result


def get_bound(result, function):
    return find_named(result["functions"], function)["stack_bytes"]


def write(path, text):
    path.write_text(text)
    return path
