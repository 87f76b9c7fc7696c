"""The decoders agree with LLVM's disassembler, and read the extensions that compilers emit."""

import functools
import re

import pytest

from check_tools import ALL_CORES, HERE, get_bound, check, find_named, write
from emulation import build_cached
from harness import BUILD, CLANG, EVERYTHING, ROOT, run


def has_equal_avr_operands(encoding):
    code = encoding >> 16
    return code >> 4 & 31 == code >> 5 & 16 | code & 15


# LLVM's opcode, the property, the encodings if not all of them, and why the decoders may differ.
KNOWN_DIFFERENCES = [
    (r"t2(LDC|STC).*", "undecoded", None, "the coprocessor decides the length"),
    (r"t2BF.*", "undecoded", None, "no compiler emits branch future hints"),
    (r"t2PL[DI].*", "missing-store", None, "LLVM describes a preload as a store"),
    (r"VSTM.*_UPD", "missing-store", lambda code: code >> 16 & 15 == 13, "VPUSH only moves SP"),
    (r"t2PACG|t2TT.*", "missing-read", None, "the result is no address"),
    (r"tSVC", "flow", None, "LLVM describes it as a call"),
    (r"tLDMIA|VSTR_.*_(pre|post)", "extra-write", None, "LLVM omits the writeback"),
    (r"t2CLRM|CM_POP.*", "extra-write", None, "LLVM omits the register list"),
    (r"CM_JT|CM_JALT", "flow", None, "LLVM describes no control flow"),
    (r"CZERO_.*", "missing-read", None, "the condition only selects"),
    (r"CSRRW", "missing-write|missing-read", lambda code: code >> 4 & 0xfff == 0xc00,
     "a write to the cycle counter traps"),
    (r"SFENCE_VMA", "undecoded", None, "virtual memory is not supported"),
    (r"RCALLk", "flow|target", lambda code: code >> 16 == 0xd000, "`rcall .` allocates stack"),
    (r"(AND|OR|EOR|SUB|SBC)RdRr", "missing-write|missing-read", has_equal_avr_operands,
     "the result is the operand, or independent of it"),
    (r"SPM", "missing-store", None, "it is decoded as a write to SPMCSR"),
    (r"STSKRr", "missing-store", lambda code: 0x5c <= code & 0xffff <= 0x5f, "EIND, SP and SREG"),
    (r"LDSRdK|STSKRr", "undecoded", lambda code: code & 0xffff < 32, "it addresses a register"),
    (r"LDRdPtr|STPtrRr", "undecoded", lambda code: code >> 16 & 15 == 8, "it is reserved"),
]


@functools.cache
def build_comparison():
    source = HERE / "decoders" / "compare.cpp"
    decoders = [BUILD / path.relative_to(ROOT).with_suffix(".o")
                for path in (ROOT / "src" / "check" / "isa").glob("*.c") if path.name != "isa.c"]
    flags = run("pkg-config", "--cflags", "glib-2.0").stdout.split()
    llvm = run("llvm-config-22", "--cppflags", "--ldflags", "--libs").stdout.split()
    return build_cached("compare", [source, *decoders], "g++", "-std=c++23", "-O1",
                        f"-I{ROOT}/src", source, *decoders, *flags, *llvm)


def is_known_difference(opcode, property_name, encoding):
    return any(re.fullmatch(opcodes, opcode) and re.fullmatch(properties, property_name)
               and (not predicate or predicate(int(encoding, 16)))
               for opcodes, properties, predicate, _ in KNOWN_DIFFERENCES)


@pytest.mark.parametrize("isa, sample_count, min_opcode_count", [
    ("thumb", 400_000, 850), ("rv32-zcd", 400_000, 210), ("rv32-zcmp", 400_000, 190),
    ("avr", 4000, 85)])
def test_length_control_flow_and_registers_match_llvm(isa, sample_count, min_opcode_count):
    output = run(build_comparison(), isa, 1, sample_count * (25 if EVERYTHING else 1)).stdout
    lines = [line.split() for line in output.splitlines()]
    assert sum(line[1] == "compared" for line in lines) >= min_opcode_count
    differences = {tuple(line[:2]): line[2] for line in lines
                   if line[1] != "compared" and not is_known_difference(*line)}
    assert not differences


def link_assembly(directory, text, *options):
    run(CLANG, *options, "-nostdlib", "-fuse-ld=lld", write(directory / "a.s", text), "-o",
        directory / "a.elf")
    return directory / "a.elf"


RV32 = ["--target=riscv32-unknown-elf", "-march=rv32imac_zba_zbb_zbs_zicond_zcb_zcmp_zcmt"]


