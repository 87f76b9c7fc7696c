"""RAM is known when firmware is linked, and nothing grows afterwards."""

import json
import re

import pytest

from boards import BOARDS, HERE, on_boards, only_sum, run_on, source, read_totals
from harness import nostack, run

SIZE_TOOLS = {"mps2-an385": "arm-none-eabi-size", "atmega328p": "avr-size"}
EVERY_USE = """
    #include <nostack/task.h>
    volatile char initialised[100] = {1}, zeroed[200];
    __attribute__((noinline)) static void touch(volatile char *bytes) { bytes[*zeroed] = 1; }
    static void task(void *unused) {
        volatile char kept[64];
        touch(kept);
        ns_suspend();
        touch(kept);
    }
    static NS_TASK_MEMORY(memory, task, 4);
    int main(void) {
        volatile char local[400];
        touch(local);
        touch(initialised);
        return !ns_resume(ns_task_init_at(memory, *zeroed, task, 0));
    }"""


def link(board, program, *options, **keywords):
    return nostack("cc", f"--board={board}", "-Os", program, *options, "-o",
                   program.with_suffix(".elf"), **keywords)


@pytest.mark.parametrize("board", SIZE_TOOLS)
def test_the_totals_match_the_elf_file_and_max_ram(tmp_path, board):
    program, elf = source(tmp_path, EVERY_USE), tmp_path / "program.elf"
    ram = only_sum(link(board, program, "--stack=none"))
    data, bss = map(int, run(SIZE_TOOLS[board], elf).stdout.splitlines()[1].split()[1:3])
    assert ram["total"] - ram["stack"] == data + bss
    assert 100 <= ram["data"] < 120 and 200 <= ram["bss"] < 230
    assert 400 <= ram["frames"] < 430 and 4 * 64 < ram["tasks"] <= 4 * 80
    assert json.loads(nostack("report", "--json", elf).stdout)["ram_bytes"] == ram["total"]

    link(board, program, "--stack=none", f"--max-ram={ram['total']}")
    result = link(board, program, "--stack=none", f"--max-ram={ram['total'] - 1}", status=1)
    assert "--max-ram" in result.stderr
    assert not elf.exists()


@pytest.mark.parametrize("board, size", [("microbit", 16384), ("atmega328p", 2048)])
def test_a_program_may_use_every_byte_of_ram(tmp_path, board, size):
    program = source(tmp_path, "volatile char all[SIZE]; int main(void) { return all[0]; }")
    free_bytes = size - only_sum(link(board, program, "-DSIZE=8"))["total"] + 8
    run_on(board, "-Os", f"-DSIZE={free_bytes}", program)
    assert "does not fit" in link(board, program, f"-DSIZE={free_bytes + 1}", status=1).stderr
    link(board, program, f"-DSIZE={size + 8}", status=1)
    assert not (tmp_path / "program.elf").exists()


def test_an_incomplete_bound_is_explained(tmp_path):
    program = source(tmp_path, "int main(void) { ((void (*)(void))0x10000001)(); }")
    errors = link("mps2-an385", program).stderr
    assert "not complete" in errors and "at least" in errors
    link("mps2-an385", program, "--max-ram=100000", status=1)
    assert not (tmp_path / "program.elf").exists()
    facts = source(tmp_path, re.search(r"stack \S+ BYTES", errors)[0][:-5] + "99", "facts")
    only_sum(link("mps2-an385", program, "--max-ram=100000", f"--facts={facts}"))


def test_a_call_through_a_table_in_rom_is_not_complete(tmp_path):
    program = source(tmp_path, "int main(void) { (*(void (*volatile *)(void))0x1000)(); }")
    assert "not complete" in link("mps2-an385", program, "--max-ram=9999", status=1).stderr


@on_boards("microbit", "atmega328p")
def test_the_heap_does_not_overlap_the_stack(tmp_path, board):
    program = source(tmp_path, r"""
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        int main(void) {
            static char *blocks[60];
            int count = 0, intact = 0;
            while (count < 60 && (blocks[count] = malloc(40)))
                memset(blocks[count++], 7, 40);
            printf("%d ", count);
            for (int index = 0; index < count * 40; index++)
                intact += ((volatile char *)blocks[index / 40])[index % 40] == 7;
            printf("%d\n", intact);
        }""")
    result = run_on(board, "-Os", "--max-ram=2048", program)
    count, intact = map(int, result.stdout.split())
    assert intact == 40 * count and 0.7 < intact / (2048 - only_sum(result)["total"]) <= 1


