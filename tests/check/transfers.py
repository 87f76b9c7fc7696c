"""Requires each indirect transfer and each handler entry of a run to be in the analysis's result.

Comparing depths alone misses a dropped target whenever it is not the deepest. The emulators record
edges, which are pairs of consecutive instructions. LLVM's disassembler classifies them, so that no
decoder is shared with the analysis.
"""

import array
import re
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

from harness import run

CONDITION = r"(?P<condition>eq|ne|hs|lo|mi|pl|vs|vc|hi|ls|ge|lt|gt|le)?(?:\.w)?"
# A skipped IT block is the most that an emulator passes over without a branch.
MAX_SKIP_BYTES = 18
# With any other kind in `unknown`, there may be code that the analysis did not reach.
KINDS_THAT_HIDE_NO_CODE = {"recursion", "allocation", "nesting"}


@dataclass
class Syntax:
    """Regular expressions for the start of a disassembled instruction."""
    options: list[str]
    call: str
    indirect: str
    returns: str


THUMB = Syntax([], rf"blx?{CONDITION}\t",
               rf"(?:bl?x(?:ns|aut)?|tb[bh]|(?:mov|add|ldr)(?=\S*\tpc,)|(?:pop|ldm\w*?)(?=.*pc}}))"
               rf"{CONDITION}\t", r"bx\S*\tlr|pop|ld[mr].*\bsp\b")
RISCV = Syntax([], r"jalr?\t", r"(?:jalr|jr|[ms]?ret)\b", r"[ms]?ret")
AVR = Syntax(["--mcpu=atmega2560"], r"(?:r|e?i)?call", r"e?i(?:call|jmp)|ret", r"ret")
X86 = Syntax([], r"call", r"(?:notrack\s+)?(?:call|jmp)\w?\t\*|(?:rep\s+)?ret", r"(?:rep\s+)?ret")
SYNTAXES = {"Thumb": THUMB, "RV32": RISCV, "AVR": AVR, "i386": X86, "x86-64": X86}


class Listing:
    """The disassembly of an ELF file."""

    def __init__(self, elf: Path, syntax: Syntax):
        output = run("llvm-objdump-22", "-d", "-z", "--no-show-raw-insn", *syntax.options,
                     elf).stdout
        lines = re.findall(r"^ *([0-9a-f]+): +\t(.*)", output, re.M)
        addresses = [int(address, 16) for address, _ in lines]
        self.text = dict(zip(addresses, (text for _, text in lines)))
        self.next_address = dict(zip(addresses, addresses[1:]))
        self.labels = {int(address, 16): name for address, name
                       in re.findall(r"^([0-9a-f]+) <([^.].*)>:", output, re.M)}

    def get_direct_target(self, address: int) -> int | None:
        text = self.text.get(address, "")
        if relative := re.search(r"\t\.([-+]\d+)$", text):
            return address + 2 + int(relative[1])
        absolute = re.search(r"\s(0x[0-9a-f]+) <", text) or re.match(r"(?:jmp|call)\t(\w+)", text)
        return int(absolute[1], 0) if absolute else None

    def follow_jumps(self, address: int) -> set[int]:
        """`address`, and what it leads to if it is a vector slot or a linker's trampoline."""
        addresses = {address}
        while re.match(r"(j|r?jmp)\t", self.text.get(address, "")):
            address = self.get_direct_target(address)
            if address in addresses:
                break
            addresses.add(address)
        return addresses

    def is_skip(self, source: int, target: int) -> bool:
        return 0 < target - source <= MAX_SKIP_BYTES and target not in self.labels

    def find_label(self, address: int) -> int | None:
        return max((label for label in self.labels if label <= address), default=None)

    def describe(self, address: int) -> str:
        start = self.find_label(address)
        return f"{address:#x}" + (f" ({self.labels[start]}+{address - start:#x})"
                                  if address in self.text and start is not None else "")


@dataclass
class Audit:
    misses: list[str]
    transfer_count: int  # pairs of a site and a target that were found in a complete set
    handler_count: int


def read_edges(path: Path) -> list[tuple[int, int]]:
    addresses = array.array("I", path.read_bytes())
    return list(zip(addresses[::2], addresses[1::2]))


def audit_transfers(elf: Path, result: dict, edges: list[tuple[int, int]]) -> Audit:
    syntax = SYNTAXES[result["instruction_set"]]
    listing = Listing(elf, syntax)
    edges = [edge for edge in edges if edge[0] in listing.text]
    targets, incomplete_sites = defaultdict(set), set()
    for site in result["indirect_transfers"]:
        targets[site["address"]].update(site["targets"])
        if not site["complete"]:
            incomplete_sites.add(site["address"])
    entries = {entry["address"] for entry in result["entries"]}
    functions = {function["address"] for function in result["functions"]}
    is_exhaustive = {reason["kind"] for reason in result["unknown"]} <= KINDS_THAT_HIDE_NO_CODE
    call_pattern, indirect_pattern = re.compile(syntax.call), re.compile(syntax.indirect)
    return_addresses = {listing.next_address.get(source) for source, _ in edges
                        if call_pattern.match(listing.text[source])}
    misses, found, handlers, interrupted, unexplained = [], set(), set(), set(), []

    for source, target in edges:
        text = listing.text[source]
        indirect = indirect_pattern.match(text)
        is_sequential = not indirect and (target == listing.next_address.get(source)
                                          or target == listing.get_direct_target(source))
        may_skip = not indirect or indirect.groupdict().get("condition")
        if is_sequential or (may_skip and listing.is_skip(source, target)):
            continue
        is_return = (indirect and target in return_addresses and not call_pattern.match(text)
                     and (re.match(syntax.returns, text) or target not in listing.labels))
        destinations = listing.follow_jumps(target)
        if destinations & targets.get(source, set()):
            found |= set() if source in incomplete_sites else {(source, target)}
        elif is_return:
            continue
        elif destinations & entries or not indirect:
            handlers.add(target)
            interrupted.add(source)
        elif source not in incomplete_sites:
            unexplained.append((source, target))

    def has_hidden_user(site: int) -> bool:
        """Whether `site` is in a shared helper that was entered from code which an unresolved call
        hid. The site's targets cover only the functions that the analysis reached."""
        helper = listing.find_label(site)
        return helper not in functions and any(
            listing.find_label(target) == helper
            and listing.find_label(source) not in {helper, *functions} for source, target in edges)

    # A handler returns to a successor of the instruction that was interrupted.
    resumptions = {successor for source in interrupted for successor in
                   (source, listing.get_direct_target(source), *targets.get(source, ()),
                    *range(source, source + MAX_SKIP_BYTES))}
    for source, target in unexplained:
        may_resume = listing.follow_jumps(target) & resumptions or interrupted & incomplete_sites
        if re.match(syntax.returns, listing.text[source]) and may_resume:
            continue
        if is_exhaustive or (source in targets and not has_hidden_user(source)):
            misses.append(f"`{listing.text[source].expandtabs(1)}` at {listing.describe(source)}"
                          f" went to {listing.describe(target)}")
    if syntax is THUMB:  # a null vector runs no code: it raises a fault, whose handler is checked
        handlers.discard(0)
    misses += [f"the handler at {listing.describe(handler)} was entered" for handler in handlers
               if is_exhaustive and not listing.follow_jumps(handler) & entries]
    return Audit(misses, len(found), len(handlers))
