"""The processor, the ABI and the language defaults are those of the part's gcc."""

import os
import random
import re
import shutil

import pytest

from boards import BARE_CORTEX_M, emulate, run_on, source
from harness import EVERYTHING, nostack, run

ARM_GCC, RISCV_GCC, AVR_GCC = "arm-none-eabi-gcc", "riscv64-unknown-elf-gcc", "avr-gcc"
# gcc interprets these differently from clang, or clang does not accept them.
NAMED_CORES = [
    "-march=armv7e-m+fp -mfloat-abi=hard", "-march=armv8-m.main+fp+dsp -mfloat-abi=hard",
    "-mcpu=cortex-m55 -mfloat-abi=hard", "-mcpu=cortex-m55+nomve -mfloat-abi=hard",
    "-mcpu=cortex-m55+nofp -mfloat-abi=softfp", "-mcpu=cortex-m55+nomve.fp -mfloat-abi=hard",
    "-mcpu=cortex-m55", "-mcpu=cortex-m7+nofp.dp -mfloat-abi=hard", "-mcpu=cortex-m23",
    "-mcpu=cortex-m33+nodsp -mfloat-abi=softfp", "-mcpu=cortex-m0plus.small-multiply",
    "-mcpu=cortex-m4 -mfpu=auto -mfloat-abi=hard", "-mcpu=cortex-m4 -mfpu=fpv4-sp-d16",
    "-mcpu=cortex-m3 -mno-unaligned-access -fno-short-enums -fsigned-char -fshort-wchar",
    "-march=armv8.1-m.main+fp -mfloat-abi=hard", "-march=armv8-m.main+cdecp1 -mcmse",
]
ARM_FEATURES = ("DSP|SIMD32|MVE|FMA|IDIV|CLZ|SAT|QBIT|LDREX|UNALIGNED|CMSE|CDE_COPROC|"
                "FP16_SCALAR_ARITHMETIC")
FEATURE_MACROS = re.compile(
    rf"__ARM_(ARCH|ARCH_ISA_THUMB|FP|PCS_VFP|EABI__|SIZEOF_\w+|FEATURE_({ARM_FEATURES}))|"
    r"__ARM_ARCH_\d\w+|__(SOFTFP|thumb2?|CHAR_UNSIGNED|GNUC|GNUC_MINOR|STDC_VERSION|STDC_HOSTED)__|"
    r"__riscv_([a-z]|xlen|flen|32e|abi_\w+|float_abi_\w+|cmodel_\w+|atomic|compressed|f?div|mul)|"
    r"__AVR_\w+|__FLASH\d?|__SIZEOF_\w+|__BIGGEST_ALIGNMENT__|__(BYTE|FLOAT_WORD)_ORDER__")
INTEGER_TYPES = [f"{sign}int{kind}{bits}_t" for sign in ("", "u") for bits in (8, 16, 32, 64)
                 for kind in ("", "_least", "_fast")]
INTEGER_TYPES += ["intptr_t", "uintptr_t", "intmax_t", "uintmax_t", "size_t", "ptrdiff_t"]
BASIC_TYPES = ["char", "signed char", "unsigned char", "short", "unsigned short", "int", "unsigned",
               "long", "unsigned long", "long long", "unsigned long long"]
OTHER_TYPES = ["_Bool", "float", "double", "long double", "_Complex double", "void *", "wchar_t",
               "__builtin_va_list", "max_align_t", "enum small", "enum large", "struct padded",
               "struct bits", "struct zero_width", "struct packed_bits", "struct empty"]
DECLARATIONS = """
    #include <stddef.h>
    #include <stdint.h>
    enum small { SMALL = 100 };
    enum large { LARGE = 30000 };
    struct padded { char first; long long second; char third; };
    struct bits { char first; int second : 9; long long third : 33; };
    struct zero_width { char first; int : 0; char second; };
    struct __attribute__((packed)) packed_bits { char first : 3; long second : 17; };
    struct empty {};
"""


def list_multilibs():
    targets = []
    for gcc, selector in [(ARM_GCC, r"march=armv[\d.]+[es]?-m"), (RISCV_GCC, "march=rv32"),
                          (AVR_GCC, "mmcu=")]:
        for line in run(gcc, "-print-multi-lib").stdout.splitlines():
            if re.search(selector, line):
                targets.append((gcc, line.split(";")[1].replace("@", " -").strip()))
    return targets


