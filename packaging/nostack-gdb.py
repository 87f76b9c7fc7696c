"""Teaches gdb about programs whose calls are jumps. Load it with `source`, and see `help nostack`.

It only reads memory, so it also works on a board and on a core file. The tables are those of
runtime/core/tables.h, and the unwinding is that of runtime/core/cursor.c.
"""

import json
import re
from collections.abc import Iterator
from typing import Any, NamedTuple

import gdb

PLAIN, RECURSIVE, SEGMENT, STUB, ALONE = range(5)
STATES = {1: "is running", 2: "has returned", 3: "was cancelled", 4: "has failed"}
SEGMENT_WORDS, SEGMENT_POINTER, SEGMENT_RETURN_INDEX = 6, 3, 5
ACTIVATION_WORDS = 4
ISLAND, ENTRY, GENERATED = "ns.island.", "ns.entry.", "ns."
AREAS = ["work", "task", "pool"]


class PlannedFrame(NamedTuple):
    row: int  # of its function, in the tables
    bases: tuple[int, ...]  # of each area
    line: int  # of the call that it makes, in the innermost inlined function


class Call(NamedTuple):
    function: str
    file: str
    line: int
    frame: "PlannedFrame | gdb.Frame | None" = None

    def __str__(self) -> str:
        return self.function + f" at {self.file}" * bool(self.file) + f":{self.line}" * bool(
            self.line)


class Point(NamedTuple):
    kind: int
    function: int
    location: int = 0
    pool_bytes: int = 0
    pointers: int = 0


class PlannedFunction(NamedTuple):
    returns: int
    return_count: int
    return_area: int
    return_offset: int
    return_bytes: int
    pool_area: int
    pool_offset: int
    pool_bytes: int
    arrays: int


def read_integers(address: int, count: int, size: int) -> list[int]:
    data = bytes(gdb.selected_inferior().read_memory(address, count * size))
    return [int.from_bytes(data[i * size:(i + 1) * size], "little") for i in range(count)]


def get_address(symbol: str) -> int:
    return int(gdb.parse_and_eval(f"(unsigned long)&{symbol}"))


def get_frame_name(frame: gdb.Frame) -> str:
    return frame.name() or f"{frame.pc():#x}"


