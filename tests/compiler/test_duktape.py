"""A JavaScript engine of 100,000 lines must behave as clang's build of it does."""

from pathlib import Path

import pytest
from harness import EVERYTHING, run, select_stack_modes
from oracle import HOSTS, build, build_native, execute

SOURCES = [Path(__file__).parent / "javascript.c", "/usr/share/duktape/duktape.c",
           "-I/usr/share/duktape", "-lm"]
SCRIPTS = [
    "function fib(n) { return n < 2 ? n : fib(n - 1) + fib(n - 2) } fib(22)",
    "function down(n) { return n ? 1 + down(n - 1) : 0 } down(9000)",
    "function endless() { return [0].map(endless) } try { endless() } catch (e) { e.name }",
    "var n = 0; for (var i = 0; i < 5000; i++) try { null.x } catch (e) { n++ } finally { n++ } n",
    "[5, 3, 9].sort(function (a, b) { throw new TypeError('from a sort') })",
    "JSON.stringify(JSON.parse(Array(500).join('[') + 1.5e300 + Array(500).join(']'))).length",
    "'a1 b22 c333'.replace(/([a-z])(\\d+)/g, function (all, x, y) { return y.length + x })",
    "var t = new Duktape.Thread(function (x) { for (;;) x = Duktape.Thread.yield(x * 2) });"
    "(function () { return Duktape.Thread.resume(t, 4) + Duktape.Thread.resume(t, 5) })()",
    "eval('syntax (error')",
]
WAYS = [("x86-64", "-O0")]
if EVERYTHING:
    # clang's own build for i386 crashes at -O2.
    WAYS += [(host, "-O0" if host == "i386" else "-O2") for host in HOSTS]


@pytest.mark.parametrize("host, level", WAYS)
def test_duktape(host, level, tmp_path):
    build_native(tmp_path / "native", *SOURCES)
    expected = run(tmp_path / "native", *SCRIPTS).stdout
    assert "0 9000\n0 RangeError\n" in expected
    for mode in select_stack_modes(0):
        build(tmp_path / "planned", mode, level, *SOURCES, host=host)
        assert execute(tmp_path / "planned", *SCRIPTS, host=host).stdout == expected, mode
