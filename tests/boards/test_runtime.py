"""The board runtime's use of the C library and the hardware: locks, timers and resets."""

import re

import pytest

from boards import HERE, on_boards, run_on, source
from harness import ROOT, nostack, run

QEMU = ["qemu-system-arm", "-M", "mps2-an385", "-display", "none", "-monitor", "none", "-serial",
        "none", "-icount", "shift=5", "-no-reboot", "-semihosting"]


@on_boards("microbit", "rv32-virt", "atmega328p")
def test_levels_share_the_boards_c_library(board):
    assert run_on(board, "-Os", HERE / "libc_levels.c").stdout == "ok\n"


@pytest.mark.parametrize("specs", [["--specs=nano.specs"], []], ids=["nano", "full"])
def test_levels_share_newlib(tmp_path, specs):
    vendor = HERE / "vendor"
    system = source(tmp_path, "void SystemInit(void) {}")
    nostack("cc", "-mcpu=cortex-m3", "-mthumb", "-Os", "-DOWN_BOARD", *specs, "--specs=nosys.specs",
            "-T", vendor / "Startup/device.ld", "-Wl,--gc-sections", vendor / "Startup/startup.s",
            vendor / "Core/syscalls.c", system, HERE / "libc_levels.c", "-o", tmp_path / "elf")
    assert run(*QEMU, "-kernel", tmp_path / "elf", input="", timeout=60).stderr == "ok\n"


@on_boards("mps2-an385", "rv32-virt", "atmega328p")
def test_setting_events_appears_atomic(board):
    assert run_on(board, "-Os", HERE / "scan_race.c").stdout == "ok\n"


def test_the_masked_time_does_not_grow_with_the_tasks():
    outputs = (run_on("mps2-an385", "-Os", f"-DTASKS={count}", ROOT / "bench/firmware/masked.c")
               for count in (4, 64))
    few, many = (dict(re.findall(r"(.*): (\d+)", output.stdout)) for output in outputs)
    assert few and few.keys() == many.keys()
    # The margin is for the timer's resolution, and for code that differs between the builds.
    assert all(0 < int(many[name]) <= int(few[name]) + 8 for name in few), (few, many)


def test_a_projects_own_allocator_lock_is_kept(tmp_path):
    program = source(tmp_path, """
        #include <nostack/level.h>
        #include <stdlib.h>
        #include <sys/lock.h>
        static volatile int lock_count;
        void __retarget_lock_acquire_recursive(_LOCK_T lock) { lock_count++; }
        void __retarget_lock_release_recursive(_LOCK_T lock) {}
        void *volatile block;
        int main(void) { ns_urgent(); block = malloc(1); return !lock_count; }""")
    run_on("mps2-an385", "-Os", program)


# Code that leaves the tick's timer in another state, and an independent count of microseconds.
TIMER_STATES = {
    "mps2-an385": ("R(0x40000008) = -1; R(0x40000000) = 1", "-R(0x40000004) / 25", [
        "R(0xe000e014) = 24999; R(0xe000e010) = 5",
        "R(0xe000e014) = 0xffffff; R(0xe000e018) = 0; R(0xe000e010) = 7",
        "R(0xe000e014) = 99; R(0xe000e010) = 1"]),
    "microbit": ("R(0x40009508) = 3; R(0x40009510) = 4; R(0x40009000) = 1",
                 "(R(0x40009040) = 1, R(0x40009540))", [
                     "R(0x40008200) = 2; R(0x40008510) = 0; R(0x40008000) = 1",
                     "R(0x40008504) = 1; R(0x40008508) = 1"]),
    "rv32-virt": ("", "R(0x0200bff8) / 10", [
        'asm volatile("csrc mie, %0" :: "r"(128))', "R(0x02004004) = -1"]),
}


@pytest.mark.parametrize("board", TIMER_STATES)
def test_the_clock_starts_from_any_timer_state(tmp_path, board):
    start_reference, microseconds, states = TIMER_STATES[board]
    rounds = "".join(f"{state}; for (volatile int i = 0; i < 5000; i++) {{}} run();"
                     for state in states)
    program = source(tmp_path, f"""
        #include <nostack/sched.h>
        #include <stdio.h>
        #define R(address) (*(volatile uint32_t *)(address))
        static void measure(void *unused) {{
            uint32_t start = {microseconds};
            // A busy job keeps the emulator's time exact.
            for (ns_time first = ns_now(); ns_now() - first < 10;)
                ns_yield();
            printf("%lu\\n", {microseconds} - start);
        }}
        static void run(void) {{ NS_SPAWN(measure, 0, 0); ns_run(); }}
        int main(void) {{ {start_reference}; {rounds} }}""")
    durations = run_on(board, "-Os", program, timeout=20).stdout.split()
    assert len(durations) == len(states)
    assert all(8000 <= int(duration) <= 10100 for duration in durations), durations


