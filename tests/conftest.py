"""Lets tests in every directory import the harness, and skips the cases of skipped_cases.txt."""

import sys
from pathlib import Path

import pytest

TESTS = Path(__file__).parent
sys.path.insert(0, str(TESTS))


def pytest_collection_modifyitems(items):
    for line in (TESTS / "skipped_cases.txt").read_text().splitlines():
        prefix, _, reason = (field.strip() for field in line.partition("#"))
        for item in items:
            if prefix and f"{item.path.name}::{item.name}".startswith(prefix):
                item.add_marker(pytest.mark.skip(reason))
