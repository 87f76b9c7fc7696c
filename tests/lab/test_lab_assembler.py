"""Hand-written assembly: the course's programs, the additions, and bad input."""

import random
import re

import pytest

from harness import EVERYTHING
from lab_tools import EXAMPLES, lab, sanitized_lab, write

MNEMONICS = ["print", "read", "add", "store", "subtract", "jump", "halt", "load"]


def course_machine(cells, numbers):
    """The course's machine, from its description. Gives None for a run that goes wrong."""
    memory, output = cells + [0] * (1000 - len(cells)), []
    acc = pc = 0
    try:
        for cycle in range(1, 500):
            name = MNEMONICS[memory[pc] - 1] if 1 <= memory[pc] <= 8 else "halt"
            operand = memory[pc + 1]
            pc += 2
            if name == "halt":
                return output, cycle
            if name == "print":
                output.append(memory[operand])
            elif name in ("read", "store"):
                memory[operand] = numbers.pop(0) if name == "read" else acc
            elif name == "jump":
                pc = operand if acc >= 0 else pc
            else:
                acc = operand if name == "load" else acc + memory[operand] * (
                    1 if name == "add" else -1)
            if abs(acc) >= 2**62:
                return None
    except IndexError:
        pass
    return None


def random_course_program(rng):
    """Its operands may name instructions, so it often rewrites itself."""
    count, data = rng.randrange(5, 30), [rng.randrange(-9, 40) for _ in range(4)]
    text = "segment: data\n" + "".join(f" d{i} 2 {value:+}\n" for i, value in enumerate(data))
    text, cells = text + "segment: code\n", []
    for i in range(count):
        name = rng.choices(MNEMONICS, [4, 1, 4, 4, 2, 2, 0.2, 2])[0]
        target, cell = rng.randrange(count), rng.randrange(4)
        token, number = (f"i{target}", 2 * target) if name == "jump" else rng.choice(
            [(f"d{cell}", 2 * count + 2 * cell)] * 4 + [(2 * target + 1,) * 2, (-cell,) * 2])
        text += f"i{i}: {name} {token}" + rng.choice(["\n", " ; note\n", "\t", "\n\n"])
        cells += [MNEMONICS.index(name) + 1, number]
    return text, cells + [value for value in data for _ in range(2)]


@pytest.mark.parametrize("seed", range(20 if EVERYTHING else 2))
def test_course_programs(seed, tmp_path):
    rng, compared = random.Random(seed), 0
    while compared < 20:
        text, cells = random_course_program(rng)
        expected = course_machine(cells, list(range(-3, 50)))
        if expected:
            result = lab(write(tmp_path, text, "a.asm"), input="\n".join(map(str, range(-3, 50))))
            cycles = int(result.stderr.split()[0])
            assert (list(map(int, result.stdout.split())), cycles) == expected, text
            compared += 1


def test_examples():
    assert lab(EXAMPLES / "swap.asm").stdout == "7\n3\n"
    assert lab(EXAMPLES / "sum.asm", input="3\n10\n-4\n100\n").stdout == "106\n"


def test_file_as_windows_saves_it(tmp_path):
    text = "\ufeff" + (EXAMPLES / "swap.asm").read_text().replace("\n", " ; é\r\n").rstrip()
    assert lab(write(tmp_path, text, "SWAP.ASM")).stdout == "7\n3\n"


def test_a_course_program_may_use_the_new_names(tmp_path):
    text = "segment: data SP 1 5 push 1 6\nsegment: code pop: print SP goto: print push print 998"
    assert lab(write(tmp_path, text, "a.asm")).stdout == "5\n6\n0\n"


@pytest.mark.parametrize("text, location, message", [
    ("segment: code\n load 1\n laod 2\n halt 0", "3:2", "'laod' is not an instruction"),
    ("segment: code\n add nowhere", "2:6", "'nowhere' is not defined"),
    ("segment: code\n add\n store 4", "2:2", "expected an operand after 'add'"),
    ("segment: code\na: load 1\na: halt 0", "3:1", "defined twice"),
    ("segment: code\n load 12x", "2:7", "not a whole decimal number"),
    ("segment: code\n load 9223372036854775808", "2:7", "does not fit"),
    ("segment: code\n store #1", "2:2", "does not take an operand with '#'"),
    ("segment: code\n add [SP+1\n", "2:10", "expected ']'"),
    ("segment: code\n halt 0\nend:", "3:4", "expected an instruction"),
    ("segment: data\n x 1\n y 1 0", "2:4", "expected the initial value"),
    ("segment: data\n x 0 0", "2:4", "the size must be from 1"),
    ("segment: data\n x 2000 0", "2:10", "memory: CELLS"),
    ("load 1", "1:1", "expected 'segment: data' or 'segment: code'"),
    ("", "1:1", "expected 'segment"),
])
def test_errors_are_located(text, location, message, tmp_path):
    result = lab(write(tmp_path, text, "a.asm"), status=1)
    assert f"a.asm:{location}: error: " in result.stderr and message in result.stderr


@pytest.mark.parametrize("code, message", [
    ("add 1000", "no cell 1000"),
    ("read 50", "no more input"),
    ("jump 5000", "wild jump"),
    ("load 4611686018427387904 store 50 add 50", "overflow"),
    ("again: push load 0 jump again", "stack overflow"),
    ("again: jump again", "step limit"),
])
def test_faults(code, message, tmp_path):
    result = lab(write(tmp_path, f"segment: code\n{code}".replace("push", "push\n"), "a.asm"),
                 "--steps", "99999", status=1)
    assert re.search(f"a.asm:2: error: .*{message}", result.stderr)


@pytest.mark.parametrize("seed", range(40 if EVERYTHING else 2))
def test_fuzz(seed, tmp_path):
    """Damaged programs are rejected with a location, or terminate; no sanitizer reports."""
    rng = random.Random(seed)
    sample = [(EXAMPLES / "swap.asm").read_text(),
              lab(EXAMPLES / "closure.c", "-c", "save-area", "--listing").stdout][seed % 2]
    tokens = re.findall(r"\n|[\w.]+|\S", re.sub(";.*", "", sample).replace("1000000", "2000"))
    odd = ["-9223372036854775808", "9223372036854775807", "2147483647", "-1", "999", "\0", "é",
           "service", "release", "allocate", "enter", "enterat", "divide.l", "store.h", "rotate"]
    for _ in range(40):
        damaged = list(tokens)
        for _ in range(rng.randrange(1, 4)):
            at = rng.randrange(len(damaged))
            like = [token for token in tokens + odd
                    if token[-1].isdigit() == damaged[at][-1].isdigit()]
            damaged[at:at + 1] = rng.choice([[], [rng.choice(like)], [rng.choice(odd)]])
        result = sanitized_lab(write(tmp_path, " ".join(damaged), "a.asm"), "--steps", "3000",
                               status=None)
        assert re.search(r"a\.asm:\d+:\d+: error|\d+ cycles", result.stderr), result.stderr
        assert "Sanitizer" not in result.stderr and "runtime error" not in result.stderr
