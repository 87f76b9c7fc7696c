"""Seeded property tests of the compiler's algorithms. Each C file here is one test program."""

import sys

import pytest
from harness import BUILD, EVERYTHING, ROOT, nostack, run

sys.path.insert(0, str(ROOT / "tests" / "compiler"))
from random_calls import Writer  # noqa: E402


def build_test_program(name):
    program = BUILD / "tests" / "unit" / name
    run("make", "-s", "-C", ROOT, program.relative_to(ROOT))
    return program


@pytest.mark.parametrize("name", ["min_cut", "frame_layout", "solver"])
def test_agrees_with_brute_force(name):
    run(build_test_program(name), 200_000 if EVERYTHING else 5000)


def test_frame_verifier_rejects_corrupted_layouts(tmp_path):
    program = build_test_program("frame_verifier")
    counts = []
    for seed in range(100 if EVERYTHING else 5):
        (tmp_path / "calls.c").write_text(Writer(seed).program())
        nostack("cc", "-O2", "-fno-inline", "-w", "-c", "-emit-llvm", "calls.c", "-o", "calls.bc",
                cwd=tmp_path)
        counts.append(map(int, run(program, tmp_path / "calls.bc", seed).stdout.split()))
    totals = [sum(kind) for kind in zip(*counts)]
    assert len(totals) == 4 and min(totals) >= 10, totals
