"""Vector tables, system registers and stacks, in programs with their own start-up code."""

import pytest

from check_tools import check, find_named, write
from harness import nostack, run

THUMB = ["arm-none-eabi-gcc", "-Wl,--section-start=.vectors=0,-Ttext=0x400,-Tbss=0x20000000"]
RV32 = ["riscv64-unknown-elf-gcc", "-march=rv32imac_zicsr", "-mabi=ilp32", "-Wl,-Ttext=0x80000000"]
AVR = ["avr-gcc", "-mmcu=atmega328p"]
MACRO = """
    .macro function name
    .global \\name; .type \\name, %function; \\name:
    .endm"""
HANDLER = """function handler; sub sp, #400; add sp, #400; bx lr"""


def assemble(tmp_path, compiler, text):
    run(*compiler, "-nostdlib", write(tmp_path / "a.s", text + "\n"), "-o", tmp_path / "a.elf")
    return tmp_path / "a.elf"


def build_cortex_m(tmp_path, code, vectors="", rest="", cpu="cortex-m3"):
    return assemble(tmp_path, [*THUMB, f"-mcpu={cpu}"], f""".syntax unified; .thumb; {MACRO}
        .section .vectors, "a"; .word 0x20010000, _start; {vectors}
        .text; {HANDLER}
        function _start; {code}; 9: b 9b
        {rest}""")


def build_rv32(tmp_path, code, rest):
    return assemble(tmp_path, RV32, f""".option norvc; .global _start
        _start: li sp, 0x80100000; {code}; 9: j 9b
        .balign 64; {rest}""")


def get_reason_kinds(elf):
    return {reason["kind"] for reason in check(elf, status=1)["unknown"]}


@pytest.mark.parametrize("vectors", [
    ".fill 11, 4, 0; .word 0xffffffff, handler",
    ".fill 14, 4, 0; .fill 20, 4, 0xffffffff; .word handler",
    '.fill 14, 4, 0; .section .device_vectors, "a"; .word 0, handler'])
def test_a_table_with_no_size_is_read_to_its_end(tmp_path, vectors):
    compiler = [*THUMB, "-mcpu=cortex-m3", "-Wl,--section-start=.device_vectors=0x40"]
    elf = assemble(tmp_path, compiler, f""".syntax unified; .thumb; {MACRO}
        .section .vectors, "a"; .word 0x20010000, _start; {vectors}
        .text; {HANDLER}
        function _start; b _start""")
    assert check(elf, status=0)["stack_bytes"] == 400 + 36


@pytest.mark.parametrize("code", [
    "ldr r0, =0xe000ed08; ldr r0, [r0]; ldr r1, =handler; str r1, [r0, #56]",
    "ldr r0, =0xe000ed00; ldr r1, =table; bl set;"
    "ldr r0, =handler; ldr r1, =table; str r0, [r1, 56]"])
def test_a_handler_that_is_installed_at_run_time_counts(tmp_path, code):
    elf = build_cortex_m(tmp_path, code, ".fill 14, 4, 0", """function set; str r1, [r0, #8]; bx lr
        .bss; .balign 256; .type table, %object; .size table, 128; table: .space 128""")
    assert find_named(check(elf, status=0)["entries"], "handler", "function")["vectors"] == [14]


def test_a_copy_of_the_table_keeps_each_handler_in_its_vector(tmp_path):
    code = """ldr r0, =0xe000ed08; ldr r1, [r0]; ldr r2, =table; movs r4, #16
        1: ldr r3, [r1], #4; str r3, [r2], #4; subs r4, #1; bne 1b
        ldr r2, =table; str r2, [r0]; ldr r3, =handler; str r3, [r2, #64]"""
    elf = build_cortex_m(
        tmp_path, code, ".fill 14, 4, 0",
        ".bss; .balign 256; .type table, %object; .size table, 68; table: .space 68")
    assert find_named(check(elf, status=0)["entries"], "handler", "function")["vectors"] == [16]


def test_a_table_at_an_unknown_address_is_reported(tmp_path):
    code = "ldr r0, =0x40000000; ldr r1, [r0]; ldr r0, =0xe000ed08; str r1, [r0]"
    assert get_reason_kinds(build_cortex_m(tmp_path, code)) == {"vectors"}


