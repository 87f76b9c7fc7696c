"""make install, the Debian package, and what they hold beside the compiler."""

import os
import re
import shutil

import pytest
from harness import EVERYTHING, NOSTACK, ROOT, nostack, run

COMMANDS = ["cc", "run", "report", "check", "lab"]


def run_project(compiler):
    output = run(compiler, "run", "-v", "main.c", "counter.c",
                 env={**os.environ, "XDG_CACHE_HOME": os.path.abspath("cache")})
    assert output.stdout == "385\n"
    return output.stderr


def test_installed_compiler_needs_no_checkout(prefix, project):
    assert str(ROOT) not in run_project(prefix / "bin/nostack")
    for path in prefix.rglob("*"):
        assert path.exists() and path.resolve().is_relative_to(prefix)


def test_uninstall_removes_only_its_own(prefix, tmp_path):
    copy = shutil.copytree(prefix, tmp_path / "prefix", symlinks=True)
    (copy / "bin/other").touch()
    run("make", "-C", ROOT, "uninstall", f"PREFIX={copy}")
    assert [path for path in copy.rglob("*") if path.is_symlink() or not path.is_dir()] == [
        copy / "bin/other"]


def test_package(project):
    package = re.search(r"in '(.*\.deb)'", run("make", "-C", ROOT, "deb").stdout)[1]
    depends = run("dpkg-deb", "-f", ROOT / package, "Depends").stdout
    needs = [entry.split()[0] for entry in depends.split(",")]
    assert {"clang-22", "lld-22", "llvm-22", "libllvm22", "libglib2.0-0"} <= set(needs)
    assert not [name for name in needs if re.search("qemu|avr|arm|riscv|flang|chromium", name)]
    run("dpkg-deb", "-x", ROOT / package, "root")
    assert run("root/usr/bin/nostack", "--version").stdout == nostack("--version").stdout
    if EVERYTHING:
        run_project("root/usr/bin/nostack")


@pytest.mark.parametrize("command", COMMANDS)
def test_manuals_name_every_option(command):
    page = run("man", "--warnings", "-l", ROOT / "packaging/nostack.1",
               env={**os.environ, "MANWIDTH": "500", "LC_ALL": "C"})
    assert not page.stderr
    for option in re.findall(r"--[a-z][a-z-]+", nostack(command, "--help").stdout):
        assert option in page.stdout and option in (ROOT / "docs/command-line.md").read_text()


def complete(line):
    script = """source /usr/share/bash-completion/bash_completion; source "$1"; compopt() { :; }
        COMP_LINE=$2 COMP_POINT=${#2}; read -ra COMP_WORDS <<<"${2//=/ = }"
        [[ $2 != *' ' ]] || COMP_WORDS+=(''); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
        _nostack "${COMP_WORDS[0]}"; echo "${COMPREPLY[*]}" """
    return run("bash", "-c", script, "-", ROOT / "packaging/completion.bash", line,
               env={"PATH": f"{NOSTACK.parent}:{os.environ['PATH']}"}).stdout.split()


def test_completion(project):
    assert complete("nostack ")[:len(COMMANDS)] == COMMANDS
    assert complete("nostack check --m") == ["--max-stack="]
    assert complete("nostack-cc --stack=s") == ["shared"]
    assert complete("nostack cc -O2 mai") == ["main.c"]
    boards = nostack("cc", "--board=none", status=2).stderr
    assert ", ".join(complete("nostack run --board=")) + "." in boards
    conventions = nostack("lab", "--help").stdout.split("variants:")[1]
    assert set(complete("nostack lab --convention=")) == set(
        re.sub(r"\[.*?\]", "", conventions).split())


def test_first_program_of_the_manual(tmp_path):
    page = (ROOT / "docs/getting-started.md").read_text()
    (tmp_path / "count.c").write_text(re.search(r"```c\n(.*?)```", page, re.S)[1])
    command, output = re.search(r"```console\n\$ nostack (.*?)\n(.*?)```", page, re.S).groups()
    assert nostack(*command.split(), cwd=tmp_path).stdout == output


def test_demo():
    lines = run("make", "-C", ROOT, "demo").stdout
    assert "48 x 48 pixels" in lines and "start pump: done" in lines
    assert re.search(r"^It waits in \d+ bytes.*^nostack +\d+ +\d+, proven", lines, re.M | re.S)
