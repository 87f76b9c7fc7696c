"""Each option that gcc lists is translated, ignored in silence, or rejected with a reason."""

import functools
import os
import random
import re

import pytest
from harness import EVERYTHING, nostack, run

TARGETS = {
    "arm": ["arm-none-eabi-gcc", "-mcpu=cortex-m4", "-mthumb"],
    "riscv": ["riscv64-unknown-elf-gcc", "-march=rv32imac", "-mabi=ilp32"],
    "avr": ["avr-gcc", "-mmcu=atmega328p"],
    "host": ["gcc"],
}
# These stop before an object is written, or are internal to gcc's driver.
NOT_FOR_A_COMPILATION = re.compile(
    r"-(E|M[MGP]?|quiet|v|version|o|lang-asm|fsyntax-only|fhelp.*|ftarget-help|fversion|"
    r"fself-test.*|fpreprocessed|fcompare-debug-second|fdirectives-only)|"
    r"--(?!param|all-w|extra-w|pedantic|ansi|trigraphs|no-warn|optimize|debug).*")
# What options can change, and both compilers know at compile time.
PROPERTIES = [
    "sizeof(int)", "sizeof(long)", "sizeof(double)", "sizeof(long double)", "sizeof(1.0)",
    "sizeof(L'x')", "sizeof(enum { A })", "sizeof(struct { char c; long long l; })",
    "(char)255 < 0", "__STDC_HOSTED__", "__BYTE_ORDER__ / 1000", "__FINITE_MATH_ONLY__"]


def compile_for(target, *arguments, **options):
    return nostack("cc", *TARGETS[target][1:], *arguments, **options)


@functools.cache
def list_options(target, category):
    """Options from gcc's help, with a value for each placeholder, and their negations."""
    text = run(TARGETS[target][0], f"--help={category}").stdout
    options = set()
    for name in re.findall(r"^  (-\S+)", text, re.M):
        if choices := re.fullmatch(r"([^[]*=)\[(.*)\]", name):
            options.update(choices[1] + choice for choice in choices[2].split("|"))
        else:
            options.add(re.sub(r"=(<.*|N|)$", "=1", name))
        if re.fullmatch(r"-[fmW](?!no-)[\w+-]+", name):
            options.add(f"{name[:2]}no-{name[2:]}")
    return sorted(option for option in options if not NOT_FOR_A_COMPILATION.fullmatch(option) and
                  "<" not in option)


def keep_accepted(target, options):
    """Drops the options that gcc's errors name, until it accepts the rest together."""
    while errors := re.findall(r"error: .*", run(*TARGETS[target], *options, "-E", "-xc",
                                                 os.devnull, status=None).stderr):
        named = set(re.findall(r"-[\w+-]+", " ".join(errors)))
        remaining = [option for option in options if option.split("=")[0] not in named]
        assert len(remaining) < len(options), errors
        options = remaining
    return options


@pytest.mark.parametrize("target", TARGETS)
def test_warning_options_are_silent(project, target):
    options = keep_accepted(target, [
        option for option in list_options(target, "warnings") if re.fullmatch(r"-W[^=]*", option)])
    options += ["-Wstack-usage=512", "-Wimplicit-fallthrough=3", "-Wformat-overflow=2"]
    assert len(options) > 300
    (project / "a.c").write_text("int get_zero(void);\nint get_zero(void) { return 0; }\n")
    assert not compile_for(target, "-Werror", *options, "-c", "a.c").stderr
    assert b".nostack.bitcode" in (project / "a.o").read_bytes()


def find_mismatch(target, option, directory):
    """Describes how nostack mishandles the option, or returns None."""
    source = directory / "a.c"
    source.write_text("void f(void);\nvoid f(void) {\n" + "".join(
        f'__asm__("\\n# value %c0" : : "i"((int)({text})));\n' for text in PROPERTIES
    ).replace("%c0", "%0" if target in ("avr", "riscv") else "%c0") + "}\n")
    reference = run(*TARGETS[target], "-O1", option, "-Werror", "-S", source, status=None)
    if reference.returncode or reference.stderr or not (directory / "a.s").exists():
        return None
    assembly = (directory / "a.s").read_text(errors="replace")
    values = re.findall(r"^\s*# value (-?\d+)", assembly, re.M)
    if len(values) != len(PROPERTIES):
        return None
    source.write_text("".join(
        f"typedef char property_{index}[({text}) == {value} ? 1 : -1];\n"
        for index, (text, value) in enumerate(zip(PROPERTIES, values))) + "int main(void);\n")
    # A board's gcc would take over a file that fails under clang, and the note would show that.
    result = compile_for(target, "-O1", option, "-Werror", "-c", source, status=None)
    expected = {0: rf"(.*native code: clang does not implement '{re.escape(option)}'\n)?",
                2: rf".*'{re.escape(option)}' is not supported: .+\n"}.get(result.returncode)
    return None if expected and re.fullmatch(expected, result.stderr) else result.stderr


@pytest.mark.parametrize("target", TARGETS)
def test_every_option(project, target):
    options = sorted({option for category in ["optimizers", "target", "common", "c", "params"]
                      for option in list_options(target, category) if not option.startswith("-W")})
    assert len(options) > 800
    sample = options if EVERYTHING else random.Random(1).sample(options, 6)
    assert {option: mismatch for option in sample
            if (mismatch := find_mismatch(target, option, project))} == {}


