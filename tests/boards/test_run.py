"""Programs on the built-in boards' emulators: the console, tasks, interrupts and the examples."""

import json
import os
import re
import shutil
import sys

import pytest

from boards import BOARDS, HERE, on_boards, only_sum, run_on, source
from harness import EVERYTHING, ROOT, nostack, run

sys.path.insert(0, str(HERE.parent / "sched"))
import model  # noqa: E402

CORTEX_M = BOARDS[:3]
EXAMPLES = ROOT / "examples"


def run_painted(board, *arguments, **options):
    """Runs a program, and checks its stack usage against the bound. Returns its output."""
    result = run_on(board, *arguments, HERE / "paint.c", **options)
    output, used = result.stdout.split("stack used: ")
    # With AVR's short addresses, more numbers look like functions, and may make a false cycle.
    if not board.startswith("atmega") or "not complete" not in result.stderr:
        assert 0 < int(used) <= only_sum(result)["stack"]
    return output


@on_boards()
def test_streams_arguments_and_status(tmp_path, board):
    program = source(tmp_path, r"""
        #include <inttypes.h>
        #include <stdio.h>
        int main(int argc, char **argv) {
            printf("%d [%s] [%s] %" PRIu32 "\n", argc, argv[1], argv[2], UINT32_C(4000000000));
            for (int byte; (byte = getchar()) != EOF;)
                putchar(byte + 1);
            fputs("done\n", stderr);
            return 42;
        }""")
    result = run_on(board, "-O2", "-Wall", "-Werror", program, "--", 'a "b"', "\\,$x", input="HAL",
                    status=42)
    assert result.stdout == '3 [a "b"] [\\,$x] 4000000000\nIBM'
    assert result.stderr.endswith("done\n") and only_sum(result)["stack"]


@on_boards("mps2-an386", "microbit", "rv32-virt", "atmega328p")
def test_an_interrupt_storm_corrupts_nothing(board):
    for options in [["-Os"], *([["-O0"], ["-O2"], ["-O2", "--stack=shared"]] * EVERYTHING)]:
        assert run_painted(board, *options, HERE / "storm.c") == "ok\n"


@on_boards("mps2-an386", "rv32-virt", "atmega328p")
def test_urgent_jobs_pre_empt(board):
    assert run_painted(board, "-Os", HERE / "levels.c") == "ok\n"


@on_boards("microbit", among=CORTEX_M)
def test_handlers_installed_at_run_time_nest(board):
    assert run_painted(board, "-Os", HERE / "installed.c") == "ok\n"


@on_boards("mps2-an385")
@pytest.mark.parametrize("name", ["driver_tables", "tickless", "uart"])
def test_program(board, name):
    assert run_painted(board, "-Os", HERE / f"{name}.c") == "ok\n"


@on_boards("mps2-an385")
def test_tasks_that_resume_tasks_need_a_fact_for_a_bound(tmp_path, board):
    program = HERE.parent / "sched" / "generators.c"
    line = re.search(r"recursion \S+(?= ACTIVATIONS)", run_on(board, "-Os", program).stderr)[0]
    facts = source(tmp_path, f"{line} 3", "facts")
    assert run_painted(board, "-Os", f"--facts={facts}", program) == "ok\n"


@on_boards("mps2-an385", among=[board for board in BOARDS if board != "atmega328p"])
def test_random_scenarios_follow_the_model(tmp_path, board):
    table, trace = model.scenarios(7, 10 if board.startswith("atmega") else 150)
    (tmp_path / "scenarios.inc").write_text(table)
    result = run_on(board, "-Os", "-I", tmp_path, HERE.parent / "sched" / "script.c")
    assert result.stdout.splitlines() == trace


@on_boards("atmega328p", among=["mps2-an385", "mps2-an386", "atmega328p", "atmega2560"])
def test_blinker(board):
    assert run_painted(board, "-Os", EXAMPLES / "blinker/blinker.c").splitlines() == [
        "1 toggles, one every 400 ms", "2 toggles, one every 200 ms", "4 toggles, one every 100 ms"]


@on_boards("rv32-virt")
def test_shell(board):
    typed = "echo hellp\bo\r\nnothing\ncount 0\ncount 200\nsleep 300\nstop\nsleep 200\nexit\n"
    output = run_painted(board, "-Os", EXAMPLES / "shell/shell.c", input=typed)
    assert [line for line in output.splitlines() if not line.startswith(">")] == [
        "hello", "no command 'nothing'; try help", "give 1 to 60000 ms", "count 1"]


