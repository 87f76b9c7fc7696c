// Decodes the events that record/encoder.c writes. A position is a recorded state of the machine:
// consecutive positions are one instruction apart, except between the windows of a long run.
'use strict';
/* global ROLE_WORK */
/* exported Recording, Values, CELL_UNKNOWN, ACC_DOUBLE, ACC_FLOAT */

/**
 * @typedef {{interval: number, peaks: [depth: number, stack: number, heap: number][]}} TimelineData
 * @typedef {{stream: string, texts: string[], positions: number, writes: number,
 *            timeline: TimelineData}} RecordingData
 * @typedef {{instance: FunctionInstance, base: number, caller: ?Activation,
 *            depth: number}} Activation
 * `from` and `until` are positions. `type` is that of the last pointer to it that was drawn.
 * @typedef {{address: number, cells: number, allocator: number, from: number, until: number,
 *            type?: number}} Block
 */

const [TAG_STEP, TAG_WRITE, TAG_UNKNOWN, TAG_PATCH, TAG_OUTPUT, TAG_CALL] = [0, 1, 2, 3, 4, 5];
const [TAG_RETURN, TAG_ALLOCATE, TAG_FREE, TAG_WRITER, TAG_SKIP, TAG_LIMIT] = [6, 7, 8, 9, 10, 16];
const [CHANNEL_ACC, CHANNEL_ADDRESS, CHANNEL_VALUE, CHANNEL_BASE, CHANNEL_COUNT] = [0, 1, 2, 3, 4];
const [CELL_KNOWN, CELL_UNKNOWN] = [1, 2]; // 0 for a cell that was never written
const [ACC_DOUBLE, ACC_FLOAT] = [2, 3];

// 64-bit values, each with a state: CELL_ or ACC_.
class Values {
    /** @param {number} length */
    constructor(length) {
        this.low = new Int32Array(length);
        this.high = new Int32Array(length);
        this.states = new Uint8Array(length);
    }

    /** @param {number} index */
    get(index) {
        const [low, high] = [this.low[index] ?? 0, this.high[index] ?? 0];
        return high === low >> 31 ? low : (BigInt(high) << 32n) + BigInt(low >>> 0);
    }

    /** @param {number} index @param {number} low @param {number} high @param {number} state */
    set(index, low, high, state) {
        this.low[index] = low;
        this.high[index] = high;
        this.states[index] = state;
    }

    /** @param {number} index @param {Values} other @param {number} otherIndex */
    exchange(index, other, otherIndex) {
        const low = this.low[index], high = this.high[index], state = this.states[index];
        this.set(index, other.low[otherIndex], other.high[otherIndex], other.states[otherIndex]);
        other.set(otherIndex, low, high, state);
    }
}

/** @param {number} number */
function decodeZigzag(number) {
    return number % 2 ? -(number + 1) / 2 : number / 2;
}

class EventReader {
    /** @param {Uint8Array} bytes @param {number} codeCells */
    constructor(bytes, codeCells) {
        this.bytes = bytes;
        this.offset = 0;
        this.previous = new Int32Array((codeCells + 1) * CHANNEL_COUNT);
        this.writer = 0;
        this.high = 0; // of the last value that was read
    }

    readNumber() {
        let number = 0;
        for (let scale = 1;; scale *= 128) {
            const byte = this.bytes[this.offset++];
            number += (byte & 127) * scale;
            if (!(byte >= 128))
                return number;
        }
    }

    /** @param {number} channel @returns {number} the low half */
    readValue(channel) {
        const number = this.readNumber(), index = this.writer * CHANNEL_COUNT + channel;
        const low = (this.previous[index] + decodeZigzag(Math.floor(number / 2))) | 0;
        this.high = number % 2 ? decodeZigzag(this.readNumber()) : low >> 31;
        return this.previous[index] = low;
    }
}

