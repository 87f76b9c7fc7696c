"""The report as JSON and as text, against the running program, binutils and `check`."""

import json
import random
import re

import pytest

from harness import EVERYTHING, SANITIZED, nostack, run
from report_tools import build, build_shell, find_line, named, report


@pytest.fixture(scope="module")
def radio(tmp_path_factory):
    return build(tmp_path_factory.mktemp("report"))


def test_a_task_is_explained_by_its_variables_and_their_suspensions(radio):
    task = named(report(radio)["entries"], "radio")
    assert task["bytes"] == int(run(radio).stdout) >= task["planned"] >= task["floor"] > 240
    assert task["chain"] == ["radio", "receive"]
    packet, header = named(task["deepest"], "packet"), named(task["deepest"], "header")
    assert (packet["bytes"], packet["place"]) == (200, f"radio.c:{find_line('packet')}")
    assert packet["kept_by"] == {"call": "ns_suspend", "place": f"radio.c:{find_line('wait')}"}
    assert header["kept_by"] == {"call": "receive", "place": f"radio.c:{find_line('receive')}"}
    assert "scratch" not in [slot["name"] for slot in task["deepest"]]
    assert named(task["other_area"]["deepest"], "scratch")["bytes"] == 700
    assert re.search(rf"\n +200  packet +receive +radio.c:\d+ +kept across ns_suspend at "
                     rf"radio.c:{find_line('wait')}\n", nostack("report", radio).stdout)


def test_globals_agree_with_nm(radio):
    result = report(radio)
    sizes = {line.split()[3]: int(line.split()[1], 16)
             for line in run("nm", "-S", radio).stdout.splitlines() if len(line.split()) == 4}
    assert all(sizes[each["name"]] == each["bytes"] for each in result["globals"])
    assert result["globals"][0]["name"] == "large_table"
    assert result["ram"]["tasks"] == sizes["radios"]
    assert result["frame_bytes"] == result["ram"]["frames"] >= 300
    assert result["ram_bytes"] is None  # the C library is not in the file


@pytest.mark.parametrize("board, capacity", [
    ("mps2-an385", 4 << 20), ("microbit", 16 << 10), ("rv32-virt", 2 << 20), ("atmega2560", 8 << 10)
])
def test_the_total_of_firmware_is_its_sections_and_its_proven_stack(tmp_path, board, capacity):
    program = build(tmp_path, f"--board={board}")
    result, stack = report(program), json.loads(nostack("check", program, "--json").stdout)
    data, bss = map(int, run("size", program).stdout.splitlines()[1].split()[1:3])
    assert result["ram_bytes"] == data + bss + stack["stack_bytes"] == sum(result["ram"].values())
    assert sum(part["bytes"] for part in result["stack_parts"]) == stack["stack_bytes"]
    [region] = result["regions"]
    assert region["capacity"] == capacity
    assert sum(part["bytes"] for part in region["parts"]) == result["ram_bytes"]
    assert f"= {result['ram_bytes']} bytes" in nostack("report", program).stdout.splitlines()[0]


def test_each_ram_is_a_region_and_a_stack_array_counts_as_stack(tmp_path):
    (tmp_path / "two.ld").write_text("""
        MEMORY { FLASH (rx) : ORIGIN = 0x08000000, LENGTH = 64K
                 CCM (rw) : ORIGIN = 0x10000000, LENGTH = 4K
                 RAM (rw) : ORIGIN = 0x20000000, LENGTH = 8K }
        ENTRY(reset)
        SECTIONS { .text : { KEEP(*(.vectors)) *(.text* .rodata*) } > FLASH
                   .ccm (NOLOAD) : { *(.ccm) } > CCM
                   .bss (NOLOAD) : { *(.bss*) *(.stack) } > RAM }""")
    program = build(tmp_path, "--board=mps2-an385", "-nostartfiles", "-Ttwo.ld", source="""
        __attribute__((section(".ccm"))) volatile char fast[1000];
        __attribute__((section(".stack"), aligned(8))) char stack_space[512];
        volatile int slow[50];
        void reset(void) { volatile char own[64]; for (;;) slow[own[1] = fast[2]]++; }
        __attribute__((section(".vectors"), used)) void *const vectors[] = {
            stack_space + sizeof stack_space, reset};""")
    result = report(program)
    sizes = {region["address"]: sum(part["bytes"] for part in region["parts"])
             for region in result["regions"]}
    assert sizes == {0x10000000: 1000, 0x20000000: result["ram_bytes"] - 1000}
    assert result["ram_bytes"] < 1500
    assert "stack_space" not in [each["name"] for each in result["globals"]]


