"""Compares the analysis of many programs with their runs. Tests and the benchmark share it."""

import functools
import graphlib
import random
import re
from dataclasses import dataclass, field
from pathlib import Path

import random_pointers
import random_vectors
from check_tools import (ALL_CORES, CORES, build, check, find_underestimates, get_linker, measure,
                         find_named, write)
from compiler import torture
from emulation import Crash, Measurement, measure_on_processor, measure_on_qemu
from harness import run
from sweep_skips import find_skip_reason, get_miscompiled_patterns
from transfers import audit_transfers

LEVELS = {
    "gcc": ["-O0", "-O1", "-O2", "-O3", "-Os", "-Os shared-prologues"],
    "clang": ["-O0", "-O1", "-O2", "-O3", "-Os", "-Oz"],
    "nostack": ["-O0", "-O2", "-Os", "-Oz"],
}
SHARED_PROLOGUES = {"rv32": ["-msave-restore"], "atme": ["-mcall-prologues"]}
# A run of a "plain" program takes its deepest path, so only those show how tight a bound is.
KINDS = ["plain", "disguised", "vectors", "torture", "libraries", "disguised", "csmith", "torture",
         "vectors", "disguised"]
X86_KINDS = ["plain", "disguised"]
MAX_EXCESS = 1.1  # for a bound that counts as tight


@dataclass
class Case:
    core: str
    seed: int
    kind: str
    compiler: str
    level: str
    detail: str = ""

    def __str__(self) -> str:
        return (f"{self.core} seed {self.seed}: {self.compiler} {self.level} {self.kind}"
                f" {self.detail}")

    @property
    def program_seed(self) -> int:
        """Differs between cores, so that no generated program is used twice."""
        return self.seed * len(ALL_CORES) + list(ALL_CORES).index(self.core)

    @property
    def flags(self) -> list[str]:
        level, *shared = self.level.split()
        return [level, *SHARED_PROLOGUES.get(self.core[:4], []) * len(shared),
                # Two helpers that gcc folds into one can make a true cycle.
                *["-fno-ipa-icf"] * (self.compiler == "gcc"),
                *["-mbranch-protection=standard"] * (
                    (self.core, self.compiler) == ("cortex-m55", "clang") and self.seed % 2)]


@dataclass
class Outcome:
    case: Case
    skip_reason: str | None = None
    is_bounded: bool = True  # the source has no recursion and no dynamic allocation
    unknown: list[str] = field(default_factory=list)  # why the result is not complete
    misses: list[str] = field(default_factory=list)  # low bounds, and omitted targets or handlers
    bound_count: int = 0
    transfer_count: int = 0
    handler_count: int = 0
    excess: float | None = None  # the bound of main over its depth, if that is the deepest possible


def draw_case(core: str, seed: int) -> Case:
    generator = random.Random(f"{core} {seed}")
    is_x86 = ALL_CORES[core].runtime == "bare.c"
    kinds = X86_KINDS if is_x86 else KINDS
    compiler = generator.choice(["gcc", "clang"] * 2 + ["nostack"] * (not is_x86))
    return Case(core, seed, kinds[seed % len(kinds)], compiler, generator.choice(LEVELS[compiler]))


def get_fixed_addresses(core: str) -> tuple[int, int, int]:
    """Of unused RAM and of unused flash, and the value of a pointer to code in that flash."""
    if core.startswith("atmega"):
        return 0x400, 0x7000, 0x7000 // 2
    flash, ram = (0x80000000, 0x80400000) if ALL_CORES[core].machine == "virt" else (0, 0x20000000)
    code = 0x300000 if ALL_CORES[core].runtime == "bare.c" else flash + 0xe000
    return ram + 0x40000, code, code + core.startswith("cortex")


def build_pointer_program(case: Case, directory: Path, patterns: list[str] | None = None) -> Path:
    if case.kind == "disguised" and not case.detail:
        case.detail = random.Random(str(case)).choice(list(random_pointers.DISGUISES))
    text = random_pointers.generate_program(
        case.program_seed, case.kind == "libraries", patterns,
        get_miscompiled_patterns(case.core, case.compiler), case.detail)
    ram, code, pointer = get_fixed_addresses(case.core)
    link = [f"-Wl,--section-start=.fixed={code:#x},-u,fixed"] if "FIXED_CODE" in text else []
    return build(case.core, directory / "program.elf",
                 f"#define FREE_RAM {ram:#x}\n#define FIXED_CODE {pointer:#x}\n{text}",
                 compiler=case.compiler, flags=["-std=gnu11", *case.flags], link=link)


@functools.cache
def get_torture_programs() -> list[Path]:
    return random.Random(0).sample(paths := torture.programs(), len(paths))