def select_targets():
    targets = list_multilibs() + [(ARM_GCC, options) for options in NAMED_CORES]
    targets += [(RISCV_GCC, "-march=rv32imac -mabi=ilp32 -misa-spec=2.2 -mcmodel=medany")]
    required = [(ARM_GCC, NAMED_CORES[1]), (ARM_GCC, NAMED_CORES[2]), (AVR_GCC, "-mmcu=atmega2560")]
    return required + (targets if EVERYTHING else random.Random(1).sample(targets, 5))


def read_macros(result):
    macros = dict(re.findall(r"^#define (\w+) (.*)", result.stdout, re.MULTILINE))
    values = {name: int(value, 0) if re.fullmatch(r"0x\w+|\d+", value) else value
              for name, value in macros.items() if FEATURE_MACROS.fullmatch(name)}
    # Bit 1 is for half-precision conversions, which gcc reports only with -mfp16-format.
    if "__ARM_FP" in values:
        values["__ARM_FP"] &= ~2
    # The value of a RISC-V extension's macro is the version of its specification.
    return {name: True if re.fullmatch("__riscv_.", name) else value
            for name, value in values.items()}


def list_expressions():
    choices = ", ".join(f"{name}: {index}" for index, name in enumerate(BASIC_TYPES))
    expressions = [f"{operator}({name})" for name in INTEGER_TYPES + BASIC_TYPES + OTHER_TYPES
                   for operator in ("sizeof", "_Alignof")]
    expressions += [f"_Generic(({name})0, {choices})"
                    for name in [*INTEGER_TYPES, "wchar_t", "__WINT_TYPE__", "__SIG_ATOMIC_TYPE__"]]
    limits = [f"{name[:-2].upper()}_MAX" for name in INTEGER_TYPES]
    expressions += [f"_Generic({limit}, {choices})" for limit in [*limits, "INT32_C(1)"]]
    return expressions + [f"__builtin_popcountll({limit})" for limit in limits] + ["(char)-1 < 0"]


@pytest.mark.parametrize("gcc, options", select_targets(), ids=str)
def test_macros_sizes_and_alignments_match_gcc(tmp_path, gcc, options):
    flags = options.split() + ["-specs=picolibc.specs"] * (gcc == RISCV_GCC)
    preprocess = [*flags, "-E", "-dM", source(tmp_path, "")]
    assert read_macros(nostack("cc", *preprocess)) == read_macros(run(gcc, *preprocess))

    expressions = list_expressions()
    # The size of each array is 1 more than the value of an expression.
    arrays = source(tmp_path, DECLARATIONS + "".join(
        f"char value{index}[1 + ({expression})] = {{1}};\n"
        for index, expression in enumerate(expressions)))
    for environment in "-fhosted", "-ffreestanding":
        assembly = run(gcc, *flags, environment, "-S", "-o", "-", arrays).stdout
        sizes = dict(re.findall(r"\.size\s+value(\d+), (\d+)", assembly))
        nostack("cc", *flags, environment, "-fsyntax-only", source(tmp_path, DECLARATIONS + "".join(
            f'_Static_assert(({expression}) == {int(sizes[str(index)]) - 1}, "");\n'
            for index, expression in enumerate(expressions)), "assertions.c"))


@pytest.mark.parametrize("gxx, option", [("arm-none-eabi-g++", "-mcpu=cortex-m4"),
                                         ("avr-g++", "-mmcu=atmega328p")])
def test_cxx_defaults_match_gcc(tmp_path, gxx, option):
    program = source(tmp_path, "__cplusplus __GXX_RTTI __EXCEPTIONS", "defaults.cpp")
    arguments = [option, "-E", "-P", program]
    assert nostack("cc", *arguments).stdout.split() == run(gxx, *arguments).stdout.split()


def test_single_precision_fpu_gets_no_double_precision_instruction(tmp_path):
    program = source(tmp_path, """
        #include <math.h>
        #include <stdio.h>
        volatile float base = 2;
        volatile double exponent = 1.5;
        int main(void) { printf("%d\\n", (int)powf(base, exponent * base)); }""")
    nostack("cc", "-march=armv7e-m+fp", "-mfloat-abi=hard", *BARE_CORTEX_M, "-Os", program, "-lm",
            "-o", tmp_path / "elf")
    assert ".f64" not in run("arm-none-eabi-objdump", "-d", tmp_path / "elf").stdout
    assert emulate("mps2-an386", tmp_path / "elf") == "8\n"


def test_older_gcc_accepts_tentative_definitions_and_implicit_declarations(tmp_path):
    first = source(tmp_path, "int shared; int main(void) { return increment() + shared; }")
    second = source(tmp_path, "int shared; increment(void) { return shared += 4; }", "second.c")
    run_on("atmega328p", "-Os", first, second, status=8)