class Plan:
    def __init__(self) -> None:
        if not gdb.selected_inferior().pid:
            raise gdb.GdbError("The program is not being run.")
        self.word_bytes = gdb.lookup_type("void").pointer().sizeof
        try:
            header = get_address("ns_debugger")
        except gdb.error:
            raise gdb.GdbError("This program does not carry its plan. Compile it with -g; on a "
                               "board, or for a library, also link it with --backtrace.") from None
        (self.points, self.functions, self.locations, self.texts, self.state_bytes,
         self.state_count) = self.read_words(header, 6)
        self.memories = header + 6 * self.word_bytes

    def read_words(self, address: int, count: int) -> list[int]:
        return read_integers(address, count, self.word_bytes)

    def read_row(self, table: int, index: int, length: int) -> list[int]:
        size = min(self.word_bytes, 4)
        return read_integers(table + index * length * size, length, size)

    def read_point(self, index: int) -> Point:
        return Point(*self.read_row(self.points, index, len(Point._fields)))

    def read_function(self, point: Point) -> PlannedFunction:
        field_count = len(PlannedFunction._fields)
        return PlannedFunction(*self.read_row(self.functions, point.function, field_count))

    def read_text(self, offset: int) -> str:
        start = gdb.Value(self.texts + offset).cast(gdb.lookup_type("char").pointer())
        return str(start.string("utf-8", "replace"))

    def read_calls(self, point: Point, bases: list[int]) -> Iterator[Call]:
        location, frame = point.location, None
        while location:
            function, file, line, location = self.read_row(self.locations, location, 4)
            frame = frame or PlannedFrame(point.function, tuple(bases), line)
            yield Call(self.read_text(function), self.read_text(file), line, frame)

    def find_return_point(self, function: PlannedFunction, return_index: int) -> Point | None:
        if return_index >= function.return_count:
            return None
        return self.read_point(function.returns + return_index)

    def unwind(self, point: Point | None, work: int, task: int) -> Iterator[Call]:
        """The calls of one activation, from this point outwards."""
        bases, is_first = [work, task, 0], True
        while point and point.kind != STUB:
            function = self.read_function(point)
            if point.kind != ALONE and function.pool_bytes and (is_first or point.kind == PLAIN):
                bases[2], = self.read_words(bases[function.pool_area] + function.pool_offset, 1)
            is_first = False
            if point.kind == SEGMENT:
                segment = self.read_words(bases[2] - SEGMENT_WORDS * self.word_bytes, SEGMENT_WORDS)
                bases[2] = segment[SEGMENT_POINTER]
                point = self.find_return_point(function, segment[SEGMENT_RETURN_INDEX])
                continue
            bases[2] -= point.pool_bytes
            yield from self.read_calls(point, bases)
            if point.kind == ALONE:
                return
            address = bases[function.return_area] + function.return_offset
            return_index, = read_integers(address, 1, function.return_bytes)
            point = self.find_return_point(function, return_index)

    def list_thread_calls(self) -> Iterator[Call]:
        """gdb knows the native frames. Each island among them is one activation, which it shows
        as having called the running function from a line that gives that function's index."""
        activation, = self.read_words(get_address("ns_innermost"), 1)
        frame = gdb.newest_frame()
        # In an entry, an activation may be listed whose island has not started, or has ended.
        is_in_entry = get_frame_name(frame).startswith(ENTRY)
        if activation and is_in_entry and not self.read_words(activation, 3)[2]:
            activation, = self.read_words(activation, 1)
        while frame:
            name, position = get_frame_name(frame), frame.find_sal()
            if name.startswith(ISLAND) and activation:
                work = activation + ACTIVATION_WORDS * self.word_bytes
                activation, task = self.read_words(activation, 2)
                if position.line > 1:
                    yield from self.unwind(Point(PLAIN, position.line - 1), work, task)
                else:
                    yield Call("(between two functions: step once to see the callers)", "", 0)
            elif not name.startswith(GENERATED):
                file = position.symtab.filename if position.symtab else ""
                yield Call(name, file, position.line, frame)
            frame = frame.older()

    def read_state(self, task: int) -> int:
        return read_integers(task, 1, self.state_bytes)[0]

    def list_static_tasks(self) -> Iterator[tuple[int, str]]:
        row = self.memories
        while self.read_words(row, 1)[0]:
            start, size, stride, prefix, alignment = self.read_words(row, 5)
            name = gdb.execute(f"info symbol {start}", to_string=True).split()[0]
            name = re.sub(r"\[(.*)\]", r".\1", name)  # gdb takes `function.variable` for Ada
            for index, memory in enumerate(range(start, start + size, stride)):
                task = memory + prefix + -(memory + prefix) % alignment
                if self.read_state(task):
                    yield task, name + f"[{index}]" * (size > stride)
            row += 5 * self.word_bytes

    def print_task(self, task: int, title: str, with_locals: bool) -> None:
        state = self.read_state(task)
        point = self.read_point(state) if state < self.state_count else None
        if state in STATES or not point or not point.function:
            print(f"{title} {STATES.get(state, 'holds no task')}")
        else:
            print(f"{title} {'has not started' if point.kind == ALONE else 'waits in'}")
            print_calls(self.unwind(point, 0, task), with_locals, "  ")


def list_jobs() -> Iterator[tuple[int, str]]:
    """A host's scheduler lists its jobs, wherever their memory is."""
    loop = gdb.lookup_static_symbol("this_loop")
    if not loop or loop.type.name != "ns_loop":
        return
    job = loop.value(gdb.newest_frame())["oldest"]
    while job:
        name = job["joiners"]["name"]
        yield int(job["task"]), f"job '{name.string()}'" if name else "job"
        job = job["newer"]


def read_record() -> Any:
    """The plan in the names of the source, which is JSON in a section that is not loaded."""
    section = re.search(r"0x\w+->(0x\w+) at (0x\w+): \.debug_nostack\b",
                        gdb.execute("maintenance info sections", to_string=True))
    if not section:
        raise gdb.GdbError("The program's file has no .debug_nostack section.")
    with open(gdb.current_progspace().filename, "rb") as program:
        program.seek(int(section[2], 16))
        return json.loads(program.read(int(section[1], 16)).split(b"\0")[0])


