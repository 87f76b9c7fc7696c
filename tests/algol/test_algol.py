"""Algol 60, compiled for this machine and run in the lab."""

import os
import random
import re

import pytest

import random_algol
from harness import EVERYTHING, ROOT, SANITIZED, nostack, run

EXAMPLES = ROOT / "examples" / "algol"
PRINTED = {
    "quadratic": "2 1 no real root",
    "integral": "9 20.25",
    "jensen": "vector 100 squares 385 matrix 18",
    "swap": "i = 3 a = 1 20 30 i = 3 a = 3 20 1",
    "fatal": "too deep: stopped",
    "man_or_boy": "-67",
}
MODES = {"native": ["run"], "lab": ["lab", "--convention", "cdecl"]}
in_each_mode = pytest.mark.parametrize("mode", MODES)


def write(directory, text):
    path = directory / "p.a60"
    path.write_bytes(text.encode())
    return path


def get_output(mode, source, input="", *options):
    result = nostack(*MODES[mode], source, *options, input=input)
    assert result.stderr == ""
    return " ".join(result.stdout.split())


@in_each_mode
@pytest.mark.parametrize("name", PRINTED)
def test_example(name, mode):
    assert get_output(mode, EXAMPLES / f"{name}.a60", "10\n") == PRINTED[name]


@in_each_mode
@pytest.mark.parametrize("source", sorted(ROOT.glob("tests/algol/programs/*.a60")),
                         ids=lambda path: path.stem)
def test_program(source, mode):
    assert get_output(mode, source) == re.search("comment prints (.*);", source.read_text())[1]


@pytest.mark.parametrize("seed", range(150 if EVERYTHING else 6))
def test_random_program(seed, tmp_path):
    text, numbers = random_algol.program(seed)
    mode, options = [("lab", []), ("native", ["-O0"]), ("native", ["-O2"])][seed % 3]
    assert get_output(mode, write(tmp_path, text), "", *options) == " ".join(map(str, numbers))


def test_man_or_boy_needs_no_stack(tmp_path):
    nostack("cc", "-O2", EXAMPLES / "man_or_boy.a60", "-o", tmp_path / "knuth")
    result = run("sh", "-c", "ulimit -s 256 && ./knuth", input="20", cwd=tmp_path)
    assert result.stdout.split() == ["-175416"]


@pytest.mark.parametrize("name", ["quadratic", "integral", "swap"])
def test_without_recursion_every_convention_runs(name):
    rows = nostack("lab", EXAMPLES / f"{name}.a60", "--variants").stdout.splitlines()[1:]
    assert len(rows) == 20 and all(re.search(r"% .* \d+$", row) for row in rows)
    assert get_output("lab", EXAMPLES / f"{name}.a60", "", "-c", "self-modifying") == PRINTED[name]


def test_thunks_that_call_make_no_false_recursion(tmp_path):
    source = write(tmp_path, """begin integer i; array v[1:3];
        real procedure square(x); real x; square := x * x;
        real procedure sum(k, term); integer k; real term;
        begin real s; for k := 1, 2, 3 do s := s + term; sum := s end;
        procedure apply(f, y); real procedure f; real y; y := f(y + 1);
        for i := 1, 2, 3 do apply(square, v[i]);
        outreal(1, sum(i, square(v[i] + i)) + sum(i, i)) end""")
    assert get_output("lab", source, "", "-c", "overlay") == get_output("native", source) == "35"


@pytest.mark.parametrize("text", [
    "BEGIN INTEGER N; FOR N := 1 STEP 1 UNTIL 2 DO OUTINTEGER(1, N); GO TO L; L: END",
    "'begin' 'integer' the value; 'for' the value := 1, 2 'do' outinteger(1, thevalue) 'end'",
    "'BEGIN' 'COMMENT' it's; 'IF' 1 'LESS' 2 'THEN' 'GO TO' L; L: OUTSTRING(1, '('1 2')') 'END' X",
    '"BEGIN" "INTEGER" step; step := 2; outstring(1, "1 "); outinteger(1, step) "END"',
    "\ufeffbegin\r\n\tif 1 ≤ 2 ∧ ¬ false then outstring(1, `1 2') end of it",
    "comment first; Begin outstring(1, ‘1 ’); outinteger(1) the number: (4 × 2 − 6) End;\n",
])
def test_spellings(text, tmp_path):
    assert get_output("lab", write(tmp_path, text)) == "1 2"


@in_each_mode
def test_input(mode, tmp_path):
    source = write(tmp_path, """begin integer i; real x; array a[1:2];
        procedure read(p); procedure p; p(0, a[2]);
        ininteger(0, i); inreal(0, x); read(inreal); outreal(1, i + x + a[2]);
        inchar(0, "abc", i); outinteger(1, i); inchar(0, "abc", i); outinteger(1, i) end""")
    assert get_output(mode, source, " 3;-0.5\n1e1 cz") == "12.5 3 0"


