"""The known ways in which a stack analyser prints a number that is too small."""

import re

import pytest

from check_tools import (BOARD_CORES, CORES, PROGRAMS, assert_proven, build, check, find_named,
                         get_bound, write)
from harness import run

FILL = "volatile char b[%d]; b[x & 7] = x; return b[0];"


def test_a_tail_call_counts_but_its_callers_frame_does_not(tmp_path):
    elf = build("cortex-m3", tmp_path / "a.elf", f"""
        __attribute__((noipa)) int large(int x) {{ {FILL % 512} }}
        __attribute__((noipa)) int wrapper(int x) {{ return large(x + 1); }}
        int main(void) {{ return wrapper(1); }}""", flags=["-O2"])
    assert re.search(r"<wrapper>:\n.*\n.*\tb\.", run("arm-none-eabi-objdump", "-d", elf).stdout)
    result = assert_proven("cortex-m3", elf)
    assert get_bound(result, "wrapper") == get_bound(result, "large") == 512


def test_assembly_with_no_size_or_type_counts(tmp_path):
    nine = write(tmp_path / "nine.s", """
        .syntax unified; .thumb; .global nine; .thumb_func
        nine: push {r4-r11, lr}; bl inner; pop {r4-r11, pc}
        inner: strd ip, lr, [sp, #-16]!; add sp, #16; bx lr\n""")
    elf = build("cortex-m3", tmp_path / "a.elf", "void nine(void); int main(void) { nine(); }",
                nine)
    assert get_bound(assert_proven("cortex-m3", elf), "nine") == 9 * 4 + 16


@pytest.mark.parametrize("core, compiler, flags, helper", [
    ("cortex-m3", "clang", ["-Oz"], "OUTLINED_FUNCTION"),
    ("rv32imac", "clang", ["-Oz", "-mllvm", "-enable-machine-outliner"], "OUTLINED_FUNCTION"),
    ("rv32imac", "gcc", ["-Os", "-msave-restore"], "__riscv_save_"),
    ("atmega328p", "gcc", ["-Os", "-mcall-prologues"], "__prologue_saves__"),
    ("atmega2560", "gcc", ["-Os", "-mcall-prologues"], "__prologue_saves__"),
])
def test_outlined_code_and_shared_prologues_count(tmp_path, core, compiler, flags, helper):
    users = "".join(f"""__attribute__((noinline)) int user{i}(int x, int y) {{
        a = a * 3 + b; b = b * 5 ^ a; a = a - b; return large(a) + x * {i + 2} + large(b) + y; }}"""
                    for i in range(6))
    elf = build(core, tmp_path / "a.elf", f"""volatile int a, b;
        __attribute__((noinline)) int large(int x) {{ {FILL % 200} }} {users}
        int main(void) {{ return {"+".join(f"user{i}(a, b)" for i in range(6))}; }}""",
                compiler=compiler, flags=flags)
    assert helper in run("nm", elf).stdout
    assert get_bound(assert_proven(core, elf), "main") > 200


@pytest.mark.parametrize("core", CORES)
def test_a_callback_in_a_field_counts(tmp_path, core):
    elf = build(core, tmp_path / "a.elf", f"""
        static int large(int x) {{ {FILL % 1024} }}
        struct driver {{ int id; int (*run)(int); }} driver = {{1, large}}, *volatile in_use;
        int main(void) {{ in_use = &driver; return in_use->run(1) + 1; }}""")
    result = assert_proven(core, elf)
    assert find_named(result["functions"], "main")["pointer_targets"] == ["large"]
    assert get_bound(result, "main") >= 1024


def test_weak_and_static_functions_are_not_confused(tmp_path):
    elf = build("cortex-m3", tmp_path / "a.elf", f"""
        __attribute__((weak)) int hook(int x) {{ return x; }}
        __attribute__((noipa)) static int work(int x) {{ {FILL % 16} }}
        __attribute__((noipa)) int small(int x) {{ return work(x); }}
        int large(int); int main(void) {{ return hook(1) + small(2) + large(3); }}""", f"""
        int hook(int x) {{ {FILL % 800} }}
        __attribute__((noipa)) static int work(int x) {{ {FILL % 400} }}
        int large(int x) {{ return work(x); }}""")
    result = assert_proven("cortex-m3", elf)
    assert [get_bound(result, name) for name in ("hook", "small", "large")] == [800, 16, 400]
    stated = check(elf, facts="stack a0.c:work 2000\n")
    assert [get_bound(stated, name) for name in ("small", "large")] == [2000, 400]


@pytest.mark.parametrize("core", CORES)
@pytest.mark.parametrize("compiler, level", [("gcc", "-Os"), ("gcc", "-O2"), ("clang", "-O2")])
def test_the_last_case_of_a_jump_table_counts(tmp_path, core, compiler, level):
    cases = "".join(f"case {i}: sink = sink * {i} + {i * i}; break;" for i in range(3, 40))
    elf = build(core, tmp_path / "a.elf", f"""volatile int sink, last = 40;
        __attribute__((noinline)) int large(int x) {{ {FILL % 300} }}
        int main(void) {{ switch (last) {{ {cases} case 40: sink = large(sink); }} }}""",
                compiler=compiler, flags=[level])
    assert get_bound(assert_proven(core, elf), "main") >= 300


