"""Builds one program with clang and with nostack, for each host, and compares what they do."""

from harness import CLANG, NOSTACK, ROOT, run

# Compiler options, and the words that run a program.
HOSTS = {
    "x86-64": ([], []),
    "i386": (["-m32"], []),
    "aarch64": (["--target=aarch64-linux-gnu"], ["qemu-aarch64", "-L", "/usr/aarch64-linux-gnu"]),
}
# What clang needs to build a program that has tasks.
REFERENCE_TASKS = [ROOT / "tests/compiler/reference_tasks.c", "-I", ROOT / "include",
                   "-fexceptions", "-D__NOSTACK__"]


def build_native(output, *arguments, host="x86-64", **options):
    return run(CLANG, "-fuse-ld=lld", *HOSTS[host][0], *arguments, "-o", output, **options)


def build(output, *arguments, host="x86-64", compiler=NOSTACK, **options):
    """Plans every frame, unless the arguments choose another mode."""
    return run(compiler, "cc", "--verify", "--stack=none", *HOSTS[host][0], *arguments,
               "-o", output, **options)


def execute(program, *arguments, host="x86-64", **options):
    return run(*HOSTS[host][1], program, *arguments, **options)


def compare(directory, *arguments, host="x86-64"):
    """clang's build and nostack's must succeed and print the same."""
    build_native(directory / "native", *arguments, host=host)
    build(directory / "planned", *arguments, host=host)
    expected = execute(directory / "native", host=host).stdout
    assert expected
    assert execute(directory / "planned", host=host).stdout == expected
