// Draws memory as boxes: globals, frames, the rest of the stack, heap blocks and constants.
'use strict';
/* global program, createElement, formatNumber, getColour, drawArrows, pointerToByte, ValueView */
/* global IS_ALGOL, CELL_BYTES */
/* exported MemoryView */

const [OUTERMOST_FRAMES, INNERMOST_FRAMES] = [2, 6];
const SHOWN_IDLE_FRAMES = 12;
const SHOWN_VARIABLES = 48;
const SHOWN_BLOCKS = 24;
const SHOWN_STACK_CELLS = 24;
const SHOWN_POPPED_CELLS = 4;

/** @param {Region} region @param {?Activation} activation */
function getRegionAddress({at, relative}, activation) {
    return at + (relative && activation ? activation.base : 0);
}

/** @param {Region[]} regions @param {?Activation} activation @param {number} cell */
function findRegionIndex(regions, activation, cell) {
    for (let i = 0; i < regions.length; i++) {
        const offset = cell - getRegionAddress(regions[i], activation);
        if (offset >= 0 && offset < regions[i].cells)
            return i;
    }
    return -1;
}

/** @param {Activation} activation @param {number} cell */
function holdsCell(activation, cell) {
    return findRegionIndex(activation.instance.regions, activation, cell) >= 0;
}

/** @param {string} name */
function isRuntimeName(name) {
    return IS_ALGOL && name.startsWith('algol_');
}

/** @param {FunctionInstance} instance @returns {Region[]} */
function listShownRegions({regions}) {
    if (!IS_ALGOL)
        return regions.slice();
    const record = regions.find(({name}) => name === 'record');
    const copied = record ? program.types[record.type].members.map(({name}) => name) : [];
    return regions.filter(({name, kind}) => kind !== 'temporary' && !isRuntimeName(name) &&
                                            !copied.includes(name));
}

// One drawing of a run's memory, at its current position.
class MemoryView extends ValueView {
    /**
     * @param {Run} run
     * @param {Set<string>} openGroups
     * @param {Map<number, number>} writes
     * @param {number} focusCell to draw wherever it is, or -1
     * @param {number[]} targetBytes elements of arrays that folding must not hide
     */
    constructor(run, openGroups, writes, focusCell, targetBytes) {
        const focusBytes = focusCell < 0 ? [] : [0, 1, 2, 3].map((i) => focusCell * CELL_BYTES + i);
        super(run, openGroups, writes, [...focusBytes, ...targetBytes]);
        this.focusCell = focusCell;
        this.boxes = createElement('div', 'boxes');
        /** @type {{activation: Activation, heading: HTMLElement}[]} */ this.frames = [];
        /** @type {Set<FunctionInstance>} */ this.activeInstances = new Set();

        /** @param {Region} region */
        const isReached = ({at, cells}) =>
            (focusCell >= at && focusCell < at + cells) ||
            this.pointees.some(({byte}) =>
                                   byte >= at * CELL_BYTES && byte < (at + cells) * CELL_BYTES);
        this.drawGlobals('Globals', 'global', ({name}) => !isRuntimeName(name));
        this.drawFrames();
        this.drawUnframedStack();
        this.drawHeap();
        this.drawIdleFrames();
        this.drawGlobals('Constants', 'constant', isReached);
        this.drawGlobals('Descriptors', 'descriptor', isReached);
        if (focusCell >= 0 && !this.findFocusRow()) {
            this.openBox(focusCell < run.codeCells ? 'Code' : 'Other memory', '');
            this.drawCell('', focusCell);
        }
        if (!this.boxes.firstChild)
            this.boxes.append(
                createElement('div', 'more', 'Frames appear here as functions are called.'));
    }

    findFocusRow() {
        const start = this.focusCell * CELL_BYTES;
        const rows =
            this.rows.filter(({byte, bytes}) => byte < start + CELL_BYTES && byte + bytes > start)
                .map(({row}) => row);
        return rows.find((row) => row.classList.contains('written')) ?? rows[0];
    }

    /** The row that the innermost frame's access link points to. */
    findAccessTarget() {
        const link =
            this.arrows.find(({kind, from}) => kind === 'access' && from.closest('.innermost'));
        return link && this.findRow(link.byte);
    }

    /** @param {string} title @param {string} note */
    openBox(title, note) {
        const heading = createElement('h3', '', title, ' ', createElement('small', '', note));
        this.box = createElement('div', 'box', heading);
        this.boxes.append(this.box);
        return heading;
    }

    /** @param {Region} region @param {number} address @param {?Activation} activation */
    drawLink({name, kind}, address, activation) {
        const target = Number(this.run.getCell(address));
        // The instruction before a return address is the call.
        const call = kind === 'return' ? this.run.instructions.get(target - 2) : undefined;
        const instance = call && this.run.instances[call.instance];
        const from =
            this.addRow(name, address * CELL_BYTES, CELL_BYTES,
                        instance ? `${target} (${instance.name}:${call.line})` : String(target));
        from.classList.add('linkage');
        if (activation && instance)
            this.arrows.push({from, kind: 'return', byte: -1, instance, activation});
        if (activation && target && kind !== 'return')
            this.arrows.push(
                {from, kind: kind === 'forward' ? 'forward' : 'back', byte: target * CELL_BYTES});
    }