@on_boards("mps2-an385", "atmega328p")
def test_the_fixed_heap_replaces_malloc(tmp_path, board):
    program = source(tmp_path, r"""
        #include <errno.h>
        #include <nostack/heap.h>
        #include <stdio.h>
        #include <stdlib.h>
        #include <string.h>
        static NS_HEAP(heap, 700);
        NS_HEAP_AS_MALLOC(heap);
        char *volatile text = "kept by the C library", *volatile kept;
        int main(void) {
            puts(kept = strdup(text));
            free(kept);
            kept = malloc(700);
            ns_heap_usage usage = ns_heap_measure(&heap);
            return kept || usage.used || usage.high_water < 22 || usage.failures != 1;
        }""")
    result = run_on(board, "-Os", program)
    assert result.stdout == "kept by the C library\n" and "malloc's heap" not in result.stderr


@pytest.mark.parametrize("mode", ["--stack=none", "--stack=shared"])
def test_one_build_diagnoses_every_missing_bound(tmp_path, mode):
    program = source(tmp_path, (HERE / "growth.c").read_text())
    errors = link("mps2-an385", program, mode, "-DUNBOUNDED", status=1).stderr
    assert "NS_MAX_DEPTH" in errors and "NS_MAX_ARRAY_BYTES" in errors
    lines = re.findall(r"(recursion|allocation) (\w+) N", errors)
    assert len(lines) == 5 and not (tmp_path / "program.elf").exists()
    facts = source(tmp_path, "".join(f"{kind} {name} 20\r\n" for kind, name in lines), "facts")
    options = ["-Os", mode, "-DUNBOUNDED", f"--facts={facts}", "--max-ram=9000", program]
    assert run_on("mps2-an385", *options, "--", "descend", "20").stdout == "done\n"
    assert "descend" in run_on("mps2-an385", *options, "--", "descend", "21", status=134).stderr


@on_boards("microbit", "atmega2560", among=[b for b in BOARDS if b != "atmega328p"])
@pytest.mark.parametrize("function, bound", [("descend", 10), ("even", 7), ("spread", 32),
                                             ("task", 10), ("by_value", 6),
                                             ("by_pointer", 5)])
def test_a_declared_bound_is_exact(board, function, bound):
    options = ["-Os", "-DOWN_HOOK", "--max-ram=4000", HERE / "growth.c", "--", function]
    assert run_on(board, *options, bound).stdout == "done\n"
    fault_output = run_on(board, *options, bound + 1, status=9).stdout
    assert {"task": "descend"}.get(function, function) in fault_output
    assert fault_output.endswith(" intact\n")


@on_boards("mps2-an385", "rv32-virt", "atmega328p")
def test_variables_that_survive_a_reset_take_no_flash(tmp_path, board):
    program = source(tmp_path, """__attribute__((section(".noinit"))) volatile char kept[300];
        int main(void) { return kept[7]++; }""")
    assert only_sum(link(board, program))["data"] < 300
    assert not re.search(r"noinit +PROGBITS", run("readelf", "-S", tmp_path / "program.elf").stdout)


def test_progmem_as_an_attribute_stays_in_flash(tmp_path):
    program = source(tmp_path, """#include <avr/pgmspace.h>
        const char table[300] __attribute__((progmem)) = {[7] = 42};
        volatile int at = 7;
        int main(void) { return pgm_read_byte(table + at); }""")
    assert only_sum(run_on("atmega328p", "-Os", program, status=42))["data"] < 300


def test_a_section_named_for_another_stack_counts(tmp_path):
    program = source(tmp_path, """__attribute__((section(".bt_stack_data"))) char pool[500] = {1};
        int main(void) { return *(volatile char *)pool; }""")
    assert only_sum(link("atmega328p", program))["data"] >= 500


