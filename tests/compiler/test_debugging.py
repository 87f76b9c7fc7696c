"""With -g, gdb stops by function and by line, and prints arguments and locals."""

import re

import pytest
from harness import run
from oracle import build

SOURCE = """#include <stdio.h>
struct point { int x, y; };
__attribute__((noinline)) static int area(struct point corner, int scale) {
    int product = corner.x * corner.y;
    char text[16];
    sprintf(text, "<%d>", product);
    puts(text);
    return product * scale;
}
static int sum(int depth) {
    int own = depth * 10;
    int below = depth ? sum(depth - 1) : 0;
    return own + below;
}
int main(int argc, char **argv) {
    return area((struct point){argc + 2, 4}, 5) + area((struct point){1, 1}, 0) - sum(3);
}
"""


def debug(directory, options, *commands):
    (directory / "p.c").write_text(SOURCE)
    build(directory / "p", directory / "p.c", "-g", *options)
    words = [word for command in commands for word in ("-ex", command)]
    return run("gdb", "-nx", "-batch", *words, directory / "p").stdout


@pytest.mark.parametrize("options", [[], ["--island-size=1"]])
def test_unoptimised(tmp_path, options):
    output = debug(tmp_path, options, "break area", "run", "print corner", "print scale", "next",
                   "print product", "delete", "break p.c:13", "continue", "print own", "continue",
                   "continue", "print depth", "print own", "print below")
    printed = re.findall(r"^\$\d = (.*)", output, re.M)
    assert printed == ["{x = 3, y = 4}", "5", "12", "0", "2", "20", "10"]


def test_optimised(tmp_path):
    output = debug(tmp_path, ["-O2"], "break p.c:7", "run", "print (char *)text", "frame")
    assert '"<12>"' in output and "area (" in output
