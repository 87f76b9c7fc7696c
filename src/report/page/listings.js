// What each table of the page holds.
'use strict';
/* global report, sumBytes */
/* exported TABLES, buildAreaTable, buildSlotTable */

/** @type {Record<string, string>} */
const LOOP_EFFECTS = {
    endless: 'never ends, so no other task runs again',
    polls: 'waits for volatile or atomic memory, and no other task runs meanwhile',
    computes: 'holds up other tasks until it is done'
};

/** @param {Wait} wait */
function formatWait({call, place}) {
    return place ? `${call} at ${place}` : call;
}

/** @param {Slot[]} slots */
function sortBySize(slots) {
    return slots.toSorted((a, b) => b.bytes - a.bytes);
}

/** @param {Entry} entry @param {Area} area @returns {Table} */
function buildAreaTable(entry, area) {
    const isTask = entry.kind === 'task';
    return {
        title: 'Variables on the heaviest chain',
        total: area === entry ? entry.bytes : area.planned,
        rest: area !== entry ? '(padding)'
              : isTask       ? '(its state, and padding)'
                             : '(values in transit, and padding)',
        heads: [
            'Bytes', 'Variable', 'In function', 'Offset', 'Declared at',
            'Kept across, on this chain'
        ],
        rows: sortBySize(area.deepest)
                  .map(slot => [slot.bytes, slot.name, slot.function ?? '', slot.offset, slot.place,
                                slot.kept_by && formatWait(slot.kept_by)]),
    };
}

/** @param {Slot} slot */
function listWaits({kept_by, waits = kept_by ? [kept_by] : [], wait_count = 0}) {
    const unlisted = wait_count > waits.length ? [`and ${wait_count - waits.length} more`] : [];
    return [...new Set(waits.map(formatWait)), ...unlisted];
}

/** @param {PlannedFunction} planned @returns {Table} */
function buildSlotTable({name, slots}) {
    return {
        title: `Variables of ${name}`,
        total: sumBytes(slots),
        help: 'Those that are never live together share bytes. A variable can be kept across ' +
                  'several waits, of which a chain above passes through one.',
        heads: ['Bytes', 'Variable', 'Area', 'Offset', 'Declared at', 'Kept across'],
        rows: sortBySize(slots).map(
            slot => [slot.bytes, slot.name, slot.area, slot.offset, slot.place, listWaits(slot)]),
    };
}

/** @param {[key: string, name: string][]} pairs @returns {TableCell[][]} */
function groupNames(pairs) {
    /** @type {Map<string, Set<string>>} */ const groups = new Map();
    for (const [key, name] of pairs)
        groups.set(key, (groups.get(key) ?? new Set()).add(name));
    return [...groups].map(([key, names]) => [key, [...names]]);
}

/** @type {Record<string, Table>} By the id of its section. */
const TABLES = {
    changes: {
        title: `Changes since ${report.difference?.against}`,
        heads: ['Before', 'After', 'Change', 'What', 'Name', 'In'],
        rows: report.difference?.changes.length === 0
                  ? [[null, null, null, 'no size has changed', null, null]]
                  : (report.difference?.changes ??
                     []).map(({before, after, kind, name, in : owner}) => {
                        // A missing total is unknown. Anything else that is missing takes no bytes.
                        const change = (after ?? 0) - (before ?? 0),
                              isKnown = kind !== 'total' || (before !== null && after !== null);
                        return [
                            before, after,
                            isKnown ? `${change > 0 ? '+' : ''}${change}` : 'unknown', kind, name,
                            owner
                        ];
                    }),
    },
    stack: {
        title: report.ram_bytes === null ? 'Native stack, as far as it is known' : 'Native stack',
        total: sumBytes(report.stack_parts),
        help: 'The frames of the deepest chain of calls, and then those of ' +
                  'the interrupts that can nest on top of it.',
        heads: ['Bytes', 'Function', 'Entered through'],
        rows: report.stack_parts.map(part => [part.bytes, part.function, part.entry]),
    },
    unknown: {
        title: 'Why the native stack has no bound',
        heads: ['Location', 'Reason'],
        rows: (report.stack?.unknown ?? []).map(({place, message}) => [place, message]),
    },
    globals: {
        title: 'Globals',
        total: ['data', 'bss', 'frames', 'tasks'].reduce((sum, use) => sum + (report.ram[use] ?? 0),
                                                         0),
        rest: '(unnamed data, and padding)',
        heads: ['Bytes', 'Name', 'Use'],
        rows: report.globals.map(({bytes, name, use}) => [bytes, name, use]),
    },
    roots: {
        title: 'Stack of each entry point, on its own',
        heads: ['Bytes', 'Kind', 'Deepest chain'],
        rows: (report.stack?.entries ?? [])
                  .map(
                      ({stack_bytes,
                        kind,
                        chain}) => [stack_bytes ?? 'unknown', kind,
                                    chain.map(link => link.function).join('\u00a0› ')]),
    },
    loops: {
        title: 'Loops in tasks that can never suspend',
        heads: ['Function', 'Location', 'Effect'],
        rows: report.loops.map(loop => [loop.function, loop.place, LOOP_EFFECTS[loop.kind]]),
    },
    cycles: {
        title: 'Cycles',
        heads: ['Bytes per activation', 'Bound', 'Functions'],
        rows: report.cycles.map(
            cycle => [cycle.activation_bytes, cycle.depth ?? 'none', cycle.functions]),
    },
    pointers: {
        title: 'Calls through pointers',
        heads: ['Function', 'Location', 'Targets'],
        rows: report.pointer_calls.map(
            call => [call.function, call.place,
                     [...call.targets, ...call.may_be_native ? ['native code'] : []]]),
    },
    planned: {
        title: 'Functions with planned frames',
        heads: ['Reason', 'Functions'],
        rows: groupNames(report.planned.map(({reason, name}) => [reason, name])),
    },
    native: {
        title: 'Functions left native',
        heads: ['Reason', 'Functions'],
        rows: groupNames(report.native.map(({reason, name}) => [reason, name])),
    },
    clones: {
        title: 'Cloned functions',
        heads: ['Function', 'Location', 'Copies', 'LLVM instructions added'],
        rows: report.clones.map(
            clone => [clone.name, clone.place, clone.copies, clone.added_instructions]),
    },
    inlined: {
        title: 'Inlined functions',
        help: 'Their variables and their stack count in the function that contains them.',
        heads: ['Function', 'Inlined into'],
        rows: groupNames(report.inlined.map(({name, into}) => [name, into])),
    },
    linked: {
        title: 'Functions of the linked program',
        help: 'With those of libraries. The bytes are of native stack, and blank ' +
                  'where unknown or where the function never runs.',
        heads: ['Function', 'Own frame', 'With its callees'],
        rows: report.linked_functions
                  .toSorted((a, b) => (b.stack_bytes ?? -1) - (a.stack_bytes ?? -1))
                  .map(each => [each.name, each.frame_bytes, each.stack_bytes]),
    },
};