def list_variables(block: gdb.Block | None) -> Iterator[gdb.Symbol]:
    """Those in scope, innermost first, as far as the function's parameters."""
    while block:
        yield from (symbol for symbol in block if symbol.is_variable or symbol.is_argument)
        block = None if block.function else block.superblock


def find_scope(call: Call) -> gdb.Block | None:
    """A call that is a jump may have no code of its own, so the nearest line above stands in."""
    rows = gdb.decode_line(f"'{call.file}':1")[1][0].symtab.linetable()
    for position in sorted(rows, key=lambda row: (row.line > call.line, abs(row.line - call.line))):
        block = gdb.block_for_pc(position.pc)
        while body := find_function_block(block):
            if body.function.name.split("(")[0].split("::")[-1] == call.function.split("::")[-1]:
                return block
            block = body.superblock
    return None


def read_planned_variable(record: Any, frame: PlannedFrame, symbol: gdb.Symbol) -> gdb.Value | None:
    """A slot holds its variable only if it is live across every call on the frame's line."""
    if not symbol.needs_frame:
        return symbol.value()
    sites = [set(live) for location, live in record["call_sites"][frame.row - 1]
             if str(location).endswith(f":{frame.line}")]
    slots = [slot for index, slot in enumerate(record["functions"][frame.row - 1]["slots"])
             if sites and all(index in live for live in sites) and slot["name"] == symbol.name and
             str(slot["place"]).endswith(f":{symbol.line}") and slot["bytes"] == symbol.type.sizeof]
    if len(slots) != 1:
        return None
    address = frame.bases[AREAS.index(slots[0]["area"])] + slots[0]["offset"]
    return gdb.Value(address).cast(symbol.type.pointer()).dereference()


def print_locals(call: Call, record: Any, indent: str) -> None:
    frame = call.frame
    if not frame or not call.file:
        return
    is_planned = isinstance(frame, PlannedFrame)
    for symbol in list_variables(find_scope(call) if is_planned else gdb.Frame.block(frame)):
        try:
            value = (read_planned_variable(record, frame, symbol) if is_planned
                     else symbol.value(frame))
            text = "<optimized out>" if value is None else str(value)
        except gdb.error as error:
            text = f"<{error}>"
        print(f"{indent}{symbol.name} = {text}")


def print_calls(calls: Iterator[Call], with_locals: bool, indent: str = "") -> None:
    record = read_record() if with_locals else None
    for index, call in enumerate(calls):
        print(f"{indent}#{index:<2} {call}")
        if with_locals:
            print_locals(call, record, indent + " " * 8)


class Interrupted(Exception):
    """The program has ended, or stopped for a reason of its own."""


def resume(command: str) -> None:
    """Resumes, and then steps through nostack's own code to a line of the source."""
    stops: list[gdb.StopEvent] = []
    record_stop = stops.append
    gdb.events.stop.connect(record_stop)
    try:
        while True:
            with gdb.with_parameter("suppress-cli-notifications", True):
                gdb.execute(command, to_string=True)
            if not gdb.selected_inferior().pid or any(
                    isinstance(stop, gdb.SignalEvent) or
                    any(hit.visible for hit in getattr(stop, "breakpoints", [])) for stop in stops):
                raise Interrupted
            frame = gdb.newest_frame()
            if not get_frame_name(frame).startswith(GENERATED) and frame.find_sal().line:
                return
            command = "step" if frame.find_sal().line else "stepi"
    finally:
        gdb.events.stop.disconnect(record_stop)


class Position(NamedTuple):
    depth: int
    innermost: Call

    @staticmethod
    def read() -> "Position":
        calls = list(Plan().list_thread_calls())
        return Position(len(calls), calls[0]._replace(frame=None))


def find_function_block(block: gdb.Block | None) -> gdb.Block | None:
    while block and not block.function:
        block = block.superblock
    return block


def list_line_addresses(frame: gdb.Frame) -> set[int]:
    """Other functions may lie between the parts of this one."""
    body = find_function_block(frame.block())
    if not body:
        return set()
    return {row.pc for row in frame.find_sal().symtab.linetable()
            if row.line and body.start <= row.pc < body.end and
            str(getattr(find_function_block(gdb.block_for_pc(row.pc)), "function", "")) ==
            str(body.function)}


