// Replays a recorded run. It applies and undoes writes; what an instruction does is not known here.
'use strict';
/* global program, readJson, inflate, formatNumber, Recording, Values */
/* global CELL_UNKNOWN, ACC_DOUBLE, ACC_FLOAT */
/* exported Run, formatReal */

/**
 * @typedef {{address: number, labels: string[], text: string, comment: string, line: number,
 *            role: number, instance: number}} Instruction
 */

// A library function can write any number of cells in one instruction.
const MAX_MARKED_WRITES = 1024;

/**
 * The first index at which a sorted list is at least `value`.
 * @param {ArrayLike<number>} list
 * @param {number} value
 */
function findLowerBound(list, value) {
    let [low, high] = [0, list.length];
    while (low < high) {
        const middle = (low + high) >> 1;
        if (list[middle] < value)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/** @param {DataView} view @param {boolean} isDouble */
function formatReal(view, isDouble) {
    const real =
        isDouble ? view.getFloat64(0, true) : Number(view.getFloat32(0, true).toPrecision(7));
    return Object.is(real, -0) ? '-0.0' : String(real).replace(/^-?\d+$/, '$&.0');
}

class Run {
    /** @param {number} index among the program's simulations */
    static async load(index) {
        const simulation = program.simulations[index];
        /** @type {RecordingData} */ const data = readJson(`recording-${index}`);
        const [text, stream, output] = await Promise.all([
            simulation.description ?? '', data.stream, program.outputs[simulation.output].bytes
        ].map(inflate));
        const description = JSON.parse(new TextDecoder().decode(text));
        return new Run(simulation, description, new Recording(data, stream, description), output);
    }

    /**
     * @param {Simulation} simulation
     * @param {RunDescription} description
     * @param {Recording} recording
     * @param {Uint8Array} output
     */
    constructor(simulation, description, recording, output) {
        this.simulation = simulation;
        this.recording = recording;
        this.output = output;
        this.instances = description.instances;
        this.globals = description.globals;
        this.registers = description.registers;
        this.diagnostics = description.diagnostics;
        this.memorySize = description.memory;
        this.codeCells = description.codeCells;
        /** @type {Instruction[]} */
        this.code =
            description.code.map(([address, labels, text, comment, line, role, instance]) =>
                                     ({address, labels, text, comment, line, role, instance}));
        this.instructions = new Map(this.code.map((each) => [each.address, each]));
        this.lines = new Int32Array(this.codeCells);
        for (const {address, line} of this.code)
            this.lines[address] = line;
        this.cells = new Values(description.addressCount);
        this.appliedWrites = 0;
        this.position = 0;
        this.lastPosition = recording.pcAt.length - 1;
        this.seek(0);
    }

    /** How many instructions have run. */
    get step() {
        return this.recording.stepAt[this.position];
    }

    get innermost() {
        return this.recording.innermostAt[this.position];
    }

    get hasExited() {
        return this.position === this.lastPosition && !this.simulation.reason;
    }

    /** The address of the instruction that runs next, or -1. */
    get nextAddress() {
        return this.hasExited ? -1 : this.recording.pcAt[this.position];
    }

    /** @param {number} position */
    seek(position) {
        const {writesAt, writeAddresses, writeValues} = this.recording;
        this.position = Math.max(0, Math.min(position, this.lastPosition));
        const end = writesAt[this.position];
        // An exchange both applies a write and undoes it.
        for (let write = this.appliedWrites; write < end; write++)
            writeValues.exchange(write, this.cells, writeAddresses[write]);
        for (let write = this.appliedWrites - 1; write >= end; write--)
            writeValues.exchange(write, this.cells, writeAddresses[write]);
        this.appliedWrites = end;
    }

    /** @param {number} step @returns {number} the nearest position */
    findStep(step) {
        const {stepAt} = this.recording;
        const after = Math.min(findLowerBound(stepAt, step), this.lastPosition);
        return step - stepAt[after - 1] < stepAt[after] - step ? after - 1 : after;
    }

    /** @param {number} position @returns {boolean} whether unrecorded steps follow it */
    endsWindow(position) {
        return this.recording.stepAt[position + 1] - this.recording.stepAt[position] > 1;
    }

    /** @param {number} address */
    getCell(address) {
        return this.cells.get(address);
    }

    /** @param {number} address */
    isWritten(address) {
        return this.cells.states[address] > 0;
    }

    /** @param {number} address */
    isUnknown(address) {
        return this.cells.states[address] === CELL_UNKNOWN;
    }

    formatAcc() {
        const {accAt} = this.recording, type = accAt.states[this.position];
        if (type !== ACC_DOUBLE && type !== ACC_FLOAT)
            return String(accAt.get(this.position));
        const view = new DataView(new ArrayBuffer(8));
        view.setBigInt64(0, BigInt(accAt.get(this.position)), true);
        return formatReal(view, type === ACC_DOUBLE);
    }

    /** The cells of the last instruction to write any, with the low halves of their old values. */
    getLastWrites() {
        const {writesAt, writeAddresses, writeValues} = this.recording;
        const before = findLowerBound(writesAt, this.appliedWrites) - 1;
        /** @type {Map<number, number>} */ const writes = new Map();
        if (before < 0 || this.endsWindow(before))
            return writes;
        const end = Math.min(this.appliedWrites, writesAt[before] + MAX_MARKED_WRITES);
        for (let write = writesAt[before]; write < end; write++) {
            if (!writes.has(writeAddresses[write]))
                writes.set(writeAddresses[write], writeValues.low[write]);
        }
        return writes;
    }

    /**
     * Describes the cell that a diagnostic names, at that diagnostic's position. The write that
     * destroys its value may be a few instructions before or after the one that is diagnosed.
     * @param {Diagnostic} diagnostic
     */
    describeMarkedCell({cell, overwrites, fatal}) {
        const {writesAt, writeAddresses, writeValues, stepAt} = this.recording;
        const now = this.appliedWrites, value = this.getCell(cell);
        const next = writeAddresses.indexOf(cell, now);
        const previous = now ? writeAddresses.lastIndexOf(cell, now - 1) : -1;
        const isAhead = next >= 0 && (previous < writesAt[0] || next - now < now - previous);
        const write = isAhead ? next : previous, position = findLowerBound(writesAt, write + 1);
        if (!overwrites || fatal || !position || position > this.lastPosition ||
            this.endsWindow(position - 1))
            return `cell ${cell} holds ${this.isUnknown(cell) ? 'an unrecorded value' : value}`;
        const [before, after] =
            isAhead ? [value, writeValues.get(write)] : [writeValues.get(write), value];
        return `cell ${cell}: ${before} \u2192 ${after} at step ${formatNumber(stepAt[position])}`;
    }

    /** @param {number} address @returns {string | undefined} its text now, if it was rewritten */
    getPatchedText(address) {
        const history = this.recording.patches.get(address);
        return history?.texts[findLowerBound(history.positions, this.position + 1) - 1];
    }

    /** @param {number} maxBytes @returns {string} the end of what has been printed so far */
    getOutput(maxBytes) {
        const {omittedAt, omittedBytes} = program.outputs[this.simulation.output];
        const printed = this.recording.outputAt[this.position];
        const omitted = Math.max(0, Math.min(printed - omittedAt, omittedBytes));
        const end = printed - omitted, start = Math.max(0, end - maxBytes);
        /** @param {number} from @param {number} to */
        const decode = (from, to) => new TextDecoder().decode(this.output.subarray(from, to));
        if (!omitted || start > omittedAt)
            return decode(start, end);
        return `${decode(start, omittedAt)}\n[${formatNumber(omitted)} bytes are not recorded]\n${
            decode(omittedAt, end)}`;
    }

    /** @param {number} position */
    getLine(position) {
        return this.lines[this.recording.pcAt[position]] ?? 0;
    }

    /** @param {number} position */
    getDepth(position) {
        return this.recording.innermostAt[position]?.depth ?? 0;
    }

    /** @param {number} position @returns {boolean} whether a line starts or resumes here */
    startsLine(position) {
        const {innermostAt, pcAt} = this.recording;
        return position === 0 || this.getLine(position) !== this.getLine(position - 1) ||
               innermostAt[position] !== innermostAt[position - 1] ||
               pcAt[position] <= pcAt[position - 1];
    }

    /**
     * The nearest position in one direction that passes a test, or else the end of the run.
     * @param {number} direction
     * @param {(position: number) => boolean} test
     */
    findPosition(direction, test) {
        let position = this.position + direction;
        while (position > 0 && position < this.lastPosition && !test(position))
            position += direction;
        return Math.max(0, Math.min(position, this.lastPosition));
    }

    /** The position of the next line of the current call, or else of its caller. */
    findNextLine() {
        const depth = this.getDepth(this.position), line = this.getLine(this.position);
        if (!depth)
            return this.findPosition(1,
                                     (at) => this.getLine(at) !== line && this.getDepth(at) <= 1);
        // Returning from a call does not start a new line.
        return this.findPosition(
            1, (at) => this.getDepth(at) < depth ||
                       (this.getDepth(at) === depth && this.startsLine(at) &&
                        (this.getDepth(at - 1) <= depth || this.getLine(at) !== line)));
    }

    /**
     * Moves to where another run of the program is. Both do the same work between their calls.
     * @param {Run} leader
     * @returns {boolean} false if this run's recording omits that point
     */
    follow(leader) {
        const {workAt} = this.recording, leaderWorkAt = leader.recording.workAt;
        const work = leaderWorkAt[leader.position];
        const [from, to] = [findLowerBound(workAt, work), findLowerBound(workAt, work + 1) - 1];
        if (leader.position === leader.lastPosition || from > this.lastPosition) {
            this.seek(this.lastPosition);
            return true;
        }
        if (from > to) {
            this.seek(workAt[from] - work < work - workAt[to] ? from : to);
            return false;
        }
        // Within the instructions of a call or a return, stay on the same side of the jump.
        const depth = leader.getDepth(leader.position);
        let [position, since] = [from, findLowerBound(leaderWorkAt, work)];
        while (position < to && this.getDepth(position) !== depth)
            position++;
        while (leader.getDepth(since) !== depth)
            since++;
        for (; since < leader.position && position < to && this.getDepth(position + 1) === depth;
             since++)
            position++;
        this.seek(leaderWorkAt[leader.position + 1] > work ? to : position);
        return true;
    }
}
