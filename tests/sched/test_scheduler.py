"""The scheduler, generators and the Linux layer, on the host."""

from pathlib import Path

import pytest

import model
from harness import EVERYTHING, nostack, run

HERE = Path(__file__).parent
MODES = [("-O2", "--stack=none"), ("-O0", "--stack=shared")]
if EVERYTHING:
    MODES += [("-O0", "--stack=none"), ("-Os", "--stack=shared")]
modes = pytest.mark.parametrize("mode", MODES, ids=" ".join)


def build(directory, name, *options):
    program = directory / name
    nostack("cc", "-Wall", "-Wextra", "-Werror", *options, HERE / f"{name}.c", "-o", program)
    return program


@modes
def test_random_scenarios_follow_the_model(tmp_path, mode):
    table, trace = model.scenarios(MODES.index(mode), 10000 if EVERYTHING else 600)
    (tmp_path / "scenarios.inc").write_text(table)
    assert run(build(tmp_path, "script", *mode, "-I", tmp_path)).stdout.splitlines() == trace


@modes
@pytest.mark.parametrize("name", ["generators", "timing", "descriptors", "threads", "many_waiters",
                                  "pool_limit"])
def test_program(tmp_path, name, mode):
    assert run(build(tmp_path, name, *mode, "-pthread"), timeout=60).stdout == "ok\n"


@pytest.fixture(scope="module", params=MODES, ids=" ".join)
def event_loop(request, tmp_path_factory):
    return build(tmp_path_factory.mktemp("loop"), "event_loop", *request.param, "-pthread")


@pytest.mark.parametrize("case", ["fork_waiters", "fork_workers", "fork_other_thread", "reuse",
                                  "terminal", "pipe", "bad_descriptors", "errno", "signal_mask"])
def test_the_event_loop_agrees_with_the_man_pages(event_loop, case):
    assert run(event_loop, case, timeout=60).stdout == "ok\n"


def test_a_deadlock_is_explained(tmp_path):
    assert run(build(tmp_path, "deadlock", "-O1"), status=3, timeout=60).stderr.splitlines() == [
        "nostack: deadlock: every job waits for ever",
        "  job 'plato' waits to lock mutex 'fork_right', held by job 'kant'",
        "  job 'kant' waits to lock mutex 'fork_left', held by job 'plato'",
        "  job 'cook' waits to receive from queue 'orders'",
        "  job 'guest' waits to take semaphore 'seats', or for all of the flags 0x6 of events"
        " 'bells', or to join job 'cook'"]


def test_misuse_is_a_clear_fault(tmp_path):
    program = build(tmp_path, "misuse", "-O1")
    run(program, "none")
    for case, message in [("lock twice", "already held"), ("end locked", "ended while it held"),
                          ("unlock", "did not hold"), ("critical", "inside a critical section"),
                          ("stall", "_await"), ("nested", "nested in a job"),
                          ("far", "NS_LONGEST"), ("respawn", "NS_SPAWN was reached again"),
                          ("priority", "NS_PRIORITIES"), ("outside", "only a job")]:
        result = run(program, case, status=None)
        assert result.returncode and message in result.stderr, case


def test_heap(tmp_path):
    program = build(tmp_path, "heap", "-O1")
    assert run(program).stdout == "ok\n"
    for case, message in [("need", "heap is full"), ("twice", "already free"),
                          ("foreign", "not its own")]:
        result = run(program, case, status=None)
        assert result.returncode and message in result.stderr, case
