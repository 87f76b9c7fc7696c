import shutil
import tempfile
from pathlib import Path

import pytest
from harness import ROOT, run


@pytest.fixture
def project(tmp_path, monkeypatch):
    """A small project of a user's, as the current directory."""
    shutil.copytree(Path(__file__).parent / "project", tmp_path, dirs_exist_ok=True)
    monkeypatch.chdir(tmp_path)
    for name in ["MAKEFLAGS", "MFLAGS", "CFLAGS", "LDFLAGS"]:
        monkeypatch.delenv(name, raising=False)
    return tmp_path


@pytest.fixture(scope="session")
def prefix():
    """An installation that was staged and then moved, where any user can read it."""
    with tempfile.TemporaryDirectory() as name:
        directory = Path(name)
        directory.chmod(0o755)
        run("make", "-C", ROOT, "install", f"DESTDIR={directory}/a stage", "PREFIX=/opt/x")
        yield (directory / "a stage/opt/x").rename(directory / "prefix")