def test_stdatomic_needs_no_other_header(tmp_path):
    program = source(tmp_path, """#include <stdatomic.h>
        atomic_int counter = 2;
        int main(void) { atomic_fetch_add(&counter, 3); return atomic_load(&counter); }""")
    assert "compiled by gcc" not in run_on("mps2-an385", program, status=5).stderr


def test_the_cxx_library_of_the_toolchain_is_found(tmp_path):
    program = source(tmp_path, """
        #include <algorithm>
        #include <array>
        #include <cstdint>
        #include <list>
        extern "C" int finish(int status) {
            register int operation __asm__("r0") = 0x20;
            int block[] = {0x20026, status};
            register int *argument __asm__("r1") = block;
            __asm__ volatile("bkpt 0xab" : "+r"(operation) : "r"(argument) : "memory");
            return 0;
        }
        std::array<std::int32_t, 3> values{3, 9, 4};
        int main() {
            std::list<long> list(values.begin(), values.end());
            list.reverse();
            return finish(list.front() + *std::max_element(values.begin(), values.end()));
        }
        extern "C" void _start();
        __attribute__((section(".vectors"), used))
        void *const vectors[] = {(void *)0x20000, (void *)_start};""", "program.cpp")
    nostack("cc", "-mcpu=cortex-m3", "--specs=nano.specs", "--specs=nosys.specs", "-Os",
            "-fno-exceptions", "-Wl,--section-start=.vectors=0", program, "-o", tmp_path / "elf")
    emulate("mps2-an385", tmp_path / "elf", status=13)


def test_gcc_is_asked_once_until_a_spec_file_changes(tmp_path):
    log, wrapper = tmp_path / "log", tmp_path / ARM_GCC
    wrapper.write_text(f'#!/bin/sh\necho >> {log}\nexec {shutil.which(ARM_GCC)} "$@"\n')
    wrapper.chmod(0o755)
    environment = {**os.environ, "PATH": f"{tmp_path}:{os.environ['PATH']}",
                   "XDG_CACHE_HOME": str(tmp_path)}
    command = ["cc", "-mcpu=cortex-m3", f"-specs={tmp_path}/own.specs", "-E", "-P",
               source(tmp_path, "__ARM_SIZEOF_MINIMAL_ENUM")]
    source(tmp_path, "*cc1:\n+ -fshort-enums\n", "own.specs")
    assert nostack(*command, env=environment).stdout.split() == ["1"]
    log.unlink()
    assert nostack(*command, env=environment).stdout.split() == ["1"] and not log.exists()
    source(tmp_path, "*cc1:\n+ -fno-short-enums\n", "own.specs")
    assert nostack(*command, env=environment).stdout.split() == ["4"]


ALIGNMENT_PROGRAM = r"""
    #include <stdint.h>
    #include <stdio.h>
    struct triple { char bytes[3]; };
    char first[5] = {1}, second[5] = {2}, third[7], fourth[7];
    const struct triple constant_a = {{1}}, constant_b = {{2}};
    #define ROW(name, ...) __attribute__((section(".rodata.rows"), used, ##__VA_ARGS__)) \
        const struct triple name = {{3}};
    ROW(row_a, aligned(1)) ROW(row_b, aligned(1))
    __attribute__((noinline)) int get_misalignment(const void *volatile address) {
        return (uintptr_t)address % 4;
    }
    int main(void) {
        char local_a[5], local_b[5];
        int distance = (uintptr_t)&row_a - (uintptr_t)&row_b;
        printf("%d %d ", get_misalignment(local_a) | get_misalignment(local_b),
               distance * distance);
    #if !defined __OPTIMIZE_SIZE__ || defined __riscv
        const void *addresses[] = {first, second, third, fourth, &constant_a, &constant_b,
                                   "ab", "cd"};
        for (int index = 0; index < 8; index++)
            printf("%d", get_misalignment(addresses[index]));
    #endif
    }"""


@pytest.mark.parametrize("board, gcc, level", [
    ("microbit", f"{ARM_GCC} -mcpu=cortex-m0", "-O2"),
    ("microbit", f"{ARM_GCC} -mcpu=cortex-m0", "-Os"),
    ("rv32-virt", f"{RISCV_GCC} -march=rv32imac -mabi=ilp32", "-Os")])
def test_arrays_are_aligned_as_by_gcc(tmp_path, board, gcc, level):
    program = source(tmp_path, ALIGNMENT_PROGRAM)
    run(*gcc.split(), "-specs=picolibc.specs", level, "-c", program, "-o", tmp_path / "gcc.o")
    expected = run_on(board, tmp_path / "gcc.o").stdout
    assert expected.startswith("0 9 ") and run_on(board, level, program).stdout == expected
