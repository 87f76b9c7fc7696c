// One run: its timeline, diagnostics, registers, listing and memory.
'use strict';
/* global query, createElement, createButton, formatNumber, scrollToShow */
/* global Listing, MemoryView, Timeline */
/* exported Pane */

class Pane {
    /**
     * @param {Run} run
     * @param {(pane: Pane) => void} onMove called when the user has moved the run
     * @param {(line: number) => void} onHover
     */
    constructor(run, onMove, onHover) {
        const template = /** @type {HTMLTemplateElement} */ (query('#pane'));
        this.run = run;
        this.root = /** @type {HTMLElement} */ (query('.pane', template.content).cloneNode(true));
        this.memory = query('.memory', this.root);
        this.listing = new Listing(query('.listing', this.root), run, onHover);
        /** @type {Set<string>} */ this.openGroups = new Set();
        /** @type {?Diagnostic} The one that was clicked, until the run moves. */ this.marked =
            null;
        /** @param {number} step @param {?Diagnostic} diagnostic */
        const jump = (step, diagnostic) => {
            run.seek(run.findStep(step));
            this.marked = diagnostic;
            onMove(this);
        };
        this.timeline =
            new Timeline(query('.timeline', this.root), run, (step) => jump(step, null));
        this.diagnosticButtons = run.diagnostics.map((diagnostic) => {
            const {step, line, text, backtrace, fatal} = diagnostic;
            return createButton(
                fatal ? 'diagnostic fatal' : 'diagnostic', () => jump(step, diagnostic),
                createElement('b', '',
                              `Step ${formatNumber(step + 1)}${line ? `, line ${line}` : ''}: `),
                text, createElement('span', 'backtrace', fatal ? backtrace.join('\n') : ''));
        });
        query('.diagnostics', this.root).append(...this.diagnosticButtons);
        query('.name', this.root).textContent = run.simulation.name;
        query('.summary', this.root).textContent = run.simulation.summary;
        const {writeAddresses, writesAt} = run.recording;
        this.registers =
            Object.entries(run.registers)
                .filter(([, address]) => writeAddresses.includes(address, writesAt[0]));
        this.memory.addEventListener('click', ({target}) => {
            if (target instanceof HTMLElement && target.dataset.key)
                this.toggleGroup(target.dataset.key);
        });
    }

    /** @param {string} key */
    toggleGroup(key) {
        if (!this.openGroups.delete(key))
            this.openGroups.add(key);
        this.drawMemory();
        query(`[data-key="${CSS.escape(key)}"]`, this.memory).focus({preventScroll: true});
    }

    /** @param {string} text about how this run relates to the others; empty for none */
    setRemark(text) {
        query('.remark', this.root).textContent = text;
    }

    drawRegisters() {
        const {run} = this, writes = run.getLastWrites(),
              patched = this.listing.findPatched(writes);
        const chips = [
            createElement('span', '', `step ${formatNumber(run.step)}`),
            createElement('span', '',
                          run.hasExited ? `exit status ${run.simulation.status}`
                                        : `PC ${run.nextAddress}`),
            createElement('span', '', `ACC ${run.formatAcc()}`),
            ...this.registers.map(([name, address]) =>
                                      createElement('span', writes.has(address) ? 'written' : '',
                                                    `${name} ${run.getCell(address)}`)),
        ];
        if (patched)
            chips.push(createElement(
                'span', 'patched',
                `code at ${patched.address} is now: ${run.getPatchedText(patched.address)}`));
        query('.registers', this.root).replaceChildren(...chips);
    }

    /** @returns {HTMLElement[]} the rows that must be in view, the most important first */
    drawMemory() {
        const {run} = this, marked = this.marked && this.marked.cell >= 0 ? this.marked : null;
        const writes = marked ? new Map() : run.getLastWrites();
        const [firstWrite = -1] = writes.keys();
        // SP and FP are among the registers above the panel.
        const focusCell =
            marked?.cell ?? (firstWrite < (run.registers.SP ?? Infinity) ? firstWrite : -1);
        let view = new MemoryView(run, this.openGroups, writes, focusCell, []);
        // Which elements pointers lead to is known only after a first drawing.
        const hiddenTargets =
            view.pointees.map(({byte}) => byte).filter((byte) => !view.findRow(byte));
        if (hiddenTargets.length)
            view = new MemoryView(run, this.openGroups, writes, focusCell, hiddenTargets);
        const focusRow = view.findFocusRow();
        if (marked) {
            focusRow.classList.add('marked');
            focusRow.append(createElement('span', 'change', run.describeMarkedCell(marked)));
        }
        this.memory.replaceChildren(view.boxes);
        view.drawArrows();
        return [focusRow, view.findAccessTarget()].filter((row) => row !== undefined);
    }

    /** @param {HTMLElement[]} elements @returns {boolean} whether they fit in the panel together */
    scrollToAll(elements) {
        const top = Math.min(...elements.map((each) => each.offsetTop));
        const height =
            Math.max(...elements.map((each) => each.offsetTop + each.offsetHeight)) - top;
        const fits = elements.length > 0 && height <= this.memory.clientHeight;
        if (fits)
            scrollToShow(this.memory, top, height);
        return fits;
    }

    /** @param {HTMLElement} row @returns {HTMLElement} a copy that leads to it */
    createPin(row) {
        const title = query('h3', row.parentElement ?? row).firstChild?.textContent ?? '';
        return createButton('pin', () => this.scrollToAll([row]), createElement('b', '', title),
                            row.cloneNode(true));
    }

    /**
     * Shows the innermost frame and `rows`. A row that does not fit is pinned above the panel.
     * @param {HTMLElement[]} rows
     */
    reveal(rows) {
        const pins = query('.pins', this.root), frame = query('.innermost', this.memory);
        pins.replaceChildren();
        if (frame && this.scrollToAll([frame, ...rows]))
            return;
        const anchor = this.marked || !frame || frame.contains(rows[0]) ? rows[0] : frame;
        const distant = rows.filter((row) => !anchor.contains(row) ||
                                             anchor.offsetHeight > this.memory.clientHeight / 2 &&
                                                 row !== anchor);
        pins.append(...distant.map((row) => this.createPin(row)));
        if (anchor && !(frame?.contains(anchor) && this.scrollToAll([frame])))
            scrollToShow(this.memory, anchor.offsetTop, anchor.offsetHeight);
    }

    draw() {
        if (this.marked?.step !== this.run.step)
            this.marked = null;
        this.diagnosticButtons.forEach((button, i) => {
            const diagnostic = this.run.diagnostics[i];
            button.classList.toggle('reached', this.run.step >= diagnostic.step);
            button.setAttribute('aria-pressed', String(diagnostic === this.marked));
        });
        this.timeline.moveCursor();
        this.drawRegisters();
        this.reveal(this.drawMemory());
        this.listing.update();
    }
}
