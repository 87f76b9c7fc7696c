"""The manual's examples run, and its links lead somewhere."""

import os
import re

import pytest
from harness import NOSTACK, ROOT, nostack, run

README = ROOT / "README.md"
PAGES = sorted([*ROOT.glob("*.md"), *ROOT.glob("docs/**/*.md")])


def get_name(page):
    return str(page.relative_to(ROOT))


def find_programs(page):
    return [code for code in re.findall(r"^```c\n(.*?)^```", page.read_text(), re.M | re.S)
            if code.startswith("#include") and "int main(" in code]


@pytest.mark.parametrize("session", re.findall(r"```console\n(.*?)```", README.read_text(), re.S),
                         ids=lambda session: re.search(r"nostack (\S+ \S+)", session)[1])
def test_readme_shows_the_real_output(session, tmp_path):
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    (tmp_path / "wait.c").write_text(find_programs(README)[0])
    commands = " && ".join(re.findall(r"^\$ (.*)\n", session, re.M))
    expected = re.sub(r"^\$ .*\n", "", session, flags=re.M)
    output = run("sh", "-c", f"({commands}) 2>&1", cwd=tmp_path, input="",
                 env={**os.environ, "PATH": f"{NOSTACK.parent}:{os.environ['PATH']}"}).stdout
    assert re.fullmatch(".*".join(map(re.escape, expected.split("...\n"))), output, re.S), output


@pytest.mark.parametrize("page", ["docs/tasks.md", "docs/scheduler.md"])
def test_whole_programs_run(page, tmp_path):
    programs = find_programs(ROOT / page)
    assert programs
    for program in programs:
        (tmp_path / "example.c").write_text(program)
        assert nostack("run", "-O2", tmp_path / "example.c").stdout


@pytest.mark.parametrize("page", PAGES, ids=get_name)
def test_links(page):
    prose = re.sub(r"```.*?```|`.*?`", "", page.read_text(), flags=re.S)
    for target in re.findall(r"\]\((?!https?:)([^)#]+)", prose):
        assert (page.parent / target).exists(), target