@on_boards("microbit")
def test_sensor_pipeline(tmp_path, board):
    program = EXAMPLES / "sensors/pipeline.c"
    nostack("cc", f"--board={board}", "-Os", "--max-ram=3072", program, "-o", tmp_path / "elf")
    readings = [500 + time + (0 if time % 11 else 400) for time in range(1, 61)]
    windows = [sorted(readings[start:start + 15]) for start in range(0, 60, 15)]
    assert run_painted(board, "-Os", program).splitlines() == [
        f"median {window[7]}, from {window[0]} to {window[-1]}, 0 dropped" for window in windows]


@on_boards("mps2-an385", among=BOARDS[:4])
@pytest.mark.parametrize("options", [["-O0"], ["-O2", "--island-size=100"]], ids=" ".join)
def test_the_bound_is_complete_with_many_islands(tmp_path, board, options):
    nostack("cc", f"--board={board}", *options, "--max-ram=8192", EXAMPLES / "shell/shell.c", "-o",
            tmp_path / "elf")


def test_32_tasks_fit_an_atmega328p(tmp_path):
    program = ROOT / "bench/firmware/eight_tasks.c"
    options = ["-Os", "-DTASKS=32", program]
    nostack("cc", "--board=atmega328p", *options, "--max-ram=2048", "-o", tmp_path / "elf")
    assert run_painted("atmega328p", *options) == ""


@on_boards("mps2-an385", "atmega328p")
def test_a_fault_ends_the_run(tmp_path, board):
    program = source(tmp_path, """
        #include <nostack/sched.h>
        int main(void) { ns_mutex mutex = {0}; ns_mutex_try_lock(&mutex); }""")
    assert "ns_require_job" in run_on(board, "-Os", program, status=134).stderr


@on_boards("microbit", "rv32-virt", "atmega328p")
def test_the_default_fault_hook_reports_and_resets(tmp_path, board):
    program = source(tmp_path, r"""
        #include <nostack/bounds.h>
        #include <stdio.h>
        __attribute__((section(".noinit"))) static volatile int faults;
        static volatile int size = 9;
        void ns_fault_report(const char *reason, const char *function) {
            printf("%s %s\n", function, reason);
            faults++;
        }
        NS_MAX_ARRAY_BYTES(8) static int fill(void) {
            volatile char bytes[size++];
            return bytes[0] = 1;
        }
        int main(void) { return faults == 2 ? size : fill(); }""")
    assert run_on(board, "-Os", program, status=9).stdout == "fill passed its bound\n" * 2


def test_an_interrupt_with_no_handler_ends_the_run(tmp_path):
    program = source(tmp_path, """
        int main(void) {
            *(volatile int *)0xe000e100 = *(volatile int *)0xe000e200 = 1 << 5;
            for (;;) {}
        }""")
    assert "no handler" in run_on("mps2-an385", program, status=134).stderr


@pytest.mark.parametrize("board, hidden, package", [
    ("microbit", "qemu-system-arm", "qemu-system-arm"),
    ("rv32-virt", "qemu-system-riscv32", "qemu-system-misc"),
    ("microbit", "arm-none-eabi-gcc", "gcc-arm-none-eabi"), ("atmega328p", "avr-gcc", "gcc-avr")])
def test_a_missing_tool_names_its_package(tmp_path, board, hidden, package):
    directory = os.path.dirname(shutil.which(hidden, path=os.defpath))
    for name in set(os.listdir(directory)) - {hidden}:
        os.symlink(f"{directory}/{name}", tmp_path / name)
    result = run_on(board, source(tmp_path, "int main(void) {}"), status=1,
                    env={**os.environ, "PATH": str(tmp_path)})
    assert f"apt install {package}" in result.stderr


def test_an_unknown_board_lists_the_others(tmp_path):
    result = run_on("uno", source(tmp_path, "int main(void) {}"), status=2)
    assert all(board in result.stderr for board in BOARDS)


@on_boards("rv32-virt")
def test_the_link_and_check_agree(tmp_path, board):
    linked = nostack("cc", f"--board={board}", "-Os", HERE / "levels.c", "-o", tmp_path / "elf")
    checked = json.loads(nostack("check", "--json", tmp_path / "elf").stdout)
    assert checked["stack_bytes"] == only_sum(linked)["stack"]


