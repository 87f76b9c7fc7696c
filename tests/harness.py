"""What every test shares: where things are, and how to run them."""

import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parent.parent
BUILD = ROOT / "build"
NOSTACK = Path(os.environ.get("NOSTACK", BUILD / "nostack"))
SANITIZED = BUILD / "sanitized" / "nostack"
CLANG = "clang-22"
# `make test` runs a seeded sample of each large suite; `make test-all` runs all of it.
EVERYTHING = bool(os.environ.get("NOSTACK_TEST_ALL"))
# Some random programs never end. The sample has none, so load cannot make a case time out.
ORACLE_TIMEOUT = 1 if EVERYTHING else 60
STACK_MODES = ["--stack=none", "--stack=auto", "--stack=shared"]


def run(*command, status=0, timeout=300, **options):
    """Runs a command and checks its exit status, unless status is None."""
    result = subprocess.run([str(word) for word in command], capture_output=True, text=True,
                            errors="replace", timeout=timeout, **options)
    if status is not None:
        assert result.returncode == status, f"{command}\n{result.stdout}\n{result.stderr}"
    return result


def nostack(*arguments, **options):
    return run(NOSTACK, *arguments, **options)


def skip_without_oracle(reason):
    """Skips a case of a full suite that has no expected result. In the sample this is a failure."""
    assert EVERYTHING, f"{reason}: add this case to tests/skipped_cases.txt"
    pytest.skip(reason)


def select_stack_modes(index):
    """The modes in which a differential suite runs its case with this index: one, or all three."""
    return STACK_MODES if EVERYTHING else [STACK_MODES[(0, 1, 0, 2, 0, 1, 0)[index % 7]]]
