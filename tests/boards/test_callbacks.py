"""The source's types make the bound complete, and never turn a valid call into a fault."""

import pytest

from boards import HERE, only_sum, run_on
from harness import EVERYTHING

COMPLETE = ["pool_of_packets", "buffer_beside_callback", "common_prefix", "initialized_pool",
            "negative_index"]
DISGUISED = ["integer_address", "received_into_struct", "received_into_member",
             "received_into_pool", "received_pointer_to_table", "union_of_structs", "container",
             "untyped_header", "constant_through_queue", "address_of_member", "missing_argument",
             "printed_address"]
BUILDS = [("mps2-an385", "-Os"), ("rv32-virt", "-O2 --stack=none"), ("atmega2560", "-Os"),
          ("microbit", "-O0")]


@pytest.mark.parametrize("case, board, options", [
    (case, *build) for index, case in enumerate(COMPLETE + DISGUISED)
    for build in (BUILDS if EVERYTHING else [BUILDS[index % 3]])])
def test_callback(case, board, options):
    result = run_on(board, *options.split(), f"-DCASE={case}", HERE / "callbacks.c")
    assert result.stdout == "first\nsecond\n"
    if case in COMPLETE and options != "-O0":
        only_sum(result)