def build_torture_program(case: Case, directory: Path) -> Path:
    source = random.Random(str(case)).choice(get_torture_programs())
    case.detail = source.name
    return build(case.core, directory / "program.elf", source, compiler=case.compiler,
                 flags=["-std=gnu89", *torture.own_options(source), *case.flags])


def build_csmith_program(case: Case, directory: Path) -> Path:
    source = directory / "csmith.c"
    run("csmith", "--seed", case.program_seed, "--max-funcs", 4, "--max-array-dim", 1, "--no-argc",
        "--max-block-depth", 3, *["--float"] * (case.seed // len(KINDS) % 2),
        *["--no-bitfields"] * case.core.startswith("atmega"), "-o", source, cwd=directory)
    return build(case.core, directory / "program.elf", source, compiler=case.compiler,
                 flags=["-std=gnu11", "-I/usr/include/csmith", "-Wno-incompatible-pointer-types",
                        *case.flags])


def build_firmware(case: Case, directory: Path) -> Path:
    firmware, core = random_vectors.generate_firmware(case.seed, case.core), ALL_CORES[case.core]
    case.detail = firmware.description
    run(*getattr(core, case.compiler), "-w", "-std=gnu11", *case.flags, "-c",
        write(directory / "firmware.c", firmware.source), "-o", directory / "firmware.o")
    options = [directory / "firmware.o"]
    if firmware.assembly:
        options.append(write(directory / "start.S", firmware.assembly))
    if firmware.assembly or firmware.script:
        options.append("-nostartfiles")
    if firmware.script:
        options += ["-T", write(directory / "firmware.ld", firmware.script)]
    if case.compiler == "nostack":
        options += [*case.flags, "-Wl,-u,_exit"]
    run(*get_linker(core, case.compiler), *options, "-o", directory / "program.elf")
    return directory / "program.elf"


BUILDERS = {"torture": build_torture_program, "csmith": build_csmith_program,
            "vectors": build_firmware}


@functools.cache
def is_bounded(source: Path, directory: Path) -> bool:
    """By gcc's own call graph of the source. The C libraries' qsort is recursive."""
    run(*CORES["cortex-m3"].gcc, "-w", "-std=gnu89", "-fcallgraph-info=da", "-S", source, "-o",
        directory / "graph.s", status=None)
    text = (directory / "graph.ci").read_text()
    graph = graphlib.TopologicalSorter()
    for caller, callee in re.findall(r'sourcename: "(.*?)" targetname: "(.*?)"', text):
        graph.add(caller, callee)
    try:
        graph.prepare()
    except graphlib.CycleError:
        return False
    return not re.search(r'[1-9]\d* dynamic objects|"qsort"', text)


def measure_case(case: Case, elf: Path, result: dict) -> Measurement:
    if case.kind != "vectors":
        return measure(case.core, elf, result)
    if case.core in random_vectors.MACHINES:
        return measure_on_qemu(random_vectors.MACHINES[case.core][0], elf)
    return measure_on_processor(case.core, elf, ALL_CORES[case.core].stack_top, set())


def examine_case(case: Case, directory: Path, builder=None) -> Outcome:
    """Fails if the program does not build or run, unless sweep_skips.py gives a reason."""
    try:
        elf = (builder or BUILDERS.get(case.kind, build_pointer_program))(case, directory)
        if reason := find_skip_reason(str(case), ""):
            return Outcome(case, reason)
        result = check(elf)
        measurement = measure_case(case, elf, result)
    except (AssertionError, Crash) as error:
        reason = find_skip_reason(str(case), str(error))
        assert reason, f"{case}\n{error}"
        return Outcome(case, reason)
    audit = audit_transfers(elf, result, measurement.edges)
    outcome = Outcome(
        case, unknown=[reason["message"] for reason in result["unknown"]],
        misses=audit.misses + find_underestimates(result, measurement, case.kind == "vectors"),
        bound_count=result["complete"] + sum(
            function["stack_bytes"] is not None and function["address"] in
            measurement.function_depths for function in result["functions"]),
        transfer_count=audit.transfer_count, handler_count=audit.handler_count)
    if case.kind == "torture":
        outcome.is_bounded = is_bounded(get_torture_programs()[0].with_name(case.detail), directory)
    if case.kind == "vectors":
        expected_count = random_vectors.generate_firmware(case.seed, case.core).handler_count
        assert outcome.misses or audit.handler_count >= expected_count, case
    # On x86-64, SP does not show the red zone, which the bound includes.
    if case.kind == "plain" and result["complete"] and case.core != "x86-64":
        main = find_named(result["functions"], "main")
        depth = measurement.function_depths.get(main["address"])
        if depth and main["stack_bytes"]:
            outcome.excess = main["stack_bytes"] / depth
    return outcome
