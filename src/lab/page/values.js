// Draws variables as rows, as their source types say, and folds long lists into groups that open.
'use strict';
/* global program, createElement, formatNumber, formatReal, IS_ALGOL, CELL_BYTES */
/* exported ValueView, pointerToByte */

/**
 * An arrow leads to a byte, or for a return address to an activation of `instance`.
 * @typedef {{from: HTMLElement, kind: string, byte: number, instance?: FunctionInstance,
 *            activation?: Activation}} Arrow
 *
 * A list shows its first `head` items, its last `tail` items and those in `required`. The others
 * form a group, which opens into items or, if there are many, into smaller groups.
 * @typedef {{key: string, count: number, head: number, tail: number, required: number[],
 *            parent: HTMLElement, describe: (first: number, last: number) => string,
 *            draw: (index: number) => void}} FoldedList
 */

const MAX_UNFOLDED_ROWS = 32;
const FOLDED_ROWS = 12;
const MAX_GROUP_ITEMS = 100;
const MAX_TEXT_BYTES = 200;

/** @param {number} pointer a cell's address, with the index of a byte in its top two bits */
function pointerToByte(pointer) {
    return (pointer & 0x3fffffff) * CELL_BYTES + (pointer >>> 30);
}

/** @param {number} byte */
function formatAddress(byte) {
    return Math.floor(byte / CELL_BYTES) + (byte % CELL_BYTES ? `+${byte % CELL_BYTES}b` : '');
}

class ValueView {
    /**
     * @param {Run} run
     * @param {Set<string>} openGroups the keys of those that the user has opened
     * @param {Map<number, number>} writes the cells to mark as written, with their old values
     * @param {number[]} requiredBytes addresses that folding must not hide
     */
    constructor(run, openGroups, writes, requiredBytes) {
        this.run = run;
        this.openGroups = openGroups;
        this.writes = writes;
        this.requiredBytes = requiredBytes;
        this.registers = Object.entries(run.registers);
        this.box = createElement('div', ''); // receives the rows
        /** @type {{row: HTMLElement, byte: number, bytes: number}[]} */ this.rows = [];
        /** @type {Arrow[]} */ this.arrows = [];
        /** @type {{byte: number, type: number}[]} */ this.pointees = [];
    }

    /** @param {FoldedList} list */
    drawList(list) {
        const {count, head, tail} = list;
        const [from, to] = head + tail + 1 < count ? [head, count - tail] : [count, count];
        for (let i = 0; i < from; i++)
            list.draw(i);
        if (from < to)
            this.drawGroup(list, from, to, list.key);
        for (let i = to; i < count; i++)
            list.draw(i);
    }

    /** @param {FoldedList} list @param {number} from @param {number} to @param {string} key */
    drawGroup(list, from, to, key) {
        const isOpen = this.openGroups.has(key);
        const button = createElement('button', 'group', list.describe(from, to - 1));
        button.dataset.key = key;
        button.setAttribute('aria-expanded', String(isOpen));
        list.parent.append(button);
        if (!isOpen) {
            const required = new Set(list.required.filter((i) => i >= from && i < to));
            [...required].sort((a, b) => a - b).forEach((i) => list.draw(i));
        } else if (to - from <= MAX_GROUP_ITEMS) {
            for (let i = from; i < to; i++)
                list.draw(i);
        } else {
            const size = Math.max(MAX_GROUP_ITEMS, 10 ** Math.floor(Math.log10((to - from) / 2)));
            for (let first = from - from % size; first < to; first += size)
                this.drawGroup(list, Math.max(first, from), Math.min(first + size, to),
                               `${key}/${first}`);
        }
    }

    /** @param {number} byte */
    findRow(byte) {
        return this.rows.find((row) => byte >= row.byte && byte < row.byte + row.bytes)?.row;
    }

    /** @param {number} byte @param {number} count */
    readBytes(byte, count) {
        const view = new DataView(new ArrayBuffer(Math.max(count, 8)));
        for (let i = 0; i < count; i++) {
            const cell = this.run.cells.low[Math.floor((byte + i) / CELL_BYTES)];
            view.setUint8(i, cell >> ((byte + i) % CELL_BYTES * 8));
        }
        return view;
    }