@pytest.mark.parametrize("level", ["-O2", "-Oz"])
def test_zcmp_frames_match_the_compilers_stack_usage(tmp_path, level):
    """Function i keeps i values and a callback in saved registers across a call."""
    functions = "".join(f"""__attribute__((noinline)) int keep{i}(int (*callback)(int)) {{
        volatile char buffer[{1 + i ** 4 // 2}];
        {"".join(f"int value{j} = input;" for j in range(i))} buffer[input] = callback(1);
        {"".join(f"input = value{j};" for j in range(i))} return callback(2) * {i % 2}; }}
        int leaf{i}(int value) {{ return value + {i}; }}""" for i in range(13))
    calls = "".join(f"keep{i}(leaf{i});" for i in range(13))
    source = write(tmp_path / "a.c", f"""volatile int input; {functions}
        void _start(void) {{ for (;;) {{ {calls} }} }}""")
    run(CLANG, *RV32, level, "-fstack-usage", "-c", source, "-o", tmp_path / "a.o")
    run("ld.lld-22", tmp_path / "a.o", "-o", tmp_path / "a.elf")
    assert "cm.popret" in run("llvm-objdump-22", "-d", tmp_path / "a.elf").stdout
    result = check(tmp_path / "a.elf", status=0)
    frames = dict(re.findall(r":(\w+)\t(\d+)", (tmp_path / "a.su").read_text()))
    for i in range(13):
        function = find_named(result["functions"], f"keep{i}")
        assert function["stack_bytes"] == int(frames[f"keep{i}"])
        assert function["pointer_targets"] == [f"leaf{i}"]


def test_a_push_is_not_a_store_of_a_double_when_the_attributes_are_missing(tmp_path):
    elf = link_assembly(tmp_path, ".global _start; _start: cm.push {ra}, -64; 1: j 1b\n", *RV32)
    assert check(elf, status=0)["stack_bytes"] == 64
    run("llvm-objcopy-22", "--remove-section=.riscv.attributes", elf)
    assert [reason["kind"] for reason in check(elf, status=1)["unknown"]] == ["undecodable"]


def test_armv8_1_m_control_flow_is_followed(tmp_path):
    """The deepest code is reached only when WLS skips its loop, and returns by BXAUT."""
    elf = link_assembly(tmp_path, """.syntax unified; .thumb; .global Reset_Handler, _start
        .type _start, %function; _start: Reset_Handler: bl protected; 1: b 1b
        .type protected, %function
        protected: pacbti ip, lr, sp; push {r4, lr}; push {ip}
            wls lr, r0, 2f
        1:  csinc r1, r1, r2, eq; lsll r2, r3, #4; le lr, 1b
            b 3f
        2:  sub sp, #400; vstrw.32 q0, [sp]; clrm {r0-r3}; add sp, #400
        3:  pop {ip}; pop {r4, lr}; bxaut ip, lr, sp\n""",
                        "--target=arm-none-eabi", "-mcpu=cortex-m85", "-mfloat-abi=hard")
    assert get_bound(check(elf), "protected") == 412


@pytest.mark.parametrize("part, flash_size, options", [
    ("atmega88", 8192, []), ("attiny85", 8192, ["-nostartfiles"]),
    ("atmega168", 16384, ["-mrelax", "-mpmem-wrap-around"])])
def test_avr_relative_calls_wrap_around_the_flash(tmp_path, part, flash_size, options):
    source = write(tmp_path / "a.S", f""".global main
        reset: {"jmp" if flash_size > 8192 else "rjmp"} main
        .type low, @function; low: push r16 $ push r17 $ pop r17 $ pop r16 $ ret
        .fill {flash_size // 2 - 400}, 2, 0
        .type main, @function; main: {"call" if flash_size > 8192 else "rcall"} low $ nop $ ret\n"""
                   .replace("; ", "\n"))
    run("avr-gcc", f"-mmcu={part}", *options, source, "-o", tmp_path / "a.elf")
    assert re.search(r"rcall\t\.\+\d{3}", run("avr-objdump", "-d", tmp_path / "a.elf").stdout)
    result = check(tmp_path / "a.elf")
    assert get_bound(result, "main") == get_bound(result, "low") + 2


def test_zcmt_calls_go_through_the_jump_vector_table(tmp_path):
    elf = link_assembly(tmp_path, """.global _start; .type _start, @function
        _start: la t0, table; csrw jvt, t0; cm.jalt 32; 1: j 1b
        .type caller, @function; caller: cm.push {ra}, -32; cm.pop {ra}, 32; cm.jt 1
        .type callee, @function; callee: cm.push {ra}, -64; cm.popret {ra}, 64
        .section .riscv.jvt, "a"; .balign 64
        table: .word 0, callee; .fill 30, 4, 0; .word caller\n""", *RV32)
    assert check(elf, status=0)["stack_bytes"] == 64


@pytest.mark.parametrize("core", ["cortex-m23", "cortex-m33", "cortex-m55"])
@pytest.mark.parametrize("compiler", ["gcc", "clang"])
def test_secure_entry_functions_keep_sp_balanced(tmp_path, core, compiler):
    """They use TT, BXNS and, by core, CLRM, VSCCLRM and a push of the floating-point context."""
    source = write(tmp_path / "a.c", """#include <arm_cmse.h>
        __attribute__((cmse_nonsecure_entry)) int service(char *pointer) {
            volatile char buffer[100]; return buffer[*pointer] = cmse_TT(pointer).value; }
        void Reset_Handler(void) { for (;;) service(0); }""")
    run(*getattr(ALL_CORES[core], compiler), "-mcmse", "-O1", "-fno-inline", "-c", source, "-o",
        tmp_path / "a.o")
    run("ld.lld-22", "-e", "Reset_Handler", "--section-start=.gnu.sgstubs=0x1000", tmp_path / "a.o",
        "-o", tmp_path / "a.elf")
    result = check(tmp_path / "a.elf")
    assert not {reason["kind"] for reason in result["unknown"]} & {"undecodable", "unbalanced"}
    assert 100 <= max(function["frame_bytes"] for function in result["functions"]) <= 128