@pytest.mark.parametrize("level", ["-Os", "-O2"])
def test_avr_libcs_headers_work_as_under_gcc(tmp_path, level):
    headers = ["avr/" + name for name in ("eeprom", "pgmspace", "power", "sleep", "wdt")]
    program = source(tmp_path, "#define F_CPU 16000000\n" + "".join(
        f"#include <{name}.h>\n" for name in [*headers, "util/delay", "stdio"]) + r"""
        #define TIME(scale, wait) TCCR1B = scale; TCNT1 = 0; wait; printf_P(PSTR("%u "), TCNT1)
        uint8_t EEMEM kept;
        int main(void) {
            wdt_enable(WDTO_15MS);
            wdt_disable();
            power_adc_disable();
            eeprom_update_byte(&kept, 42);
            TIME(1, _delay_us(0.125)); TIME(1, _delay_us(10)); TIME(1, _delay_ms(1));
            TIME(5, _delay_ms(700));
            return eeprom_read_byte(&kept);
        }""")
    run("avr-gcc", "-mmcu=atmega328p", level, "-c", program, "-o", tmp_path / "gcc.o")
    ours, expected = (map(int, run_on("atmega328p", level, path, status=42).stdout.split())
                      for path in (program, tmp_path / "gcc.o"))
    assert all(-1 <= own - other <= 4 for own, other in zip(ours, expected, strict=True))


@pytest.mark.parametrize("board, level", [("atmega328p", "-O0"), ("atmega2560", "-Os")])
def test_gccs_idioms_for_avr(tmp_path, board, level):
    program = HERE / "avr" / "idioms.c"
    run("avr-gcc", f"-mmcu={board}", "-Os", "-c", program, "-o", tmp_path / "gcc.o")
    expected = run_on(board, tmp_path / "gcc.o").stdout
    assert run_on(board, level, program).stdout == expected and "100000 5" in expected


def test_a_delay_in_cxx_on_avr(tmp_path):
    program = source(tmp_path, """
        #include <util/delay.h>
        #include <avr/io.h>
        int main() { TCCR1B = 5; _delay_ms(1); return TCNT1; }""", "program.cpp")
    run_on("atmega328p", "-Os", "-DF_CPU=16000000", program, status=15)


def test_input_reaches_an_avrs_uart_after_a_reset(tmp_path):
    program = source(tmp_path, """
        #include <avr/wdt.h>
        int main(void) {
            if (!(MCUSR & 1 << WDRF))
                for (wdt_enable(WDTO_15MS);;) {}
            MCUSR = 0;
            wdt_disable();
            for (UCSR0B = 1 << RXEN0; !(UCSR0A & 1 << RXC0);) {}
            return UDR0;
        }""")
    run_on("atmega328p", "-Os", program, input="A", status=ord("A"), timeout=20)


@pytest.mark.parametrize("hertz", [1_000_000, 20_000_000])
def test_an_avrs_tick_at_another_frequency(tmp_path, hertz):
    program = source(tmp_path, f"""
        #include <avr/io.h>
        #include <nostack/sched.h>
        #include <stdio.h>
        const uint32_t ns_core_hertz = {hertz};
        static void count(void *unused) {{
            ns_sleep(2);
            TCCR1B = 3; // every 64 cycles
            ns_sleep(100);
            printf("%u", TCNT1);
        }}
        int main(void) {{ NS_SPAWN(count, 0, 0); ns_run(); }}""")
    cycles = 64 * int(run_on("atmega328p", "-Os", program).stdout)
    assert cycles == pytest.approx(hertz / 10, rel=0.005)


def test_a_risc_v_tick_that_is_no_whole_number_of_counts(tmp_path):
    program = source(tmp_path, """
        #include <nostack/sched.h>
        #include <stdio.h>
        const uintptr_t ns_clint_address = 0x02000000;
        const uint32_t ns_clint_hertz = 10000500;
        static void count(void *unused) {
            volatile uint32_t *compare = (uint32_t *)0x02004000;
            ns_sleep(1);
            uint32_t start = *compare;
            ns_sleep(10);
            printf("%lu", *compare - start);
        }
        int main(void) { NS_SPAWN(count, 0, 0); ns_run(); }""")
    counts = int(run_on("rv32-virt", "-Os", program).stdout)
    ticks = round(counts / 10000.5)  # more than 10 if the emulator is descheduled
    assert ticks >= 10 and abs(counts - ticks * 10000.5) <= 0.5


def test_unaligned_words_work_as_under_gcc(tmp_path):
    program = source(tmp_path, """
        #include <stdint.h>
        #include <stdio.h>
        __attribute__((noinline)) void copy_words(char *to, const char *from, int count) {
            for (; count > 0; count--, to += 4, from += 4)
                *(uint32_t *)to = *(const uint32_t *)from + 1;
        }
        char from[] = ".aaaabbbb", to[12];
        volatile int one = 1;
        int main(void) { copy_words(to + one, from + one, 2 * one); puts(to + 1); }""")
    assert run_on("mps2-an385", "-Os", program).stdout == "baaacbbb\n"