@pytest.mark.parametrize("core", BOARD_CORES)
def test_printf_and_constructors_need_no_facts(tmp_path, core):
    elf = build(core, tmp_path / "a.elf", f"""#include <stdio.h>
        __attribute__((noinline)) int large(int x) {{ {FILL % 900} }}
        __attribute__((constructor)) static void early(void) {{ large(1); }}
        int main(void) {{ char t[20]; snprintf(t, 20, "%d", 5); printf("%s %f", t, 0.1); }}""")
    assert assert_proven(core, elf)["main_line_bytes"] > 900


def measure_depth_on_qemu(elf, *machine):
    ran = run(*machine, "-display", "none", "-monitor", "none", "-serial", "none", "-chardev",
              "stdio,id=c", "-semihosting-config", "enable=on,target=native,chardev=c", "-kernel",
              elf, input="", timeout=20)
    return int(ran.stdout)


def link_for_qemu(core, elf, source, flash, ram):
    run(*CORES[core].gcc, "-Os", source, "--crt0=hosted", "--oslib=semihost",
        f"-Wl,--defsym=__flash={flash},--defsym=__ram={ram},--defsym=__ram_size=0x4000", "-o", elf)
    return elf


@pytest.mark.parametrize("core, machine, frame", [
    ("cortex-m0", "microbit", 36), ("cortex-m3", "mps2-an385", 36),
    ("cortex-m4f", "mps2-an386", 108)])
def test_nested_interrupts_count_with_their_padded_frames(tmp_path, core, machine, frame):
    elf = link_for_qemu(core, tmp_path / "a.elf", PROGRAMS / "nested.c", 0, 0x20000000)
    seen = measure_depth_on_qemu(elf, "qemu-system-arm", "-M", machine)
    result = check(elf, facts="unused arm_ignore_isr\nunused arm_halt_isr\n", status=0)
    assert (result["hardware_frame_bytes"], result["nested_interrupts"]) == (frame, 2)
    assert result["stack_bytes"] == seen

    worst = check(elf, status=0)
    flat = check(elf, facts="".join(f"priority arm_{name}_isr 1\n"
                                    for name in ("ignore", "halt", "pendsv", "systick")))
    assert worst["stack_bytes"] > seen
    assert worst["stack_bytes"] - flat["stack_bytes"] == worst["priorities_would_save_bytes"] > 0


def test_a_trap_handler_that_is_installed_at_run_time_counts(tmp_path):
    elf = link_for_qemu("rv32imac", tmp_path / "a.elf", PROGRAMS / "nested.c", 0x80000000,
                        0x80200000)
    seen = measure_depth_on_qemu(elf, "qemu-system-riscv32", "-M", "virt", "-bios", "none")
    result = check(elf, status=0)
    # The handler counts once more, for an exception inside it.
    assert result["nested_interrupts"] == 2
    assert seen <= result["stack_bytes"] - result["interrupt_bytes"] // 2 <= seen + 16


@pytest.mark.parametrize("core", ["atmega328p", "atmega2560"])
def test_an_avr_handler_that_enables_interrupts_needs_a_fact(tmp_path, core):
    program = """#include <avr/interrupt.h>
        volatile char done;
        ISR(TIMER0_OVF_vect %s) { volatile char b[50]; b[0] = 1; TIMSK0 = 0; done = b[0]; }
        int main(void) { volatile char b[90]; TCCR0B = TIMSK0 = 1; sei(); while (!done) b[0]++; }"""
    result = assert_proven(core, build(core, tmp_path / "a.elf", program % ""), is_interrupted=True)
    assert result["interrupt_bytes"] > 50 and result["main_line_bytes"] > 90
    elf = build(core, tmp_path / "a.elf", program % ", ISR_NOBLOCK")
    [reason] = check(elf, status=1)["unknown"]
    assert reason["kind"] == "nesting"
    twice = check(elf, facts=reason["fact"].replace("ACTIVATIONS", "2"), status=0)
    assert twice["interrupt_bytes"] >= 2 * result["interrupt_bytes"]


@pytest.mark.parametrize("size", [60, 128, 200])
def test_an_avr_whose_sp_has_one_byte(tmp_path, size):
    source = write(tmp_path / "a.c", f"""
        __attribute__((noinline)) int large(int x) {{ {FILL % size} }}
        int main(void) {{ return large(1) + 1; }}""")
    run("avr-gcc", "-mmcu=attiny2313", "-Os", source, "-o", tmp_path / "a.elf")
    assert get_bound(check(tmp_path / "a.elf", status=0), "large") == size + 2


def test_code_after_a_breakpoint_counts(tmp_path):
    elf = build("x86-64", tmp_path / "a.elf", f"""
        __attribute__((noipa)) int large(int x) {{ {FILL % 512} }}
        int main(void) {{ __asm__("int3"); return large(1) + 1; }}""")
    assert get_bound(check(elf, status=0), "main") >= 512


@pytest.mark.parametrize("attribute", ["always_inline", "noipa"])
def test_code_that_is_entered_by_a_return_from_a_trap_counts(tmp_path, attribute):
    elf = build("rv32imac", tmp_path / "a.elf", f"""
        int large(int x) {{ {FILL % 512} }}
        static inline __attribute__(({attribute})) void enter(int (*user)(int)) {{
            __asm__(".option arch, +zicsr; csrw mepc, %0; mret" : : "r"(user)); }}
        int main(void) {{ enter(large); }}""")
    assert get_bound(check(elf, status=0), "main") >= 512