    /** @param {number} byte of a pointer @returns {number} the byte that it points to */
    readPointer(byte) {
        return pointerToByte(this.readBytes(byte, CELL_BYTES).getInt32(0, true));
    }

    /**
     * A store of a char rewrites its whole cell, so the changed bits tell which char it was.
     * @param {number} cell @param {number} byte @param {number} bytes
     */
    isWritten(cell, byte, bytes) {
        const previous = this.writes.get(cell);
        if (previous === undefined)
            return false;
        const changed = previous ^ this.run.cells.low[cell];
        return bytes >= CELL_BYTES || !changed ||
               (changed >>> (byte % CELL_BYTES * 8)) % 2 ** (bytes * 8) > 0;
    }

    /** @param {string} name @param {number} byte @param {number} bytes @param {string} value */
    addRow(name, byte, bytes, value) {
        const first = Math.floor(byte / CELL_BYTES),
              last = Math.floor((byte + bytes - 1) / CELL_BYTES);
        const register = this.registers.find(([, address]) => address === first);
        const label = createElement('span', 'name', name);
        label.title = name;
        const row = createElement(
            'div', 'cell', createElement('span', 'address', register?.[0] ?? formatAddress(byte)),
            label);
        for (const [base, address] of this.registers.slice(0, 3)) {
            if (byte % CELL_BYTES === 0 && this.run.getCell(address) === first)
                label.before(createElement('span', 'tag', `${base}\u2192`));
        }
        const isUnknown = this.run.isUnknown(first) || this.run.isUnknown(last);
        row.append(createElement('span', 'value', isUnknown ? 'not recorded' : value));
        row.classList.toggle('written', this.isWritten(first, byte, bytes) ||
                                            this.isWritten(last, byte, bytes));
        this.box.append(row);
        this.rows.push({row, byte, bytes});
        return row;
    }

    /** @param {Type} type @param {number} byte @param {Member} [member] if it may be a bit-field */
    formatScalar(type, byte, member) {
        const view = this.readBytes(byte, member?.bitCount ? 8 : type.bytes);
        if (type.kind === 'real')
            return formatReal(view, type.bytes === 8);
        const bitCount = member?.bitCount || type.bytes * 8;
        const bits = view.getBigUint64(0, true) >> BigInt(member ? member.bitOffset % 8 : 0);
        const number = type.kind === 'unsigned' ? BigInt.asUintN(bitCount, bits)
                                                : BigInt.asIntN(bitCount, bits);
        const isPrintable = type.kind === 'character' && number >= 32 && number < 127;
        return isPrintable ? `${number} '${String.fromCharCode(Number(number))}'` : String(number);
    }

    /** @param {number} byte of code or a descriptor */
    findFunctionName(byte) {
        const address = byte / CELL_BYTES;
        const descriptor =
            this.run.globals.find(({kind, at}) => kind === 'descriptor' && at === address);
        const instruction = this.run.instructions.get(address);
        return descriptor?.name ?? (instruction && this.run.instances[instruction.instance]?.name);
    }

    /**
     * Draws an Algol parameter that is a thunk or a procedure as its code, with an arrow to its
     * scope.
     * @param {string} name @param {number} byte @param {Type} type @param {number} target
     * @returns {boolean} whether it is one
     */
    drawClosure(name, byte, type, target) {
        const [thunk, adapter, scope] = ['thunk', 'procedure', 'scope'].map((field) => {
            const member = type.members.find((each) => each.name === field);
            return member ? this.readPointer(target + member.bitOffset / 8) : 0;
        });
        const code = (thunk || adapter) && type.members[0].name === 'kind' &&
                     this.findFunctionName(thunk || adapter);
        if (code)
            this.arrows.push(
                {from: this.addRow(name, byte, CELL_BYTES, code), kind: 'scope', byte: scope});
        return Boolean(code);
    }

