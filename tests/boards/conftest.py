"""Audits every run of an emulator in these tests: each indirect transfer and each handler entry
must be in the result of `nostack check` for the firmware that ran."""

import sys
from pathlib import Path

import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "check"))
from check_tools import check  # noqa: E402
from emulation import prepare_tracing  # noqa: E402
from transfers import audit_transfers, read_edges  # noqa: E402


@pytest.fixture(autouse=True)
def audit_emulator_runs(tmp_path_factory, monkeypatch):
    directory = tmp_path_factory.mktemp("traces")
    for name, value in prepare_tracing(directory).items():
        monkeypatch.setenv(name, value)
    yield
    for edges in directory.glob("*.edges"):
        elf = edges.with_suffix(".elf")
        if elf.exists() and elf.read_bytes().startswith(b"\x7fELF"):
            assert audit_transfers(elf, check(elf), read_edges(edges)).misses == [], elf