@pytest.mark.parametrize("options", [[], ["--all"]])
def test_every_table_of_the_text_sums_to_its_heading(tmp_path, options):
    text = nostack("report", build_shell(tmp_path), *options).stdout
    tables = re.findall(r"^ {0,2}([a-z].*?): (\d+) bytes.*\n(?:  deepest.*\n)?((?: {3,}\d.*\n)+)",
                        text, re.M)
    assert {"native stack", "globals", "task shell"} <= {title for title, _, _ in tables}
    for title, total, rows in tables:
        assert sum(int(row.split()[0]) for row in rows.splitlines()) == int(total), title


def test_reasons_clones_and_inlined_functions(tmp_path):
    program = build_shell(tmp_path)
    result, text = report(program), nostack("report", program, "--all").stdout
    for key, name in [("planned", "shell"), ("native", "SysTick_Handler")]:
        reason = re.escape(named(result[key], name)["reason"])
        assert re.search(rf"\n  {reason}:\n .*\b{name}\b", text)
    assert named(result["inlined"], "read_line")["into"] == "shell"
    assert named(result["linked_functions"], "snprintf")["frame_bytes"] > 0
    cloned = build(tmp_path, "--board=mps2-an385", source="""volatile int sink;
        __attribute__((noinline)) void shared(void) { sink = sink * 3 + 1; }
        void IRQ5_Handler(void) { shared(); sink++; }
        int main(void) { shared(); return sink; }""")
    [clone] = report(cloned)["clones"]
    assert (clone["name"], clone["copies"]) == ("shared", 2) and clone["added_instructions"] > 3


def test_a_file_that_gcc_compiled_is_listed_with_its_reason(tmp_path):
    program = build(tmp_path, "--board=mps2-an385", "-w", source="""
        int main(void) { int sum = 0; void add(int n) { sum += n; } add(2); return sum; }""")
    reason = named(report(program)["native"], "radio.c")["reason"]
    assert reason in nostack("report", program).stdout


def test_a_record_from_the_first_release_is_read(radio, tmp_path):
    plan_file, copy = tmp_path / "plan", tmp_path / "copy"
    run("objcopy", f"--dump-section=.debug_nostack={plan_file}", radio, copy)
    added_keys = {"planned", "inlined", "instructions", "waits", "wait_count"}
    plan = json.loads(plan_file.read_text().rstrip("\0"), object_hook=lambda fields: {
        key: value for key, value in fields.items() if key not in added_keys or "floor" in fields})
    plan_file.write_text(json.dumps(plan) + "\0")
    run("objcopy", f"--update-section=.debug_nostack={plan_file}", radio, copy)
    assert report(copy)["entries"] == report(radio)["entries"] and report(copy)["inlined"] == []


def test_only_loops_that_never_suspend_are_listed(radio):
    assert {(loop["kind"], loop["place"]) for loop in report(radio)["loops"]
            if loop["kind"] == "endless"} == {("endless", f"radio.c:{find_line('endless')}")}
    assert {loop["place"] for loop in report(radio)["loops"]} == {
        f"radio.c:{find_line(mark)}" for mark in ("polls", "computes", "endless")}