FAULTS = {
    "the subscript 4 of a is outside its bounds 1:3": "a[x] := 0",
    "x is assigned to, but its argument is not a variable": "x := 0",
    "division by zero": "a[1] := x div (x - 4)",
    "the square root of -4 is undefined": "a[1] := sqrt(-x)",
    "too large for an integer": "a[1] := x * 1e9",
    "on purpose 4": 'fault("on purpose", x)',
    "there is no more input": "ininteger(0, a[1])",
}


@in_each_mode
@pytest.mark.parametrize("reason", FAULTS if EVERYTHING else list(FAULTS)[:4])
def test_fault_has_a_backtrace(reason, mode, tmp_path):
    source = write(tmp_path, f"""begin integer array a[1:3];
        procedure inner(x); integer x;
          {FAULTS[reason]};
        procedure outer; inner(2 + 2);
        outstring(1, "before"); outer end""")
    result = nostack(*MODES[mode], source, status=1, input="")
    assert reason in result.stderr and result.stdout == "before"
    assert re.findall(r"(\w+) at \S*p.a60:(\d+)", result.stderr) == [
        ("inner", "3"), ("outer", "4"), ("main", "5")]


LOOPS = [
    # The limit, the body, what is get_output, and the subscript that then fails.
    ("3", "show(a[i + 1])", "2 3", "4"),
    ("3", "show(a[n - i])", "2 1", "0"),
    ("4", "if i < 4 then show(a[i])", "1 2 3", None),
    ("3", "begin i := i + 1; show(a[i]) end", "2", "4"),
    ("3", "begin show(a[n]); n := n + 1 end", "3", "4"),
    ("n", "begin n := 9; show(a[i]) end", "1 2 3", "4"),
    ("i", "show(a[i])", "1 2 3", "4"),
    ("3", "begin show(a[n]); grow end", "3", "4"),
    ("3", "show(a[a[i] + 1])", "2 3", "4"),
    ("3", "show(a[i] + a[n + 0])", "4 5 6", None),
]


@pytest.mark.parametrize("limit, body, output, subscript", LOOPS)
def test_a_loop_faults_at_its_own_moment(limit, body, output, subscript, tmp_path):
    """Subscripts that are checked before their loop behave as if checked in it."""
    source = write(tmp_path, f"""begin integer i, n; integer array a[1:3];
        procedure grow; n := n + 1;
        n := 3; for i := 1, 2, 3 do a[i] := i;
        for i := 1 step 1 until {limit} do {body.replace("show(", "outinteger(1, ")} end""")
    result = nostack("run", source, status=1 if subscript else 0)
    assert result.stdout.strip() == output
    assert re.findall(r"subscript (\d+)", result.stderr) == ([subscript] if subscript else [])


@pytest.mark.parametrize("seed", range(200 if EVERYTHING else 12))
def test_random_loops_run_up_to_the_first_bad_subscript(seed, tmp_path):
    rng = random.Random(seed)
    step, first, last = rng.choice([1, -1]), rng.randint(4, 14), rng.randint(-5, 24)
    subscript = rng.choice(["i", "i + 3", "i - 2", "n - i", "i + i", "n"])
    sign = "+" if step > 0 else "-"
    loop = rng.choice([f"{first} step {step} until {last}",
                       f"i {sign} 1 while i * ({step}) <= {last * step}"])
    source = write(tmp_path, f"""begin integer i, n; integer array a[-1:18]; n := 15;
        for i := -1 step 1 until 18 do a[i] := 7 * i;
        i := {first - step}; for i := {loop} do outinteger(1, a[{subscript}]);
        outinteger(1, i) end""")
    get_output, i, bad = [], first, []
    while i * step <= last * step and not bad:
        index = eval(subscript, {"i": i, "n": 15})
        bad = [] if -1 <= index <= 18 else [str(index)]
        get_output, i = get_output + [7 * index] * (not bad), i + step
    result = nostack("run", "-O2", source, status=len(bad))
    assert list(map(int, result.stdout.split())) == get_output + [i] * (not bad)
    assert re.findall(r"subscript (-?\d+)", result.stderr) == bad


@pytest.mark.parametrize("text, reason", [
    ("begin integer i; array a[1:1]; for i := maxint step 1 until 2147483647 do a[1] := 0 end",
     "integer overflow"),
    ("begin integer i; i := maxint; i := i + 1 end", "integer overflow"),
    ("begin switch s := l; goto s[2]; l: end", "switch s is not from 1 to 1"),
    ("begin procedure p(q); procedure q; q(1, 2); p(sin) end", "wrong number of arguments"),
    ("begin procedure p(q); procedure q; q(true); p(sin) end", "of the wrong kind"),
    ("begin array a[1:2]; procedure p(m); array m; m[1, 1] := 0; p(a) end", "2 subscripts"),
])
def test_checks_at_run_time(text, reason, tmp_path):
    assert reason in nostack("run", write(tmp_path, text), status=1).stderr


