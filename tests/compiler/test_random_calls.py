"""Random call graphs must pass the plan's verifier, and give clang's result."""

import pytest
from harness import EVERYTHING, select_stack_modes
from oracle import HOSTS, REFERENCE_TASKS, build, build_native, execute
from random_calls import Writer

WAYS = [["-O0"], ["-O2", "-fno-inline"], ["-O1", "-fno-inline", "--island-size=150"], ["-Oz"]]


@pytest.mark.parametrize("seed", range(600 if EVERYTHING else 24))
def test_random_calls(seed, tmp_path):
    source = tmp_path / "calls.c"
    source.write_text(Writer(seed).program())
    host = list(HOSTS)[seed % len(HOSTS)]
    build_native(tmp_path / "native", source, *REFERENCE_TASKS, "-w", host=host)
    expected = execute(tmp_path / "native", host=host).stdout
    assert expected
    for mode in select_stack_modes(seed):
        build(tmp_path / "planned", source, mode, *WAYS[seed % len(WAYS)], "-w", host=host)
        assert execute(tmp_path / "planned", host=host).stdout == expected, mode