    /** @param {Region} region @param {?Activation} activation */
    drawRegion(region, activation) {
        const {name, kind, type, cells, pointeeName} = region;
        const address = getRegionAddress(region, activation), byte = address * CELL_BYTES;
        if (['return', 'savedFP', 'back', 'forward'].includes(kind)) {
            this.drawLink(region, address, activation);
        } else if (type >= 0) {
            this.drawValue(name, type, byte);
            if (pointeeName && activation)
                this.drawValue(pointeeName, program.types[type].element, this.readPointer(byte));
        } else if (kind === 'descriptor') {
            const fields =
                cells === 2 ? ['code', 'area'] : ['code', 'return cell', 'argument cells'];
            this.drawCells((i) => `${name}: ${fields[i]}`, address, cells, kind);
        } else {
            const suffix = kind === 'temporary' ? ' (temporary)' : '';
            this.drawCells((i) => (cells > 1 ? `${name}+${i}` : name) + suffix, address, cells,
                           ['register', 'result'].includes(kind) ? 'linkage' : kind);
        }
    }

    /** @param {string} title @param {string} kind @param {(region: Region) => boolean} isShown */
    drawGlobals(title, kind, isShown) {
        const regions =
            this.run.globals.filter((region) => region.kind === kind && isShown(region));
        if (!regions.length)
            return;
        this.openBox(title, '');
        this.drawList({
            key: kind,
            count: regions.length,
            head: SHOWN_VARIABLES,
            tail: 0,
            parent: this.box,
            required: [findRegionIndex(regions, null, this.focusCell)],
            describe: (first, last) => `${regions[first].name} to ${regions[last].name}`,
            draw: (i) => this.drawRegion(regions[i], null),
        });
    }

    /** @param {number} cell @returns {?Activation} the innermost activation that holds it */
    findHolder(cell) {
        let holder = cell < 0 ? null : this.run.innermost;
        while (holder && !holdsCell(holder, cell))
            holder = holder.caller;
        return holder;
    }

    /** @param {Activation} activation @returns {?Activation} whose variables it can see */
    findScope(activation) {
        const link =
            IS_ALGOL && activation.instance.regions.find(
                            ({name, kind}) => kind === 'argument' &&
                                              (name === 'scope' || name === 'access_link'));
        const pointer = link ? Number(this.run.getCell(getRegionAddress(link, activation))) : 0;
        return pointer ? this.findHolder(Math.floor(pointerToByte(pointer) / CELL_BYTES)) : null;
    }

    /** @param {Activation} activation */
    drawFrame(activation) {
        const {instance} = activation, scope = this.findScope(activation);
        const convention = instance.isCopy ? 'inline copy' : instance.convention ?? '';
        const heading =
            this.openBox(instance.name, convention === this.run.simulation.name ? '' : convention);
        if (scope)
            heading.append(createElement(
                'small', '',
                `runs in the scope of ${scope.instance.name}, at depth ${scope.depth}`));
        heading.dataset.depth = formatNumber(activation.depth);
        this.box.style.setProperty('--colour', getColour(instance));
        this.box.classList.add('frame');
        this.frames.push({activation, heading});
        // The stack is drawn as it grows: downwards.
        const regions = listShownRegions(instance);
        if (instance.onStack && regions.every(({relative}) => relative))
            regions.sort((a, b) => b.at - a.at);
        for (const region of regions)
            this.drawRegion(region, activation);
    }

    drawFrames() {
        const {innermost} = this.run;
        if (!innermost)
            return;
        /** @type {Activation[]} */ const chain = new Array(innermost.depth);
        for (let at = /** @type {?Activation} */ (innermost); at; at = at.caller) {
            chain[at.depth - 1] = at;
            if (at.instance !== at.caller?.instance)
                this.activeInstances.add(at.instance);
        }
        this.drawList({
            key: 'frames',
            count: chain.length,
            head: OUTERMOST_FRAMES,
            tail: INNERMOST_FRAMES,
            parent: this.boxes,
            required: [this.findScope(innermost), this.findHolder(this.focusCell)].flatMap(
                (each) => each ? [each.depth - 1] : []),
            describe: (first, last) =>
                `calls at depths ${formatNumber(first + 1)} to ${formatNumber(last + 1)}`,
            draw: (i) => this.drawFrame(chain[i]),
        });
        this.box.classList.add('innermost');
    }