// The arrays named ...At are indexed by position.
class Recording {
    /**
     * @param {RecordingData} data @param {Uint8Array} stream @param {RunDescription} description
     */
    constructor(data, stream, description) {
        this.stepAt = new Float64Array(data.positions);
        this.workAt = new Float64Array(data.positions);
        this.outputAt = new Float64Array(data.positions);
        this.pcAt = new Int32Array(data.positions);
        this.writesAt = new Int32Array(data.positions);
        this.accAt = new Values(data.positions);
        /** @type {(?Activation)[]} */ this.innermostAt = [];
        this.writeAddresses = new Int32Array(data.writes);
        // For a write that has been applied, the value it replaced; otherwise the value to write.
        this.writeValues = new Values(data.writes);
        /** @type {Block[]} */ this.blocks = [];
        /** @type {Map<number, {positions: number[], texts: string[]}>} */ this.patches = new Map();
        /** @type {number[]} The positions after which steps are skipped. */ this.windowEnds = [];
        this.timeline = data.timeline;
        this.decode(new EventReader(stream, description.codeCells), description, data.texts);
    }

    /** @param {EventReader} reader @param {RunDescription} description @param {string[]} texts */
    decode(reader, {code, codeCells, instances}, texts) {
        const isOverhead = new Uint8Array(codeCells + 1);
        for (const [address, , , , , role] of code)
            isOverhead[address] = Number(role !== ROLE_WORK);
        /** @type {Map<number, Block>} */ const liveBlocks = new Map();
        /** @type {?Activation} */ let innermost = null;
        let [position, pc, step, work, outputBytes, writeCount] = [0, 0, 0, 0, 0, 0];
        let [accLow, accHigh, accType, isSkipping] = [0, 0, 0, false];
        while (reader.offset < reader.bytes.length) {
            const head = reader.readNumber(), tag = head % TAG_LIMIT;
            const field = (head - tag) / TAG_LIMIT;
            switch (tag) {
            case TAG_STEP:
                if (field % 4) {
                    accLow = reader.readValue(CHANNEL_ACC);
                    accHigh = reader.high;
                    accType = field % 4;
                }
                this.stepAt[position] = step += isSkipping ? 0 : 1;
                this.workAt[position] = work += isSkipping || isOverhead[pc] ? 0 : 1;
                this.pcAt[position] = pc += 2 + decodeZigzag(Math.floor(field / 4));
                this.outputAt[position] = outputBytes;
                this.writesAt[position] = writeCount;
                this.innermostAt[position] = innermost;
                this.accAt.set(position++, accLow, accHigh, accType);
                reader.writer = Math.min(pc, codeCells);
                isSkipping = false;
                break;
            case TAG_SKIP:
                step += field;
                work += reader.readNumber();
                isSkipping = true;
                if (field > 1)
                    this.windowEnds.push(position - 1);
                break;
            case TAG_WRITE:
                this.writeAddresses[writeCount] = reader.readValue(CHANNEL_ADDRESS);
                this.writeValues.set(writeCount++, reader.readValue(CHANNEL_VALUE), reader.high,
                                     CELL_KNOWN);
                break;
            case TAG_UNKNOWN:
                this.writeAddresses[writeCount] = reader.readValue(CHANNEL_ADDRESS);
                this.writeValues.set(writeCount++, 0, 0, CELL_UNKNOWN);
                break;
            case TAG_PATCH:
                this.addPatch(field, position, texts[reader.readNumber()]);
                break;
            case TAG_OUTPUT:
                outputBytes += field;
                break;
            case TAG_CALL: {
                /** @type {number} */ const depth = innermost ? innermost.depth + 1 : 1;
                const base = reader.readValue(CHANNEL_BASE);
                innermost = {instance: instances[field], base, caller: innermost, depth};
                break;
            }
            case TAG_RETURN:
                for (let count = field; count > 0 && innermost; count--)
                    innermost = innermost.caller;
                break;
            case TAG_ALLOCATE: {
                const address = reader.readValue(CHANNEL_BASE), allocator = reader.writer;
                const block = {address, cells: field, allocator, from: position, until: Infinity};
                this.blocks.push(block);
                liveBlocks.set(address, block);
                break;
            }
            case TAG_FREE: {
                const block = liveBlocks.get(reader.readValue(CHANNEL_BASE));
                if (block)
                    block.until = position;
                break;
            }
            case TAG_WRITER:
                reader.writer = field;
            }
        }
    }

    /** @param {number} address @param {number} position @param {string} text */
    addPatch(address, position, text) {
        const history = this.patches.get(address) ?? {positions: [], texts: []};
        history.positions.push(position);
        history.texts.push(text);
        this.patches.set(address, history);
    }
}
