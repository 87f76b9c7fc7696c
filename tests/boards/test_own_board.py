"""A user's own board, which nostack knows only by gcc's options. gcc's build is the oracle."""

import shutil

import pytest

from boards import BARE_CORTEX_M, HERE, emulate, source, read_totals
from harness import EVERYTHING, NOSTACK, nostack, run

CC = NOSTACK.with_name("nostack-cc")
CORES = {
    "m4": "-mcpu=cortex-m4 -mthumb -mfpu=fpv4-sp-d16 -mfloat-abi=hard",
    "m7": "-mcpu=cortex-m7 -mthumb -mfpu=fpv5-d16 -mfloat-abi=hard",
    "m33": "-mcpu=cortex-m33 -mthumb -mfpu=fpv5-sp-d16 -mfloat-abi=softfp",
    "m3": "-mcpu=cortex-m3 -mthumb",
}
MACHINES = {"m4": "mps2-an386", "m7": "mps2-an500", "m33": "mps2-an505", "m3": "mps2-an385"}
PICOLIBC = ["-mcpu=cortex-m3", *BARE_CORTEX_M]


def copy_project(directory, core):
    shutil.copytree(HERE / "vendor", directory, dirs_exist_ok=True)
    # This machine starts in the secure state, whose view of memory is 0x10000000 higher.
    if core == "m33":
        for name, edits in [("Startup/device.ld", {"0x00000000": "0x10000000", "0x201": "0x381",
                                                   "0x200": "0x380"}),
                            ("Core/main.c", {"0x40000000": "0x50000000"}),
                            ("Drivers/hal.c", {"1 << 8": "1 << 3"}),
                            ("Startup/startup.s", {".fill 8,": ".fill 3,"})]:
            text = (directory / name).read_text()
            for old, new in edits.items():
                text = text.replace(old, new)
            (directory / name).write_text(text)


def make(directory, core, build, *settings):
    """Returns make's result, and the firmware's output."""
    result = run("make", "-C", directory, f"MCU={CORES[core]}", f"BUILD_DIR={build}", *settings)
    return result, emulate(MACHINES[core], directory / build / "firmware.elf", status=7)


@pytest.mark.parametrize("core, level", [("m4", "-Og"), ("m7", "-O2"), ("m33", "-Os")] +
                         [("m3", "-O0"), ("m4", "-O3")] * EVERYTHING)
def test_a_vendors_project_needs_only_another_cc(tmp_path, core, level):
    copy_project(tmp_path, core)
    _, expected = make(tmp_path, core, "gcc", f"OPT={level}")
    build_result, output = make(tmp_path, core, "nostack", f"OPT={level}", f"CC={CC}")
    assert output == expected and "callbacks 3 15" in output
    assert "CCMRAM: 0 data + 400 bss" in build_result.stderr
    assert "\nRAM: " in "\n" + build_result.stderr
    assert (tmp_path / "nostack/firmware.map").exists() and (tmp_path / "nostack/main.d").exists()


def test_tasks_go_in_the_chosen_section_and_share_the_projects_tick(tmp_path):
    copy_project(tmp_path, "m4")
    _, output = make(tmp_path, "m4", "nostack", "EXTRA=Core/tasks.c",
                     f"CC={CC} --frame-section=.ccmram")
    assert output.endswith("slept 3, task at 201\nslept 20, task at 201\n")


def test_a_script_that_places_a_member_of_an_archive(tmp_path):
    copy_project(tmp_path, "m4")
    _, expected = make(tmp_path, "m4", "nostack", f"CC={CC}")
    run("arm-none-eabi-ar", "rcs", "nostack/libflash.a", "nostack/flash_writer.o", cwd=tmp_path)
    makefile = tmp_path / "Makefile"
    makefile.write_text(makefile.read_text().replace(" Core/flash_writer.c", "")
                        .replace("-lchecksum", "-lchecksum -lflash"))
    (tmp_path / "nostack/firmware.elf").unlink()
    assert make(tmp_path, "m4", "nostack", f"CC={CC}")[1] == expected


def test_a_vector_table_in_c_needs_no_attribute_but_its_section(tmp_path):
    script = source(tmp_path, """
        MEMORY { rom : ORIGIN = 0, LENGTH = 64K  sram : ORIGIN = 0x20000000, LENGTH = 4K }
        INCLUDE sections.ld""", "part.ld")
    source(tmp_path, """
        SECTIONS { /* caf\u00e9 */
            .text : { KEEP(*(.vectors)) *(.text* .rodata*) } >rom
            .bss (NOLOAD) : { *(.bss*) } >sram
        }
        PROVIDE(finish = leave);""".replace("\n", "\r\n"), "sections.ld")
    program = source(tmp_path, """
        void finish(int);
        void leave(int status) {
            register int first __asm__("r0") = 0x20;
            register int *second __asm__("r1") = (int[]){0x20026, status};
            __asm__ volatile("bkpt 0xab" : "+r"(first) : "r"(second) : "memory");
        }
        static void reset(void) { finish(5); }
        __attribute__((section(".vectors")))
        void *const vectors[] = {(void *)0x20001000, reset};""")
    linked = nostack("cc", "-mcpu=cortex-m0plus", "-O2", "-nostdlib", "-L", tmp_path,
                     f"-Wl,-T,{script},--gc-sections", "-s", program, "-o", tmp_path / "elf")
    assert read_totals(linked)["sram"]["stack"] >= 8
    emulate("microbit", tmp_path / "elf", status=5)


def test_picolibcs_own_script_and_start_up(tmp_path):
    nostack("cc", *PICOLIBC, "-Os", HERE / "driver_tables.c", "-o", tmp_path / "elf")
    assert emulate("mps2-an385", tmp_path / "elf") == "ok\n"


def test_tasks_as_one_object_in_another_link(tmp_path):
    nostack("cc", *PICOLIBC[:2], "-Os", "--emit=obj", HERE / "guest.c", "-o", tmp_path / "guest.o")
    run("arm-none-eabi-gcc", *PICOLIBC, HERE / "guest_host.c", tmp_path / "guest.o", "-o",
        tmp_path / "elf")
    assert emulate("mps2-an385", tmp_path / "elf") == "woken 1\ntotal 42 at 160\n"


@pytest.mark.parametrize("part", ["atmega128", "attiny84a"] + ["atmega8", "attiny88"] * EVERYTHING)
def test_another_avr_with_a_clock_of_its_own(tmp_path, part):
    program = source(tmp_path, """
        #include <nostack/sched.h>
        void ns_clock_start(void) {}
        static void doze(void *unused) { ns_sleep(5); }
        int main(void) { NS_SPAWN(doze, 0, 0); ns_run(); }""")
    linked = nostack("cc", f"-mmcu={part}", "-Os", program, "-o", tmp_path / "elf")
    assert read_totals(linked)["data"]["tasks"]


def test_a_core_that_check_cannot_read_links_with_no_total(tmp_path):
    command = ["cc", "-mmcu=atxmega128a1", source(tmp_path, "int main(void) {}"), "-o",
               tmp_path / "elf"]
    assert "cannot be added up" in nostack(*command).stderr
    nostack(*command, "--max-ram=1000", status=1)
