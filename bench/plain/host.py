"""The measures of x86-64: run time, the plan against its floor, and what a build costs."""

import json
import random

from builds import HOST_WAYS, build, get_host_compiler, measure
from harness import nostack, run
from programs import OUT

RUN_SECONDS = 0.1


def choose_round_count(executable):
    rounds = 1
    while (seconds := measure(executable, rounds).seconds) < RUN_SECONDS / 4:
        rounds *= 4
    return max(1, round(rounds * RUN_SECONDS / seconds))


def measure_best(commands, repeats):
    """Takes turns, so that a busy spell slows each alike."""
    turns = [[measure(*command) for command in commands] for _ in range(repeats)]
    return [min(usages) for usages in zip(*turns)]


def measure_run_time(program, options):
    executables = [build(program, way, extra=options.extra) for way in HOST_WAYS]
    rounds = choose_round_count(executables[0])
    usages = measure_best([(executable, rounds) for executable in executables], options.repeats)
    assert len({usage.output for usage in usages}) == 1, f"the outputs differ: {usages}"
    return [usage.seconds * 1000 for usage in usages]


def measure_code_size(program, options):
    sizes = run("size", *(build(program, way, extra=options.extra) for way in HOST_WAYS)).stdout
    return [int(line.split()[0]) for line in sizes.splitlines()[1:]]


def measure_floor_and_plan(program, options, board=None):
    report = nostack("report", build(program, "none", board, options.extra), "--json")
    entries = json.loads(report.stdout)["entries"]
    return [sum(entry[key] for entry in entries) for key in ["floor", "planned"]]


def measure_build_cost(arguments, options, repeats):
    commands = [(*get_host_compiler(way), "-O2", *arguments,
                 *(options.extra if way != "clang" else []),
                 "-lm", "-o", OUT / f"built-{way}") for way in HOST_WAYS]
    usages = measure_best(commands, repeats)
    outputs = {measure(command[-1]).output for command in commands}
    assert len(outputs) == 1, f"the outputs differ: {outputs}"
    return [usage.seconds for usage in usages], [usage.kibibytes / 1024 for usage in usages]


def generate_program(shape, count):
    """Functions that stay apart and keep a value across a call: one chain, or a bushy graph."""
    chance = random.Random(count)
    lines = ["#include <stdio.h>", "static volatile unsigned noise = 1;"]
    for index in reversed(range(count)):
        callees = [index + 1] if shape == "chain" else [2 * index + 1, 2 * index + 2]
        body = "".join(f"x += f{callee}(x ^ kept) * kept; " for callee in callees if callee < count)
        if shape == "bush" and index < count // 2:
            body += f"x ^= f{chance.randrange(count // 2, count)}(x); "
        lines.append(f"__attribute__((noinline)) static unsigned f{index}(unsigned x) {{ "
                     f"unsigned kept = noise + {index}; {body}return x + kept; }}")
    lines.append('int main(void) { printf("%u\\n", f0(noise)); }\n')
    path = OUT / f"{shape}-{count}.c"
    path.write_text("\n".join(lines))
    return path
