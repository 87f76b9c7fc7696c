"""The file must build with no warning, and print what clang's build of the source prints."""

import random
import re
from pathlib import Path

import pytest
from harness import CLANG, EVERYTHING, ROOT, run
from portable import STRICT, TOOLCHAINS, Rejected, execute, run_emitted, write

import for_boards
from oracle import REFERENCE_TASKS
from random_calls import Writer

COMPILER_TESTS = ROOT / "tests" / "compiler"
HERE = Path(__file__).parent
SHARED = sorted([*COMPILER_TESTS.glob("programs/*.c"), *COMPILER_TESTS.glob("tasks/*.c")])
HOSTS = [name for name, toolchain in TOOLCHAINS.items() if not toolchain.is_board]
OPTIONS = [["-O0", "-g", "--stack=none"], ["-O2"],
           ["-Os", "-fno-inline", "--island-size=60", "--stack=none"], ["-O1", "--stack=shared"]]
# With --stack=shared, these keep a variable-length array on the native stack.
HAVE_NATIVE_ARRAYS = {"arrays", "jumps"}


def run_oracle(directory, source, *flags):
    run(CLANG, "-w", source, *REFERENCE_TASKS, *flags, "-lm", "-o", directory / "native")
    output = run(directory / "native").stdout
    assert output
    return output


def sample_cases(programs, toolchains, count):
    """Every program with all options and toolchains; in CI, `count` combinations for each."""
    every = [(options, toolchain) for options in OPTIONS for toolchain in toolchains]
    return [pytest.param(program, options, toolchain,
                         id=f"{program.stem} {toolchain} {''.join(options)}")
            for program in programs
            for options, toolchain in (every if EVERYTHING else
                                       random.Random(program.stem).sample(every, count))]


@pytest.mark.parametrize("toolchain", TOOLCHAINS)
def test_data(toolchain, tmp_path):
    program = HERE / "programs" / "data.c"
    expected = run_oracle(tmp_path, program)
    for options in OPTIONS if EVERYTHING else [OPTIONS[list(TOOLCHAINS).index(toolchain) % 2]]:
        assert run_emitted(tmp_path, toolchain, program, *options) == expected, options


# clang has no _BitInt for AVR.
@pytest.mark.parametrize("toolchain, level", [
    (toolchain, level) for toolchain in TOOLCHAINS if toolchain != "avr" for level in ["-O0", "-O2"]
] if EVERYTHING else [("ubsan", "-O2"), ("plain", "-O0")])
def test_operations(toolchain, level, tmp_path):
    program = HERE / "programs" / "operations.c"
    assert run_emitted(tmp_path, toolchain, program, level) == run_oracle(tmp_path, program)


@pytest.mark.parametrize("program, options, toolchain", sample_cases(SHARED, HOSTS, 1))
def test_the_compilers_programs(program, options, toolchain, tmp_path):
    # pthread_cleanup_push is rejected, so both builds go without it.
    source = tmp_path / program.name
    source.write_text(re.sub(r"pthread_cleanup_p\w+\(.*\);", "", program.read_text()))
    flags = ["-I", program.parent, *TOOLCHAINS[toolchain].options]
    arguments = [tmp_path, toolchain, source, "--keep-asm", *options, *flags]
    if "--stack=shared" in options and program.stem in HAVE_NATIVE_ARRAYS:
        with pytest.raises(Rejected, match="array of variable length"):
            run_emitted(*arguments)
    else:
        assert run_emitted(*arguments) == run_oracle(tmp_path, source, *flags)


def test_constructors_run_beside_the_runtimes(tmp_path):
    source = tmp_path / "constructor.c"
    source.write_text("""#include <stdio.h>
        int depth(int n) { return n ? depth(n - 1) * 3 % 1000 + 1 : 0; }
        __attribute__((constructor)) static void start(void) { printf("%d\\n", depth(5000)); }
        int main(void) {}""")
    assert run_emitted(tmp_path, "gcc", source) == run_oracle(tmp_path, source)


@pytest.mark.parametrize("toolchain", ["gcc", "i386"])
def test_floats_of_a_struct_in_a_native_variadic_call(toolchain, tmp_path):
    program = COMPILER_TESTS / "programs" / "variadic.c"
    test_the_compilers_programs(program, OPTIONS[3], toolchain, tmp_path)


ON_BOARDS = [(name, toolchain, options) for name in for_boards.PROGRAMS
             for toolchain in ("arm", "avr") for options in OPTIONS[:3]]


@pytest.mark.parametrize("name, toolchain, options",
                         ON_BOARDS if EVERYTHING else random.Random(1).sample(ON_BOARDS, 8),
                         ids=str)
def test_the_compilers_programs_on_boards(name, toolchain, options, tmp_path):
    source, depth, array = for_boards.shrunk(tmp_path, name, toolchain == "avr")
    flags = for_boards.flags_for(toolchain == "avr")
    if toolchain == "avr" and for_boards.needs_avr_gcc(name):
        expected = execute(source, "avr", "-std=gnu11", "-w", link=flags).stdout
    else:
        expected = for_boards.run_on_host(tmp_path, source)
    file = write(tmp_path, toolchain, source, "--keep-asm", *options, *flags, depth=depth,
                 array=array)
    # avr-gcc warns of the source too, where it adds to the address of a function.
    lenient = ["-Wno-error"] * ((name, toolchain) == ("programs/pointers", "avr"))
    assert execute(file, toolchain, *STRICT, *lenient, link=flags).stdout == expected


@pytest.mark.parametrize("seed", range(200 if EVERYTHING else 5))
def test_random_calls(seed, tmp_path):
    source = tmp_path / "calls.c"
    source.write_text(Writer(seed).program())
    toolchain = HOSTS[seed % len(HOSTS)]
    assert (run_emitted(tmp_path, toolchain, source, "-w", *OPTIONS[seed % 3]) ==
            run_oracle(tmp_path, source))