REGIONS = """MEMORY { FLASH (rx) : ORIGIN = 0, LENGTH = 64K
                      RAM (rwx) : ORIGIN = 0x20000000, LENGTH = 64K
                      BACKUP : ORIGIN = 0x20100000, LENGTH = 32K }"""


def link_with_sections(tmp_path, variables, sections, top="ORIGIN(RAM) + LENGTH(RAM)", status=0):
    """Returns the link's result, and the address of each symbol."""
    script = source(tmp_path, f"""{REGIONS}
        SECTIONS {{
            .text : {{ KEEP(*(.vectors)) *(.text* .rodata*) }} >FLASH
            .init_array : {{ KEEP(*(.init_array)) }} >FLASH
            {sections}
        }}
        top = {top};""", "link.ld")
    program = source(tmp_path, f"""{variables}
        extern char top[];
        __attribute__((constructor)) static void reset(void) {{
            for (;;) __asm__ volatile("push {{r0-r7}}; pop {{r0-r7}}" :: "r"(first), "r"(second));
        }}
        __attribute__((section(".vectors"))) void *const vectors[] = {{top, reset}};""")
    elf = tmp_path / "elf"
    result = nostack("cc", "-mcpu=cortex-m3", "-Os", "-nostdlib", "-T", script, program, "-o", elf,
                     status=status)
    lines = [] if status else run("arm-none-eabi-nm", elf).stdout.splitlines()
    return result, {line.split()[2]: int(line.split()[0], 16) for line in lines}


@pytest.mark.parametrize("name, region", [(".shared", "RAM"), (".rodata_copy", "BACKUP"),
                                          (".stack_pool", "RAM")])
def test_a_section_counts_whatever_its_name(tmp_path, name, region):
    result, _ = link_with_sections(
        tmp_path, 'volatile char first[20000] __attribute__((section(".own"))), second[4];',
        f"{name} : {{ *(.own) }} >{region} .bss : {{ *(.bss*) }} >RAM")
    regions = read_totals(result)
    assert regions[region]["data"] == 20000 and "FLASH" not in regions
    report = json.loads(nostack("report", "--json", tmp_path / "elf").stdout)
    assert report["ram_bytes"] == sum(region["total"] for region in regions.values())


def test_padding_between_sections_counts(tmp_path):
    result, symbols = link_with_sections(
        tmp_path, "volatile char first[3] = {1}, second[16] __attribute__((aligned(4096)));",
        ".data : { *(.data*) } >RAM AT>FLASH .bss : { *(.bss*) bss_end = .; } >RAM")
    ram = only_sum(result)
    assert ram["total"] - ram["stack"] == symbols["bss_end"] - 0x20000000 > 4096


@pytest.mark.parametrize("sections, top, reserved_bytes", [
    (".bss : { *(.bss*) } >RAM .spare (NOLOAD) : { . += 1K; } >RAM", "0x20010000", 0),
    (".bss : { *(.bss*) } >RAM .stack (NOLOAD) : { arena = .; . += 1K; } >RAM", "0x20010000", 1024),
    (".bss : { *(.bss*) low = .; . += 1K; high = .; } >RAM", "high", 0),
    (".below (NOLOAD) : { . += 1K; high = .; } >RAM .bss : { *(.bss*) } >RAM", "high", 0)])
def test_space_reserved_for_the_stack_counts_once(tmp_path, sections, top, reserved_bytes):
    variables = "volatile char first[96], second[8];"
    result, _ = link_with_sections(tmp_path, variables, sections, top)
    assert only_sum(result)["bss"] + only_sum(result)["frames"] in range(104 + reserved_bytes,
                                                                         120 + reserved_bytes)
    if top == "high":
        result, _ = link_with_sections(tmp_path, variables, sections.replace("1K", "16"), top, 1)
        assert "does not fit" in result.stderr


def test_a_variable_that_ends_at_the_end_of_ram_is_not_the_stack(tmp_path):
    result, _ = link_with_sections(tmp_path, "volatile char first[32768], second[32768];",
                                   ".bss : { *(.bss*) } >RAM", status=1)
    assert "does not fit" in result.stderr
