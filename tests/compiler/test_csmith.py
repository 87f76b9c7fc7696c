"""Random programs from csmith must give clang's checksum."""

import subprocess

import pytest
from harness import EVERYTHING, ORACLE_TIMEOUT, run, select_stack_modes, skip_without_oracle
from oracle import HOSTS, build, build_native, execute

OPTIONS = [["-O0"], ["-O2", "-fno-inline"], ["-Os"], ["-O1", "-fno-inline", "-g"], ["-O3"]]


@pytest.mark.parametrize("seed", range(1, 2401 if EVERYTHING else 16))
def test_csmith(seed, tmp_path):
    source = tmp_path / "random.c"
    run("csmith", "--seed", seed, "-o", source, cwd=tmp_path)
    host = list(HOSTS)[seed % len(HOSTS)]
    flags = [source, "-w", "-I/usr/include/csmith"]
    build_native(tmp_path / "native", *flags, host=host)
    try:
        expected = execute(tmp_path / "native", host=host, timeout=ORACLE_TIMEOUT).stdout
    except subprocess.TimeoutExpired:
        skip_without_oracle("the program runs for too long")
    own = ["--island-size=100"] if seed % 4 == 0 else []
    for mode in select_stack_modes(seed):
        build(tmp_path / "planned", mode, *own, *OPTIONS[seed % len(OPTIONS)], *flags, host=host)
        assert execute(tmp_path / "planned", host=host).stdout == expected, mode
