"""The command line, and files that are damaged, foreign or saved in other ways."""

import random
import struct

import pytest

import random_pointers
from check_tools import build, check, write
from harness import CLANG, NOSTACK, EVERYTHING, SANITIZED, nostack, run

FACTS = """# every kind of fact
recursion main 3
allocation a0.c:main 64
targets vfprintf put
stack memset 16
priority arm_halt_isr 2
interrupt put
unused arm_ignore_isr
task main 4096
"""


@pytest.fixture(scope="module")
def firmware(tmp_path_factory):
    return build("cortex-m3", tmp_path_factory.mktemp("firmware") / "a.elf",
                 'int printf(const char *, ...); int main(int n) { printf("%d", n); }')


def test_the_limit_is_exact(firmware):
    limit = check(firmware, status=0)["stack_bytes"]
    assert f"stack: {limit} bytes" in nostack("check", firmware, "--max-stack", limit).stdout
    assert "over the" in nostack("check", firmware, f"--max-stack={limit - 1}", status=1).stderr


def test_a_chain_adds_up_to_its_entry(firmware):
    start = check(firmware)["entries"][0]
    names = [link["function"] for link in start["chain"]]
    assert names[:4] == ["_start", "main", "printf", "vfprintf"]
    assert sum(link["bytes"] for link in start["chain"]) == start["stack_bytes"]


def test_a_stripped_file_gives_no_smaller_number(firmware, tmp_path):
    run("arm-none-eabi-strip", firmware, "-o", tmp_path / "a.elf")
    stripped = check(tmp_path / "a.elf")
    assert not stripped["complete"] or stripped["stack_bytes"] >= check(firmware)["stack_bytes"]


@pytest.mark.parametrize("arguments", [
    [], ["a", "b"], ["a", "--max-stack=-1"], ["a", "--max-stack=1k"], ["a", "--unheard-of"]])
def test_a_wrong_command_line(arguments):
    assert nostack("check", *arguments, status=2).stderr


def test_foreign_files_are_rejected_by_name(firmware, tmp_path):
    source = write(tmp_path / "a.c", "void _start(void) {}")
    (tmp_path / "short").write_bytes(firmware.read_bytes()[:3000])
    files = {tmp_path / "none": "no such file", tmp_path: "not a regular file",
             write(tmp_path / "empty", ""): "not an ELF file", source: "not an ELF file",
             tmp_path / "short": "truncated", firmware.with_name("a0.o"): "link it first"}
    for target, message in [("aarch64", "AArch64"), ("riscv64", "RV64"),
                            ("armebv7m", "big-endian"), ("armv7a", "32-bit ARM")]:
        run(CLANG, f"--target={target}-none-elf", "-c", source, "-o", tmp_path / "a.o")
        run("ld.lld-22", tmp_path / "a.o", "-o", tmp_path / target)
        files[tmp_path / target] = message
    for path, message in files.items():
        rejection = nostack("check", path, status=1)
        assert message in rejection.stderr and str(path) in rejection.stderr
        assert not rejection.stdout


def test_output_that_cannot_be_written_is_a_failure(firmware):
    result = run("sh", "-c", '"$0" check "$1" --json >/dev/full', NOSTACK, firmware, status=1)
    assert "cannot write" in result.stderr


def test_facts_as_people_save_them(firmware):
    saved = "\ufeff" + FACTS.replace(" ", "\t").replace("\n", " \r\n").rstrip()
    assert check(firmware, facts=saved) == check(firmware, facts=FACTS) != check(firmware)


def test_each_wrong_fact_is_rejected_with_its_line(firmware, tmp_path):
    facts = write(tmp_path / "f", "recursion main 0\nstack main 1\nstak main 1\nstack put -4\n")
    errors = nostack("check", firmware, f"--facts={facts}", status=1).stderr
    assert [f"f:{line}" in errors for line in (1, 2, 3, 4)] == [True, False, True, True]


def assert_no_crash(*arguments):
    ran = run(SANITIZED, "check", *arguments, status=None, timeout=120)
    assert ran.returncode in (0, 1) and "Sanitizer" not in ran.stderr, ran.stderr
    assert "runtime error" not in ran.stderr and "CRITICAL" not in ran.stderr, ran.stderr
    assert ran.stdout or "error" in ran.stderr


def list_file_ranges(elf):
    """The byte ranges of the file: its header, its table of sections, and each section."""
    is_wide = elf[4] == 2
    start, = struct.unpack_from("<Q" if is_wide else "<I", elf, 40 if is_wide else 32)
    size, count = struct.unpack_from("<HH", elf, 58 if is_wide else 46)
    sections = [struct.unpack_from("<24xQQ" if is_wide else "<16xII", elf, start + size * i)
                for i in range(count)]
    return [(16, 48), (start, size * count)] * 2 + [
        (offset, size) for offset, size in sections if size and offset + size <= len(elf)]


@pytest.mark.parametrize("core", ["cortex-m3", "rv32imac", "atmega2560", "i386", "x86-64"])
def test_damaged_programs(tmp_path, core):
    whole = build(core, tmp_path / "a.elf", random_pointers.generate_program(3),
                  flags=["-Os", "-g"])
    whole = whole.read_bytes()
    parts = list_file_ranges(whole)
    for seed in range(600 if EVERYTHING else 6):
        rng, damaged = random.Random(seed), bytearray(whole)
        for start, size in [*rng.sample(parts, 2), parts[4 + seed % 2]]:
            for _ in range(rng.choice([1, 2, 30]) if size > 2000 else rng.randint(0, 3)):
                at = min(start + rng.randrange(size), len(whole) - 1)
                damaged[at] = rng.choice([0, 255, 128, rng.randrange(256)])
        (tmp_path / "damaged").write_bytes(damaged)
        assert_no_crash(tmp_path / "damaged", "--json")


def test_damaged_facts(firmware, tmp_path):
    pieces = [word.encode() for word in FACTS.split()] + [
        b"\n", b"\r", b"\0", b"\xff", b":", b"0x", b"0x41", b"none", b"9" * 30, b"4294967295",
        b"%s%n", b"x" * 5000]
    for seed in range(1000 if EVERYTHING else 12):
        rng = random.Random(seed)
        lines = [line.encode().split() for line in FACTS.splitlines()]
        for line in rng.sample(lines, rng.randint(1, 2)):
            at = rng.randrange(1, len(line) + 1)
            line[at:at + rng.randint(0, 1)] = [rng.choice(pieces)]
        (tmp_path / "facts").write_bytes(b"\n".join(b" ".join(line) for line in lines))
        assert_no_crash(firmware, f"--facts={tmp_path / 'facts'}")
