"""GCC's torture programs and csmith's, written as C and built for the host, Cortex-M and AVR."""

import random

import pytest
from harness import EVERYTHING, run, select_stack_modes
from portable import STRICT, TOOLCHAINS, Rejected, execute, run_emitted, write

import torture

CHAINS = ["gcc", "arm", "avr", "ubsan"]
LEVELS = [["-O0"], ["-O2"], ["-Os", "-fno-inline"]]

EXCLUDED = {
    "20101011-1": "it counts on a trap from dividing by zero, which the optimiser removes",
    "991118-1": "avr-gcc 5.4 miscompiles a comparison of 64 bits, in its combine pass",
    "va-arg-6": "likewise",
}
# Each with the construct that its error must name.
REJECTED = {
    "20010122-1": "'returnaddress'",
    "pr17377": "'returnaddress'",
    "frame-address": "'frameaddress'",
    "pr84169": "'smul_with_overflow'",
    "pr49218": "an integer of more than 64 bits",
    "pr70460": "computed from an address",
}
PROGRAMS = [program for program in torture.programs() if program.stem not in EXCLUDED]
# The skips in skipped_cases.txt hold for the toolchain that this order gives each program.
random.Random(3).shuffle(PROGRAMS)
CASES = [(program, CHAINS[index % 4], LEVELS[index % 3])
         for index, program in enumerate(PROGRAMS if EVERYTHING else PROGRAMS[:32])]


@pytest.mark.parametrize("program, toolchain, level", CASES,
                         ids=[f"{p.stem} {chain} {''.join(level)}" for p, chain, level in CASES])
def test_torture(program, toolchain, level, tmp_path):
    arguments = ["--stack=none", "--keep-asm", program, *level, *torture.own_options(program),
                 "-std=gnu89", "-w"]
    if program.stem in REJECTED:
        with pytest.raises(Rejected, match=REJECTED[program.stem]):
            write(tmp_path, toolchain, *arguments)
        return
    file = write(tmp_path, toolchain, *arguments, array=1024 if toolchain == "avr" else 8192)
    execute(file, toolchain, *STRICT, timeout=60)


@pytest.mark.parametrize("seed", range(1, 241 if EVERYTHING else 9))
def test_csmith(seed, tmp_path):
    """The oracle is the same compiler's build of the source."""
    toolchain, source = CHAINS[seed % 4], tmp_path / "random.c"
    if toolchain == "avr":
        (tmp_path / "platform.info").write_text("integer size = 2\npointer size = 2\n")
    run("csmith", "--seed", seed, "--max-funcs", 4, "--max-array-dim", 2,
        "--max-array-len-per-dim", 4, "-o", source, cwd=tmp_path)
    flags = ["-w", "-I/usr/include/csmith"]
    oracle = toolchain if TOOLCHAINS[toolchain].is_board else "gcc"
    expected = execute(source, oracle, *flags).stdout
    assert "checksum" in expected
    for mode in select_stack_modes(seed):
        assert run_emitted(tmp_path, toolchain, source, mode, *LEVELS[seed % 3], *flags) == expected