@pytest.mark.parametrize("size, status", [(436, 0), (432, 1)])
@pytest.mark.parametrize("switch", ["movs r0, #2; msr control, r0", "bl select"])
def test_the_process_stack_is_held_against_its_own_memory(tmp_path, switch, size, status):
    elf = build_cortex_m(
        tmp_path, f"ldr r0, =stack + {size}; msr psp, r0; {switch}; bl handler", ".word nothing",
        f"""function select; mrs r0, control; orr r0, #2; msr control, r0
        function nothing; bx lr
        .bss; .type stack, %object; .size stack, {size}; stack: .space {size}""")
    stack = find_named(check(elf, status=status)["stacks"], "process", "kind")
    assert (stack["name"], stack["needed_bytes"], stack["provided_bytes"]) == ("stack", 436, size)
    assert ("process stack in 'stack'" in nostack("check", elf, status=status).stderr) == status


def test_a_context_switch_needs_task_facts(tmp_path):
    elf = build_cortex_m(tmp_path, "svc 0", ".fill 9, 4, 0; .word switch",
                         "function switch; ldr r0, [r0]; msr psp, r0; orr lr, #4; bx lr")
    assert get_reason_kinds(elf) == {"context-switch"}
    assert check(elf, facts="task handler 512\n", status=0)["complete"]


@pytest.mark.parametrize("cpu, code, frame", [
    ("cortex-m33", "nop", 36),
    ("cortex-m33", ".fpu fpv5-sp-d16; vmov s0, r0", 108),
    ("cortex-m33", ".fpu fpv5-sp-d16; ldr r0, =0xe000ef34; str r1, [r0]; vmov s0, r0", 172),
    ("cortex-m33", "ldr r0, =0xe000e380; str r1, [r0]", 76),
    ("cortex-m55", ".arch_extension mve; vmov.i32 q0, #0", 108)])
def test_the_exception_frame_depends_on_the_state_in_use(tmp_path, cpu, code, frame):
    elf = build_cortex_m(tmp_path, code, ".word handler", cpu=cpu)
    assert check(elf, status=0)["stack_bytes"] == 400 + frame


def test_a_call_of_non_secure_code_is_reported(tmp_path):
    assert "non-secure" in get_reason_kinds(build_cortex_m(tmp_path, "blxns r0", cpu="cortex-m33"))


RV32_VECTORS = """vectors: j fault; j fault; nop; j timer
    timer: addi sp, sp, -400; {}; addi sp, sp, 400; mret
    fault: addi sp, sp, -32; {}; addi sp, sp, 32; mret"""


@pytest.mark.parametrize("code", ["la t0, vectors + 1; csrw mtvec, t0",
                                  "la t0, vectors; csrw mtvec, t0; csrsi mtvec, 1"])
def test_a_riscv_exception_nests_in_any_handler(tmp_path, code):
    elf = build_rv32(tmp_path, code, RV32_VECTORS.format("nop", "nop"))
    assert check(elf, status=0)["stack_bytes"] == 400 + 32


@pytest.mark.parametrize("timer, fault, nests", [
    ("csrrci t0, mstatus, 8; csrw mstatus, t0", "nop", False),
    ("csrr t0, mstatus; andi t0, t0, 8; csrs mstatus, t0", "nop", False),
    ("lw t0, (a0); csrw mstatus, t0", "nop", True),
    ("csrr t0, mstatus; xori t0, t0, 8; csrs mstatus, t0", "nop", True),
    ("nop", "ecall", True)])
def test_a_riscv_handler_that_may_nest_in_itself_is_reported(tmp_path, timer, fault, nests):
    elf = build_rv32(tmp_path, "la t0, vectors + 1; csrw mtvec, t0",
                     RV32_VECTORS.format(timer, fault))
    assert [reason["kind"] for reason in check(elf)["unknown"]] == ["nesting"] * nests


def test_a_write_to_an_unknown_system_register_is_reported(tmp_path):
    assert get_reason_kinds(build_rv32(tmp_path, "csrwi 0x804, 3", "")) == {"system-register"}


@pytest.mark.parametrize("slot", ["reti; nop", "nop; nop", ".word 0xffff, 0xffff"])
def test_an_avr_vector_that_is_no_jump_does_not_end_the_table(tmp_path, slot):
    elf = assemble(tmp_path, AVR, f""".global __vectors
        __vectors: jmp reset; {slot}; jmp handler
        reset: rjmp reset
        handler: push r0; push r1; pop r1; pop r0; reti""".replace("; ", "\n"))
    assert check(elf, status=0)["stack_bytes"] == 2 + 2
