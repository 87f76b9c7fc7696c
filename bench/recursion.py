"""Tasks that suspend inside a recursion, against C++20 coroutines with pooled frames."""

import sys
from pathlib import Path

sys.path.insert(0, str(Path(__file__).resolve().parent.parent / "tests"))
from harness import BUILD, NOSTACK, ROOT, run  # noqa: E402

SOURCES = ROOT / "bench" / "recursion"
OUT = BUILD / "bench" / "recursion"


def measure(workload: str, call_depth: int, round_count: int) -> tuple[float, float]:
    """Returns the best figures of nostack and of C++20, which run in alternation."""
    rounds = [[run(OUT / peer, workload, call_depth).stdout.split()
               for peer in ("tasks", "coroutines")] for _ in range(round_count)]
    assert len({checksum for results in rounds for _, checksum in results}) == 1, rounds
    own, peer = (min(float(figure) for figure, _ in results) for results in zip(*rounds))
    return own, peer


def print_row(title: str, own: float, peer: float, target: str, is_met: bool) -> None:
    verdict = f"  {target:26}{'met' if is_met else 'MISSED'}" if target else ""
    print(f"  {title:34}{own:9.1f}{peer:9.1f}{peer / own:7.2f}{verdict}")


def main() -> None:
    OUT.mkdir(parents=True, exist_ok=True)
    run(NOSTACK, "cc", "-O3", SOURCES / "tasks.c", "-o", OUT / "tasks")
    run("clang++-22", "-std=c++23", "-O3", "-fno-exceptions", SOURCES / "coroutines.cpp", "-o",
        OUT / "coroutines")
    print(f"{'':36}{'nostack':>9}{'C++20':>9}{'ratio':>7}")
    for call_depth, has_targets in [(3, True), (8, False), (16, False)]:
        print(f"{call_depth} calls deep")
        own, peer = measure("time", call_depth, 7)
        print_row("ns to create, recurse and destroy", own, peer,
                  "at least 2 times faster" * has_targets, peer / own >= 2)
        own, peer = measure("memory", call_depth, 1)
        print_row("resident bytes each, of a million", own, peer, "under 300" * has_targets,
                  own < 300)


if __name__ == "__main__":
    main()
