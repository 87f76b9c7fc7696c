// The report, as docs/report.md describes its JSON, and what every view derives from it.
'use strict';
/* global readJson */
/* exported report, callers, isSameCycle, getColour, matchesSearch, sumBytes */

/**
 * @typedef {{call: string, place: ?string}} Wait
 * @typedef {{name: string, place: ?string, area: string, offset: number, bytes: number,
 *            kept_by: ?Wait, waits?: Wait[], wait_count?: number, function?: string}} Slot
 * @typedef {{function: ?number, bytes: number, live: number[]}} Call
 * @typedef {{name: string, place: ?string, suspends: boolean, cycle: ?number, work_bytes: number,
 *            task_bytes: number, slots: Slot[], fullest: number[], calls: Call[]}} PlannedFunction
 * @typedef {{area: string, planned: number, floor: number, chain: string[], deepest: Slot[]}} Area
 * @typedef {Area & {name: string, kind: string, function: number, bytes: number,
 *                   other_area: ?Area}} Entry
 * @typedef {{name: string, use: string, address: number, bytes: number}} MemoryPart
 * @typedef {{address: number, capacity: ?number, parts: MemoryPart[]}} MemoryRegion
 * @typedef {{kind: string, name: string, in: ?string, before: ?number, after: ?number}} Change
 * @typedef {{name: string, reason: string}} Decision
 * @typedef {{program: string, ram_bytes: ?number, ram: Record<string, ?number>, entries: Entry[],
 *            functions: PlannedFunction[], globals: MemoryPart[], regions: MemoryRegion[],
 *            stack: ?{entries: {kind: string, function: string, stack_bytes: ?number,
 *                               chain: {function: string}[]}[],
 *                     unknown: {place: string, message: string}[]},
 *            stack_parts: {entry: string, function: string, bytes: number}[],
 *            cycles: {functions: string[], depth: ?number, activation_bytes: number}[],
 *            pointer_calls: {function: string, place: ?string, targets: string[],
 *                            may_be_native: boolean}[],
 *            planned: Decision[], native: Decision[], inlined: {name: string, into: string}[],
 *            linked_functions: {name: string, frame_bytes: ?number, stack_bytes: ?number}[],
 *            clones: {name: string, place: string, copies: number, added_instructions: number}[],
 *            loops: {function: string, place: ?string, kind: string}[],
 *            difference?: {against: string, changes: Change[]}}} MemoryReport
 */

/** @type {MemoryReport} */
const report = readJson('report');

/** @type {number[][]} */
const callers = report.functions.map(() => []);
report.functions.forEach(({calls}, index) => calls.forEach(call => {
    if (call.function !== null)
        callers[call.function].push(index);
}));

/** @param {number} first @param {number} second indices of functions */
function isSameCycle(first, second) {
    const {cycle} = report.functions[first];
    return cycle !== null && cycle === report.functions[second].cycle;
}

/** @param {number} index of a function */
function getColour(index) {
    return `hsl(${(index * 137.5 + 205) % 360} 62% 80%)`;
}

/** @param {string} search in lower case @param {unknown[]} values */
function matchesSearch(search, ...values) {
    return values.some(value => typeof value === 'string' && value.toLowerCase().includes(search));
}

/** @param {{bytes: number}[]} items */
function sumBytes(items) {
    return items.reduce((sum, {bytes}) => sum + bytes, 0);
}
