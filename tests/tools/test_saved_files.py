"""A file as editors really save it gives the same result as a clean one."""

import re

import pytest
from harness import ROOT, nostack

C = """#include <stdio.h>
#define TWICE(x) \\
    ((x) + (x))
static int down(int n) {
    return n ? TWICE(down(n - 1)) : __LINE__;
}
int main(void) {
    printf("%d\\n", down(3));
}
"""
FREE_FORM = """program total
    integer :: i, s = 0
    do i = 1, 4
        s = s + &
            i
    end do
    print '(i0)', s
end program
"""
FIXED_FORM = """      program total
      integer s
      s = 4 +
     &    6
      print '(i0)', s
      end
"""
ALGOL = """begin
    integer n;
    for n := 1 step 1 until 3 do outinteger(1, n * n)
end
"""
NOTE = "déjà vu, 中文"
# The text, how to comment, and the command.
FILES = {
    "a.c": (C, "// {}", ["run"]),
    "a.cpp": (C, "// {}", ["run"]),
    "lab.c": (C, "// {}", ["lab", "-c", "cdecl"]),
    "a.f90": (FREE_FORM, "! {}", ["run"]),
    "a.f": (FIXED_FORM, "! {}", ["run"]),
    "a.a60": (ALGOL, "comment {};", ["run"]),
    "a.asm": ((ROOT / "examples/lab/sum.asm").read_text(), "; {}", ["lab", "--trace"]),
    "a.rsp": ("-DLIMIT=2\n    limit.c\n", "", ["run"]),
    "a.facts": ("recursion down 7\n    stack unused 0\n", "# {}",
                ["run", "--board=microbit", "deep.c"]),
}


def apply_editor_format(name, text, comment):
    first, rest = text.split("\n", 1)
    text = f"{first} {comment.format(NOTE)}\n{rest}"
    text = re.sub("^ {6}" if name == "a.f" else " {4}", "\t", text, flags=re.M)
    if name == "a.asm":
        text = re.sub(r"\b(segment|load|store|add|subtract|jump|read|print|halt)\b",
                      lambda token: token[0].upper(), text)
    return "\ufeff" + text.rstrip("\n").replace("\n", "\r\n")


@pytest.mark.parametrize("name", FILES)
def test_same_result(name, tmp_path):
    text, comment, command = FILES[name]
    (tmp_path / "deep.c").write_text(C)
    (tmp_path / "limit.c").write_text(C.replace("(3)", "(LIMIT)"))
    argument = {"a.rsp": "@", "a.facts": "--facts="}.get(name, "") + name
    outputs = []
    for version in [text, apply_editor_format(name, text, comment)]:
        (tmp_path / name).write_bytes(version.encode())
        outputs.append(nostack(*command, argument, cwd=tmp_path, input="2\n3\n4\n0\n").stdout)
    assert outputs[0] and outputs[0] == outputs[1]