@pytest.mark.parametrize("text, message", [
    ("begin integer i; i := @j end", "'j' is not declared"),
    ("begin integer i; real @i; i := 1 end", "already declared"),
    ("begin integer i; i @= 1 end", "expected ':='"),
    ("begin integer i; i := @true end", "expected a number here, not a Boolean value"),
    ("begin integer i; i := 1.5 @div 2 end", "needs two integers"),
    ("begin integer i; i := @99999999999 end", "larger than maxint"),
    ("begin array a[1:2]; @a[1, 1] := 0 end", "takes 1 subscript, not 2"),
    ("begin integer n; array a[1:@n]; n := 1 end", "declared in the same block"),
    ("begin procedure p(@x); ; p(1) end", "needs a specification"),
    ("begin procedure p(x); real x; ; @p(1, 2) end", "takes 1 parameter, not 2"),
    ("begin procedure p(x); label x; ; p(@1) end", "expected a label here"),
    ("begin real procedure f; f := 1; @f := 2 end", "only in its own body"),
    ("begin integer i; goto @l; for i := 1 do l: end", "'l' is not declared"),
    ("begin if true then @if true then stop end", "between 'begin' and 'end'"),
    ("begin stop; @integer i; end", "declarations come before"),
    ('begin outstring(1, @"é) end', "no closing"),
    ('begin outstring(1, "é") @$ end', "not part of Algol 60"),
    ("begin stop@", "found the end of the file"),
    ("'begin' @'integr' i; 'end'", "not a keyword"),
])
def test_error_has_a_caret(text, message, tmp_path):
    column, line = text.index("@"), text.replace("@", "")
    result = nostack("cc", write(tmp_path, f"\n{line}\n"), "-o", tmp_path / "out", status=1)
    first, *rest = result.stderr.splitlines()
    assert f"p.a60:2:{column + 1}: error: " in first and message in first
    assert rest == [line, " " * column + "^"] and not (tmp_path / "out").exists()


@pytest.mark.parametrize("end", ["\r\n", "\r"])
def test_line_ends(end, tmp_path):
    source = write(tmp_path, end.join(["begin", "comment one", "two;", "  wrong", "end"]))
    assert nostack("lab", source, status=1).stderr.endswith(
        "p.a60:4:3: error: 'wrong' is not declared\n  wrong\n  ^\n")


def test_compiled_apart(tmp_path):
    nostack("cc", "-c", "-O2", EXAMPLES / "integral.a60", cwd=tmp_path)
    assert nostack("run", "integral.o", cwd=tmp_path).stdout.split() == ["9", "20.25"]


def test_a_statement_lost_in_a_comment_is_pointed_out(tmp_path):
    source = write(tmp_path, "begin integer i; begin i := 1 end\n i := 2; outinteger(1, i) end")
    result = nostack(*MODES["lab"], source)
    assert "p.a60:2:4: warning:" in result.stderr and result.stdout == "1 "


NESTS = {
    "brackets": lambda n: "i := " + "(" * n + "1" + ")" * n,
    "chain": lambda n: "i := 1" + " + i" * n,
    "blocks": lambda n: "begin integer j; " * n + "i := 1" + " end" * n,
    "subscripts": lambda n: "i := " + "a[" * n + "0" + "]" * n,
    "signs": lambda n: "if " + "not " * n + "true then stop",
    "procedures": lambda n: "begin procedure p; " * n + "i := 1" + "; p end" * n,
}


@pytest.mark.parametrize("name", NESTS)
def test_nesting_has_a_limit(name, tmp_path):
    for depth, status in ((190, 0), (100000, 1)):
        source = write(tmp_path, f"begin integer i; integer array a[0:0]; {NESTS[name](depth)} end")
        result = nostack(*MODES["lab"], source, status=status)
    assert "nest more than 200 deep" in result.stderr


@pytest.mark.parametrize("seed", range(40 if EVERYTHING else 2))
def test_fuzz(seed, tmp_path):
    """A damaged program is rejected with a caret, or becomes C that clang accepts."""
    rng = random.Random(seed)
    samples = sorted(EXAMPLES.glob("*.a60")) + sorted(ROOT.glob("tests/algol/programs/*.a60"))
    environment = dict(os.environ, ASAN_OPTIONS="detect_leaks=0")
    for _ in range(40):
        text = re.sub("comment[^;]*;", "", rng.choice(samples).read_text())
        tokens = re.findall(r'"[^"]*"|[\w.]+|:=|\S', text)
        at = rng.randrange(len(tokens))
        like = [token for token in tokens if token[0].isalnum() == tokens[at][0].isalnum()]
        odd = ["'", "`", "\0", "é", "#", "own", "value", "go", "label", "switch", '"s"', "true"]
        tokens[at:at + 1] = rng.choice([[], [rng.choice(odd)]] + [[rng.choice(like)]] * 4)
        result = run(SANITIZED, "lab", write(tmp_path, "\n".join(tokens)), "--listing", status=None,
                     env=environment)
        rejected = re.search(r"p\.a60:\d+:\d+: error: .*\n.*\n *\^\n$", result.stderr)
        assert result.returncode == (1 if rejected else 0), result.stderr
