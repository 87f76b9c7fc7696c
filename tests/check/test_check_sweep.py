"""The analysis omits nothing that an emulator sees, and most bounds are complete and tight."""

import copy
import functools
import random

import pytest

import random_pointers
from check_tools import ALL_CORES, BOARD_CORES, CORES, check
from harness import EVERYTHING
from sweep import (KINDS, LEVELS, MAX_EXCESS, Case, build_firmware, build_pointer_program,
                   draw_case, examine_case, measure_case)
from sweep_skips import get_miscompiled_patterns
from transfers import audit_transfers


def assert_no_miss(case, directory, patterns=None):
    builder = patterns and functools.partial(build_pointer_program, patterns=patterns)
    outcome = examine_case(case, directory, builder)
    assert not outcome.misses, str(case)
    return outcome


def list_builds(name):
    """Each core, compiler and level with EVERYTHING, and otherwise one that `name` selects."""
    builds = [(core, compiler, level) for core in CORES for compiler in ("gcc", "clang")
              for level in ("-O1", "-O2", "-Os")
              if name not in get_miscompiled_patterns(core, compiler)]
    return builds if EVERYTHING else [random.Random(name).choice(builds)]


def test_programs_of_every_kind_on_every_core(tmp_path):
    cases = [draw_case(core, seed) for index, core in enumerate(ALL_CORES)
             for seed in (range(100) if EVERYTHING else range(index, index + len(KINDS), 2))]
    outcomes = [assert_no_miss(case, tmp_path) for case in cases]
    outcomes = [outcome for outcome in outcomes if not outcome.skip_reason]
    assert len(outcomes) >= 0.85 * len(cases)
    # An analysis that called everything incomplete would have no miss either.
    bounded = [outcome for outcome in outcomes if outcome.is_bounded]
    incomplete = [(str(outcome.case), outcome.unknown) for outcome in bounded if outcome.unknown]
    assert len(incomplete) <= 0.5 * len(bounded), incomplete
    assert sum(outcome.transfer_count for outcome in outcomes) >= 2 * len(outcomes)
    eligible = [outcome for outcome in outcomes if outcome.excess]
    loose = [str(outcome.case) for outcome in eligible if outcome.excess > MAX_EXCESS]
    assert eligible and len(loose) <= 0.05 * len(eligible), loose


@pytest.mark.parametrize("pattern", random_pointers.PLAIN_PATTERNS)
def test_nested_uses_of_one_call_pattern(tmp_path, pattern):
    for core, compiler, level in list_builds(pattern):
        assert_no_miss(Case(core, 1, "plain", compiler, level), tmp_path, [pattern])


@pytest.mark.parametrize("disguise", random_pointers.DISGUISES)
def test_a_disguised_pointer_shares_a_call_with_a_known_one(tmp_path, disguise):
    for seed, (core, compiler, level) in enumerate(list_builds(disguise), len(disguise)):
        assert_no_miss(Case(core, seed, "disguised", compiler, level, disguise), tmp_path,
                       ["direct"])


@pytest.mark.parametrize("core", CORES)
def test_a_loop_that_counts_up_to_the_end_of_its_table(tmp_path, core):
    assert_no_miss(Case(core, 2, "plain", "clang", "-O3"), tmp_path, ["table"])


TABLES = ["biased", "biased", "table", "grid", "records", "element", "local table", "driver"]


@pytest.mark.parametrize("seed", range(1200 if EVERYTHING else 12))
def test_adjacent_tables(tmp_path, seed):
    """The address of one table, less a constant, lies in another."""
    generator = random.Random(seed)
    compiler = generator.choice(["gcc", "clang"])
    assert_no_miss(Case(BOARD_CORES[seed % len(BOARD_CORES)], seed, "plain", compiler,
                        generator.choice(LEVELS[compiler])), tmp_path, TABLES)


@pytest.mark.parametrize("core", [*CORES, "cortex-m55"])
def test_the_oracle_reports_each_target_that_is_removed(tmp_path, core):
    case = Case(core, 3, "plain", "gcc", "-Os")
    elf = build_pointer_program(case, tmp_path, ["variable", "tail callback"])
    result = check(elf, status=0)
    edges = measure_case(case, elf, result).edges
    assert not audit_transfers(elf, result, edges).misses
    callees = {name for function in result["functions"] for name in function["pointer_targets"]}
    addresses = [item["address"] for item in result["functions"] if item["name"] in callees]
    assert len(addresses) >= 4
    for address in addresses[:4]:
        damaged = copy.deepcopy(result)
        for site in damaged["indirect_transfers"]:
            site["targets"] = [target for target in site["targets"] if target != address]
        assert audit_transfers(elf, damaged, edges).misses
    assert audit_transfers(elf, result | {"indirect_transfers": []}, edges).misses


@pytest.mark.parametrize("core", ["cortex-m3", "rv32imac", "atmega328p"])
def test_the_oracle_reports_handlers_that_are_removed(tmp_path, core):
    case = Case(core, 1, "vectors", "gcc", "-Os")
    elf = build_firmware(case, tmp_path)
    result = check(elf)
    edges = measure_case(case, elf, result).edges
    handler_count = audit_transfers(elf, result, edges).handler_count
    starts = [entry for entry in result["entries"] if entry["kind"] == "start"]
    misses = audit_transfers(elf, result | {"unknown": [], "entries": starts}, edges).misses
    assert sum("the handler at" in miss for miss in misses) == handler_count > 0