def run_until_depth(addresses: set[int], depth: int) -> None:
    breakpoints = [gdb.Breakpoint(f"*{address}", internal=True) for address in addresses]
    try:
        for temporary in breakpoints:
            temporary.thread = gdb.selected_thread().global_num
        while Position.read().depth > depth:
            resume("continue")
    finally:
        for temporary in breakpoints:
            temporary.delete()


def step(over_calls: bool) -> None:
    start, addresses = Position.read(), list_line_addresses(gdb.newest_frame())
    while Position.read() == start:
        resume("step")
        if over_calls and Position.read().depth > start.depth:
            run_until_depth(addresses, start.depth)


class Nostack(gdb.Command):  # type: ignore[misc]  # gdb has no stubs, so its classes are Any
    """Commands for programs that nostack built with -g."""

    def __init__(self, name: str = "") -> None:
        super().__init__(f"nostack {name}".strip(), gdb.COMMAND_STACK, prefix=not name)


class Backtrace(Nostack):
    """Print the active calls of this thread, innermost first, with those that were jumps.
Usage: nostack backtrace [full]
With `full`, it also prints the parameters and locals of each."""

    def invoke(self, argument: str, from_terminal: bool) -> None:
        print_calls(Plan().list_thread_calls(), argument == "full")


class Locals(Nostack):
    """Print the parameters and locals of one active call.
Usage: nostack locals [INDEX]
INDEX is the call's number in `nostack backtrace`: 1 for the caller. The default is 0."""

    def invoke(self, argument: str, from_terminal: bool) -> None:
        calls = list(Plan().list_thread_calls())
        index = int(gdb.parse_and_eval(argument or "0"))
        if not 0 <= index < len(calls):
            raise gdb.GdbError(f"INDEX must be from 0 to {len(calls) - 1}.")
        print(f"#{index:<2} {calls[index]}")
        print_locals(calls[index], read_record(), "")


class Tasks(Nostack):
    """List tasks, with where each waits.
Usage: nostack tasks [full] [POINTER]
With `full`, it also prints the parameters and locals of each call.
With no ns_task pointer, it lists this thread's jobs and the tasks in static NS_TASK_MEMORY."""

    def invoke(self, argument: str, from_terminal: bool) -> None:
        plan = Plan()
        pointer, full_count = re.subn(r"^full\b\s*", "", argument)
        if pointer:
            tasks = {int(gdb.parse_and_eval(pointer)): "task"}
        else:
            tasks = dict([*plan.list_static_tasks(), *list_jobs()])
        for task, name in tasks.items():
            plan.print_task(task, f"{name} ({task:#x})", full_count > 0)
        if not tasks:
            print("There are no jobs, and no tasks in static memory.")


class Move(Nostack):
    def move(self) -> None:
        raise NotImplementedError

    def invoke(self, argument: str, from_terminal: bool) -> None:
        if not gdb.selected_inferior().pid:
            raise gdb.GdbError("The program is not being run.")
        try:
            self.move()
        except Interrupted:
            print("Stopped on the way." if gdb.selected_inferior().pid else "The program ended.")
        if gdb.selected_inferior().pid:
            gdb.execute("frame")


class Step(Move):
    """Go to the next line that runs, in whichever function."""

    def move(self) -> None:
        step(over_calls=False)


class Next(Move):
    """Go to the next line of this function, over any calls."""

    def move(self) -> None:
        step(over_calls=True)


class Finish(Move):
    """Run until this function has returned."""

    def move(self) -> None:
        depth = Position.read().depth
        while Position.read().depth >= depth:
            step(over_calls=True)


def skip_entries(breakpoint: gdb.Breakpoint) -> None:
    """A function's symbol is its entry from native code, and its body gets a breakpoint too."""
    locations = breakpoint.locations
    entries = [location for location in locations if location.address and re.match(
        re.escape(ENTRY), str(getattr(gdb.block_for_pc(location.address), "function", "")))]
    for location in entries if len(entries) < len(locations) else []:
        if location.enabled:
            location.enabled = False


Nostack()
for command in [Backtrace, Locals, Tasks, Step, Next, Finish]:
    command(command.__name__.lower())
gdb.events.breakpoint_created.connect(skip_entries)
gdb.events.breakpoint_modified.connect(skip_entries)