@pytest.mark.parametrize("target", TARGETS)
def test_tuning_options_keep_a_file_planned(project, target):
    options = keep_accepted(target, [
        option for option in list_options(target, "optimizers")
        if re.match(r"-f(no-)?(tree|ipa|sched|gcse|loop|reorder|inline|var-track)[\w-]*$", option)])
    assert len(options) > 100
    (project / "a.c").write_text("int main(void) { return 0; }")
    assert not compile_for(target, "-Werror", *options, "-c", "a.c").stderr


@pytest.mark.parametrize("board, options", [
    ("mps2-an386", "-mapcs -mfp16-format=ieee -mno-sched-prolog -fconserve-stack "
                   "--param=max-inline-insns-single=500 -finline-limit=100 -Wstack-usage=512"),
    ("rv32-virt", "-msmall-data-limit=8 -mno-explicit-relocs -msave-restore -mstrict-align "
                  "-misa-spec=2.2"),
    ("atmega328p", "-mstrict-X -mrelax -mcall-prologues -gstabs -flto -fuse-linker-plugin "
                   "-funsigned-char -funsigned-bitfields -fpack-struct -fshort-enums")])
def test_options_at_the_link(project, board, options):
    result = nostack("run", f"--board={board}", "-Os", "-Werror", *options.split(), "main.c",
                     "counter.c", input="")
    assert result.stdout == "385\n" and not re.search("warning|note", result.stderr)


@pytest.mark.parametrize("target, option", [("host", "-fcall-saved-r10"), ("arm", "-r"),
                                            ("host", "-specs=nano.specs")])
def test_option_that_cannot_be_honoured(project, target, option):
    errors = compile_for(target, option, "main.c", status=2).stderr
    assert f"'{option}' is not supported: " in errors


def test_hardening_and_linker_options_on_a_host(project):
    options = ("-O2 -g -pipe -fPIE -pie -fstack-protector-strong -fstack-clash-protection -fno-plt "
               "-fcf-protection -Wp,-D_FORTIFY_SOURCE=2 -ffile-prefix-map=a=b -pthread -rdynamic "
               "-fno-omit-frame-pointer -mtune=generic -flto=auto -Wl,-z,now -fno-strict-aliasing")
    result = nostack("run", "-Werror", *options.split(), "main.c", "counter.c")
    assert (result.stdout, result.stderr) == ("385\n", "")


@pytest.mark.parametrize("target", TARGETS)
def test_side_outputs(project, target):
    (project / "out").mkdir()
    (project / "a.c").write_text('#include "counter.h"\nvoid fill(char *);\n'
                                 "void use_buffer(void) { char buffer[200]; fill(buffer); }\n")
    compile_for(target, "-Os", "-c", "a.c", "-o", "out/b.o", "-fstack-usage", "-MMD",
                "-MP", "-Wa,-a,-ad,-alms=out/b.lst", "-fdump-tree-original")
    usage = re.fullmatch(r"a\.c:3:\d+:use_buffer\t(\d+)\tstatic\n",
                         (project / "out/b.su").read_text())
    assert 200 <= int(usage[1]) < 240
    assert re.search(r"^use_buffer:.*\sfill\b", (project / "out/b.lst").read_text(), re.M | re.S)
    assert re.match(r"out/b.o: a.c .*counter.h\n", (project / "out/b.d").read_text(), re.S)
    assert list(project.glob("**/*.original"))
    assert b".nostack.bitcode" in (project / "out/b.o").read_bytes()


def test_stack_usage_of_a_link(project):
    (project / "a.c").write_text("int get(int x) { int twice(void) { return x; } return twice(); }")
    nostack("cc", "--board=microbit", "-fstack-usage", "main.c", "counter.c", "a.c", "-o", "out")
    for stem, function in ("main", "main"), ("a", "get"):
        usage = (project / f"out-{stem}.su").read_text()
        assert re.search(rf"^{stem}\.c:\d+:\d+:{function}\t\d+\tstatic$", usage, re.M)


@pytest.mark.parametrize("target", ["arm", "host"])
def test_assembly_output_can_be_assembled(project, target):
    compile_for(target, "-O2", "-S", "main.c")
    run(*TARGETS[target], "-c", "main.s")
    assert "T main" in run("nm", "main.o").stdout


def test_queries_describe_the_boards_gcc(project):
    for query in "-print-libgcc-file-name", "-print-multi-directory", "-print-file-name=libc.a":
        assert compile_for("arm", query).stdout == run(*TARGETS["arm"], query).stdout


@pytest.mark.parametrize("name, options", [
    ("a.facts", "--facts=a.facts -o a.facts"), ("a.rsp", "@a.rsp -o a.rsp"),
    ("main.c", "-Wl,-Map=main.c"), ("main.c", "-MD -MF main.c"), ("main.c", "-Wa,-al=main.c"),
    ("counter.h", "-o counter.h"), ("link/a.ld", "-Tlink/a.ld -o link/a.ld"),
    ("link/a.ld", "-Xlinker --script -Xlinker link/a.ld -Xlinker -Map -Xlinker link/a.ld"),
    ("link/b.ld", "-Llink -Wl,-T,a.ld -o link/b.ld"), ("link/libx.a", "-Llink -lx -o link/libx.a")])
def test_no_output_replaces_an_input(project, name, options):
    (project / "link").mkdir()
    for path, text in {"a.facts": "recursion main 2\n", "a.rsp": "-O2", "link/b.ld": "x = 1;",
                       "link/a.ld": "INCLUDE b.ld", "link/libx.a": "!<arch>\n"}.items():
        (project / path).write_text(text)
    before = (project / name).read_bytes()
    assert "overwrite" in nostack("cc", "main.c", "counter.c", *options.split(), status=2).stderr
    assert (project / name).read_bytes() == before
