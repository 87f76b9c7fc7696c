"""Each program in programs/ and tasks/ must print what clang's build of it prints."""

from pathlib import Path

import pytest
from harness import EVERYTHING, NOSTACK, SANITIZED
from oracle import HOSTS, REFERENCE_TASKS, build, build_native, execute

HERE = Path(__file__).parent
PROGRAMS = sorted([*HERE.glob("programs/*.c"), *HERE.glob("tasks/*.c")])
WAYS = [
    ["-O0", "-g"],
    ["-O2"],
    ["-O2", "-fno-inline", "--island-size=1"],
    ["-Os", "-fno-inline", "-fexceptions", "-g"],
    ["-O1", "--stack=shared"],
    ["-O2", "-fno-inline", "--stack=auto"],
]


@pytest.mark.parametrize("host", HOSTS)
@pytest.mark.parametrize("program", PROGRAMS, ids=lambda path: path.stem)
def test_program(program, host, tmp_path):
    oracle = REFERENCE_TASKS if program.parent.name == "tasks" else []
    build_native(tmp_path / "native", program, *oracle, "-lm", host=host)
    expected = execute(tmp_path / "native", host=host).stdout
    assert expected
    for index, way in enumerate(WAYS):
        if EVERYTHING or host == "x86-64" or index in (0, 2, 5):
            compiler = SANITIZED if host == "x86-64" and SANITIZED.exists() else NOSTACK
            build(tmp_path / "planned", program, *way, "-lm", host=host, compiler=compiler)
            assert execute(tmp_path / "planned", host=host).stdout == expected, way