@pytest.mark.parametrize("extensions, abi", [("imafc", "ilp32f"), ("imafdc", "ilp32d")])
def test_risc_v_starts_with_its_fpu_enabled(tmp_path, extensions, abi):
    program = source(tmp_path, "volatile float x = 2.5; int main(void) { return x * x * 4; }")
    run_on("rv32-virt", "-Os", f"-march=rv32{extensions}", f"-mabi={abi}", program, status=25)


@on_boards("mps2-an385", "atmega328p")
def test_a_duration_out_of_range_is_a_fault(tmp_path, board):
    program = source(tmp_path, """
        #include <nostack/clock.h>
        static const ns_time constants[NS_MS(2)] = {NS_SECONDS(4294967), NS_MS(UINT32_MAX)};
        static volatile long seconds = 4294967;
        static volatile int offset;
        static volatile uint64_t milliseconds = UINT32_MAX;
        int main(int argc, char **argv) {
            seconds += *argv[1] == 's';
            milliseconds += *argv[1] == 'm';
            offset -= *argv[1] == 'n';
            return NS_SECONDS(seconds++) != constants[0] || seconds != 4294968 ||
                   NS_MS(milliseconds) != constants[1] || NS_MS(offset);
        }""")
    run_on(board, "-Os", "-Wall", "-Wextra", "-Wno-unused-parameter", "-Werror", program, "--", "-")
    for case in ["seconds", "milliseconds", "negative"]:
        assert "duration" in run_on(board, "-Os", program, "--", case, status=134).stderr


@pytest.mark.parametrize("duration", ["NS_SECONDS(4294968)", "NS_MS(1LL << 32)", "NS_MS(-1)"])
@pytest.mark.parametrize("name", ["program.c", "program.cpp"])
def test_a_constant_duration_out_of_range_is_an_error(tmp_path, duration, name):
    text = f"#include <nostack/clock.h>\nns_time get(void) {{ return {duration}; }}"
    result = nostack("cc", "--board=microbit", "-c", source(tmp_path, text, name), "-o",
                     tmp_path / "object", status=1)
    assert re.search(rf"{name}:2:\d+: error: duration is negative or overflows", result.stderr)


def test_a_fault_stops_an_avrs_watchdog_before_memory_is_initialised(tmp_path):
    program = source(tmp_path, r"""
        #include <avr/io.h>
        #include <nostack/fault.h>
        __attribute__((section(".noinit"))) volatile uint8_t fault_count, watchdog_control;
        __attribute__((naked, used, section(".init4"))) static void sample_watchdog(void) {
            __asm__("lds r24, 0x60\nsts watchdog_control, r24");
        }
        void ns_fault_report(const char *reason, const char *function) { fault_count++; }
        int main(void) {
            if (!fault_count)
                ns_fault(NS_FAULT_MISUSE, "main");
            return 100 + (watchdog_control & 1 << WDE);
        }""")
    run_on("atmega328p", "-Os", program, status=100, timeout=20)


def test_a_reset_by_a_fault_keeps_the_priority_grouping(tmp_path):
    program = source(tmp_path, """
        #include <nostack/fault.h>
        void ns_fault_report(const char *reason, const char *function) {}
        int main(void) {
            *(volatile unsigned *)0xe000ed0c = 0x05fa0500;
            ns_fault(NS_FAULT_MISUSE, "main");
        }""")
    nostack("cc", "--board=mps2-an385", "-Os", program, "-o", tmp_path / "elf")
    trace = run(*QEMU, "-trace", "nvic_sysreg_write", "-kernel", tmp_path / "elf", input="",
                timeout=60).stderr
    assert re.findall(r"addr 0xd0c data (\w+)", trace) == ["0x5fa0500", "0x5fa0504"]
    code = run("arm-none-eabi-objdump", "--disassemble=ns_fault", tmp_path / "elf").stdout
    assert re.findall(r"\t(dsb|str)", code) == ["dsb", "str", "dsb"]