def test_the_kinds_of_loop(tmp_path):
    program = build(tmp_path, source="""#include <nostack/task.h>
        volatile int ready; int count; void opaque(int);
        static void task(void *p) { while (!ready) {}
            for (int i = 0; i < count; i++) ready = i; }
        int main(int n, char **v) { count = n; return ns_task_size(task) == 0; }""")
    assert sorted((loop["place"], loop["kind"]) for loop in report(program)["loops"]) == [
        ("radio.c:3", "polls"), ("radio.c:4", "computes")]


def test_pointers_cycles_and_native_functions(radio, tmp_path):
    [call] = [call for call in report(radio)["pointer_calls"] if call["function"] == "radio"]
    assert (call["place"], sorted(call["targets"])) == (
        f"radio.c:{find_line('pointer')}", ["decode", "listen"])
    program = build(tmp_path, source="""
        __attribute__((naked, noinline)) void bare(void) { __asm__("ret"); }
        int fib(int n) { return n < 2 ? n : fib(n - 1) * 3 - fib(n - 2); }
        int main(int n, char **v) { bare(); return fib(n); }""")
    result, text = report(program), nostack("report", program).stdout
    assert [(cycle["functions"], cycle["depth"]) for cycle in result["cycles"]] == [(["fib"], None)]
    assert "naked" in named(result["native"], "bare")["reason"]
    assert re.search(r"cycles.*\n +\d+  fib  no bound", text)
    assert re.search(r"naked.*:\n +bare", text)


def test_the_difference_names_what_grew(radio, tmp_path):
    larger = build(tmp_path, packet=264)
    changes = {(row["kind"], row["name"]): row["after"] - row["before"]
               for row in report(larger, "--against", radio)["difference"]["changes"]}
    assert {key: changes[key] for key in changes if key != ("total", "bss")} == {
        ("variable", "packet"): 64, ("task", "radio"): 64, ("global", "radios"): 128,
        ("total", "tasks"): 128}
    assert re.search(r"200 +264 +\+64  variable  packet in radio",
                     nostack("report", larger, "--against", radio).stdout)
    assert "no size has changed" in nostack("report", radio, "--against", radio).stdout


def test_rejected_input(radio, tmp_path):
    run("strip", radio, "-o", tmp_path / "stripped")
    assert "holds no plan" in nostack("report", tmp_path / "stripped", status=1).stderr
    assert "not an ELF" in nostack("report", radio.with_suffix(".c"), status=1).stderr
    assert "cannot write" in nostack("report", radio, "--html", tmp_path / "no/a", status=1).stderr
    assert "overwrite" in nostack("report", radio, "--html", radio, status=2).stderr
    nostack("report", status=2)


def test_a_damaged_plan_never_crashes_the_report(radio, tmp_path):
    run("objcopy", f"--dump-section=.debug_nostack={tmp_path / 'plan'}", radio, tmp_path / "copy")
    plan = (tmp_path / "plan").read_text().rstrip("\0")
    values = list(re.finditer(r'(?<=[:\[])(-?\d+|"[^"]*"|null)', plan))
    for seed in range(200 if EVERYTHING else 3):
        rng, damaged = random.Random(seed), plan
        for value in sorted(rng.sample(values, 60), key=lambda match: -match.start()):
            other = rng.choice(["null", "[]", "{}", "-1", str(2**63 - 1), '"\\u001b%s"'])
            damaged = damaged[:value.start()] + other + damaged[value.end():]
        (tmp_path / "plan").write_text(damaged + "\0")
        run("objcopy", f"--update-section=.debug_nostack={tmp_path / 'plan'}", radio,
            tmp_path / "copy")
        for options in (["--all"], ["--against", radio]):
            ran = run(SANITIZED, "report", tmp_path / "copy", *options, status=None)
            assert ran.returncode == 0 or "nostack: error" in ran.stderr, ran.stderr
            assert "\x1b" not in ran.stdout