    /** @param {string} name @param {Type} type @param {number} byte */
    drawPointer(name, type, byte) {
        const target = this.readPointer(byte);
        if (IS_ALGOL && target && type.element >= 0 &&
            this.drawClosure(name, byte, program.types[type.element], target))
            return;
        const code = type.kind === 'function' && target && this.findFunctionName(target);
        const row =
            this.addRow(name, byte, CELL_BYTES,
                        target ? formatAddress(target) + (code ? ` (${code})` : '') : 'NULL');
        if (!target)
            return;
        const isAccess = IS_ALGOL && /(^|\.)(access_link|scope)$/.test(name);
        this.arrows.push({from: row, kind: isAccess ? 'access' : 'pointer', byte: target});
        this.pointees.push({byte: target, type: type.element});
    }

    /** @param {number} byte @param {number} count @returns {?string} null if it is not text */
    formatText(byte, count) {
        const length = Math.min(count, MAX_TEXT_BYTES);
        const bytes = new Uint8Array(this.readBytes(byte, length).buffer, 0, length);
        const end = bytes.indexOf(0);
        const text = new TextDecoder().decode(end < 0 ? bytes : bytes.subarray(0, end));
        return /^[\P{Cc}\s]+$/u.test(text) && !text.slice(0, -1).includes('\ufffd')
                   ? JSON.stringify(text) + (end < 0 && count > length ? '\u2026' : '')
                   : null;
    }

    /**
     * @param {number} byte
     * @param {number} stride in bytes
     * @param {number} count
     * @param {number} rowsPerItem
     * @param {(index: number) => string} getName
     * @param {(index: number) => void} draw
     */
    drawElements(byte, stride, count, rowsPerItem, getName, draw) {
        const shown =
            count * rowsPerItem <= MAX_UNFOLDED_ROWS ? count : Math.ceil(FOLDED_ROWS / rowsPerItem);
        const tail = Math.floor(shown / 3);
        this.drawList({
            key: `${byte} ${getName(0)}`,
            count,
            head: shown - tail,
            tail,
            parent: this.box,
            draw,
            required: this.requiredBytes.map((required) => Math.floor((required - byte) / stride)),
            describe: (first, last) => `${getName(first)} to ${getName(last)}`,
        });
    }

    /**
     * @param {string} name @param {number} element its type @param {number} count @param {number}
     *     byte
     */
    drawArray(name, element, count, byte) {
        const {kind, bytes} = program.types[element];
        const text = kind === 'character' && this.formatText(byte, count);
        if (text) {
            this.box.append(createElement(
                'div', 'cell text', createElement('span', 'address', 'text'),
                createElement('span', 'name', name), createElement('span', 'value', text)));
        }
        const rowsPerItem =
            kind === 'array' || kind === 'record' ? Math.ceil(bytes / CELL_BYTES) : 1;
        this.drawElements(byte, bytes, count, rowsPerItem, (i) => `${name}[${i}]`,
                          (i) => this.drawValue(`${name}[${i}]`, element, byte + i * bytes));
    }

    /**
     * @param {string} name
     * @param {number} index of its type
     * @param {number} byte
     * @param {Member} [member]
     */
    drawValue(name, index, byte, member) {
        const type = program.types[index];
        if (type.kind === 'array') {
            const count = type.bytes / (program.types[type.element].bytes || Infinity);
            this.drawArray(name, type.element, count, byte);
        } else if (type.kind === 'record') {
            const prefix = name && !(IS_ALGOL && name === 'record') ? `${name}.` : '';
            for (const each of type.members)
                this.drawValue(prefix + each.name, each.type, byte + (each.bitOffset >> 3), each);
        } else if (type.kind === 'pointer' || type.kind === 'function') {
            this.drawPointer(name, type, byte);
        } else {
            this.addRow(name, byte, type.bytes, this.formatScalar(type, byte, member));
        }
    }

    /** @param {string} name @param {number} address */
    drawCell(name, address) {
        return this.addRow(name, address * CELL_BYTES, CELL_BYTES,
                           String(this.run.getCell(address)));
    }

    /**
     * Draws cells that have no source type.
     * @param {(offset: number) => string} getName
     * @param {number} address
     * @param {number} count
     * @param {string} className
     */
    drawCells(getName, address, count, className) {
        this.drawElements(address * CELL_BYTES, CELL_BYTES, count, 1,
                          (i) => getName(i) || `cell ${formatNumber(address + i)}`,
                          (i) => this.drawCell(getName(i), address + i).classList.add(className));
    }
}
