"""Whatever a linker script's syntax, each symbol lands in the region where gcc's link puts it."""

import pytest

from boards import source
from harness import EVERYTHING, NOSTACK, run

TEMPLATE = """
MEMORY { rom (rx) : ORIGIN = 0, LENGTH = 64K  ram (rwx) : ORIGIN = 0x20000000, LENGTH = 16K }
REGION_ALIAS("fast", ram);
ENTRY(reset)
SECTIONS {
    .vectors : { KEEP(*(.vectors)) } >rom
    %s
    .text : { *(.text* .rodata*) } >rom
    .bss : { *(.bss*) *(COMMON) } >ram
}"""
SECTIONS = {
    "plain_name": ".fast : { driver.o(.text*) } >ram AT>rom",
    "whole_file": ".fast : { driver.o } >ram AT>rom",
    "quoted_name": '.fast : { "driver.o"(.text*) } >fast AT>rom',
    "sorted": ".fast : { KEEP (SORT_BY_NAME(*driv?r.o) (SORT(SORT_BY_ALIGNMENT(.text*)))) } >ram",
    "excluded_file": ".slow : { EXCLUDE_FILE(*driver.o) *(.text*) } >rom "
                     ".fast : { *(.text*) } >ram AT>rom",
    "excluded_sections": ".slow : { *(.rodata*, EXCLUDE_FILE(*driver.o x.o) .text*) } >rom "
                         ".fast : { *(.text*) } >ram AT>rom",
    "expressions": ".fast : ALIGN(4) { start = . ; . += 2*(2); PROVIDE(x = 3 *(4)); LONG(1) "
                   'ASSERT(1, "*main.o(.text*) }"); *driver.o(.text*) size = . - start; } >ram',
    "comments": ".fast : { /* *main.o(.text*) } */ *driver.o/**/ (.x) *driver.o(.text*)/* ) */ "
                "} >ram\n# *main.o(.text*)\n",
    "directory_wildcard": ".fast : { lib/*.o(.text*) *driver.o(.text*) /* */ } >ram",
    "overlay": "OVERLAY 0x20001000 : AT(0x8000) { .fast { *driver.o(.text*) } } >ram",
    "include": ".fast : { INCLUDE inputs.ld\r\n } >ram AT>rom",
}


def link(tmp_path, compiler):
    flags = ["-mcpu=cortex-m3", "-Os", "-ffunction-sections"]
    run(compiler, *flags, "-c", "main.c", "driver.c", cwd=tmp_path)
    run(compiler, *flags, "-nostdlib", "-Tlink.ld", "main.o", "driver.o", "-o", "elf", cwd=tmp_path)
    symbols = [line.split() for line in run("nm", tmp_path / "elf").stdout.splitlines()]
    return {name: int(address, 16) >= 0x20000000 for address, _, name in symbols
            if name in ("reset", "erase")}


def write_program(tmp_path):
    source(tmp_path, """void erase(void);
        void reset(void) { for (;;) erase(); }
        __attribute__((section(".vectors"))) void *const vectors[] = {(void *)0x20004000, reset};
        """, "main.c")
    source(tmp_path, "__attribute__((used)) void erase(void) { *(volatile int *)0x40000000 = 1; }",
           "driver.c")


@pytest.mark.parametrize("name", list(SECTIONS)[::1 if EVERYTHING else 2])
def test_a_file_is_placed_as_by_gcc(tmp_path, name):
    write_program(tmp_path)
    source(tmp_path, TEMPLATE % SECTIONS[name], "link.ld")
    source(tmp_path, "/* caf\u00e9 */\r\n*driver.o(.text*) # no newline", "inputs.ld")
    expected = link(tmp_path, "arm-none-eabi-gcc")
    assert link(tmp_path, NOSTACK.with_name("nostack-cc")) == expected
    assert expected == {"reset": False, "erase": True}


@pytest.mark.parametrize("text", ["INCLUDE link.ld INCLUDE link.ld", "INCLUDE absent.ld",
                                  "SECTIONS { .text : { KEEP(*(SORT(", 'SECTIONS { a : { ) " }',
                                  "SECTIONS { .text : { *(" + "SORT(" * 100000, "/* open"],
                         ids=range(6))
def test_the_linker_reports_a_malformed_script(tmp_path, text):
    write_program(tmp_path)
    source(tmp_path, text, "link.ld")
    result = run(NOSTACK, "cc", "-mcpu=cortex-m3", "-nostdlib", "-Tlink.ld", "main.c", "driver.c",
                 cwd=tmp_path, status=1, timeout=30)
    assert "ld" in result.stderr and not (tmp_path / "a.out").exists()