    // Cells of the stack that are in no frame: those pushed for a call, and those popped.
    drawUnframedStack() {
        const {run} = this;
        if (!('SP' in run.registers))
            return;
        const top = Number(run.getCell(run.registers.SP));
        /** @param {number} cell */
        const isUnframed = (cell) =>
            cell < run.registers.SP &&
            !this.frames.some(({activation}) => holdsCell(activation, cell));
        let end = top + 1;
        while (isUnframed(end) && (run.isWritten(end) || end === top + 1))
            end++;
        if (end > top + 1) {
            this.openBox('Stack', run.instances.length ? 'pushed, and in no frame yet' : '');
            this.drawList({
                key: 'stack',
                count: end - top - 1,
                head: 0,
                tail: SHOWN_STACK_CELLS,
                parent: this.box,
                required: [end - 1 - this.focusCell],
                describe: (first, last) => `cells ${end - 1 - first} to ${end - 1 - last}`,
                draw: (i) => this.drawCell('', end - 1 - i),
            });
        }
        for (let cell = top;
             cell > top - SHOWN_POPPED_CELLS && isUnframed(cell) && run.isWritten(cell); cell--) {
            if (cell === top) {
                this.openBox('Free stack', 'popped cells are not cleared');
                this.box.classList.add('idle');
            }
            this.drawCell('', cell);
        }
    }

    /** @param {Block} block @param {number} type of its elements, or -1 */
    drawBlock({address, cells}, type) {
        this.openBox('Heap block', `${formatNumber(cells)} cells`);
        const count =
            type < 0 ? 0 : Math.floor(cells * CELL_BYTES / (program.types[type].bytes || Infinity));
        if (count === 1)
            this.drawValue('', type, address * CELL_BYTES);
        else if (count)
            this.drawArray('', type, count, address * CELL_BYTES);
        else
            this.drawCells(() => '', address, cells, 'untyped');
    }

    // A block has the type of a pointer to it, or else that of a block of its size from the same
    // allocation site. Those that visible pointers reach come first.
    drawHeap() {
        const {position, recording} = this.run;
        const live =
            recording.blocks.filter(({from, until}) => from <= position && position < until);
        /** @type {Block[]} */ const reached = [];
        for (const {byte, type} of this.pointees) {
            if (reached.length === Math.min(live.length, SHOWN_BLOCKS))
                break;
            const block = live.findLast(({address}) => address * CELL_BYTES === byte);
            if (block && !reached.includes(block)) {
                reached.push(block);
                this.drawBlock(block, block.type = type < 0 ? block.type ?? -1 : type);
            }
        }
        const shown = new Set(reached), others = live.filter((block) => !shown.has(block));
        this.drawList({
            key: 'heap',
            count: others.length,
            head: SHOWN_BLOCKS - reached.length,
            tail: 0,
            parent: this.boxes,
            required: [others.findIndex(({address, cells}) => this.focusCell >= address &&
                                                              this.focusCell < address + cells)],
            describe: (first, last) =>
                `heap blocks ${formatNumber(reached.length + first + 1)} to ${
                    formatNumber(reached.length + last + 1)}`,
            draw: (i) => {
                const block = others[i];
                const similar = reached.find(
                    ({allocator, cells}) => allocator === block.allocator && cells === block.cells);
                this.drawBlock(block, block.type ?? similar?.type ?? -1);
            },
        });
    }

    // Static cells exist whether or not their function is active.
    drawIdleFrames() {
        const {run} = this;
        /** @param {FunctionInstance} instance */
        const listOwnRegions = (instance) => listShownRegions(instance).filter(
            ({relative, at}) => !relative && at < run.memorySize && !this.findRow(at * CELL_BYTES));
        const idle = run.instances.filter((instance) => !instance.isCopy &&
                                                        !this.activeInstances.has(instance) &&
                                                        listOwnRegions(instance).length);
        if (!idle.length)
            return;
        // Where functions share cells, those of the one that is called next are the ones in use.
        const depth = run.getDepth(run.position);
        const next =
            run.recording.innermostAt[run.findPosition(1, (at) => run.getDepth(at) !== depth)]
                ?.instance;
        idle.sort((a, b) => Number(b === next) - Number(a === next));
        this.drawList({
            key: 'idle',
            count: idle.length,
            head: SHOWN_IDLE_FRAMES,
            tail: 0,
            parent: this.boxes,
            required: [],
            describe: (first, last) => `inactive functions ${first + 1} to ${last + 1}`,
            draw: (i) => {
                const regions = listOwnRegions(idle[i]);
                if (!regions.length)
                    return;
                this.openBox(idle[i].name, 'not active');
                this.box.classList.add('idle');
                this.box.style.setProperty('--colour', getColour(idle[i]));
                for (const region of regions)
                    this.drawRegion(region, null);
            },
        });
    }

    /**
     * A return address points into code; its arrow goes to the nearest call that runs that code.
     * @param {Arrow} arrow
     */
    findArrowTarget({byte, instance, activation}) {
        if (!instance)
            return this.findRow(byte);
        const frames = this.frames.filter((frame) => frame.activation.instance === instance);
        if (activation?.caller?.instance === instance)
            return frames.find((frame) => frame.activation === activation.caller)?.heading;
        return frames.pop()?.heading;
    }

    // Needs the boxes to be in the document.
    drawArrows() {
        drawArrows(this.boxes, this.arrows.flatMap((arrow) => {
            const to = this.findArrowTarget(arrow);
            return to ? [{kind: arrow.kind, from: arrow.from, to}] : [];
        }));
    }
}
