// Shows a run's instructions. Only the rows in view exist, so a long listing costs nothing.
'use strict';
/* global createElement, getColour, ROLE_CALLING */
/* exported Listing, scrollToShow */

const ROW_HEIGHT = 18;

/**
 * Scrolls a panel, and not the page, so that a range of it is in view.
 * @param {HTMLElement} panel
 * @param {number} top
 * @param {number} height
 */
function scrollToShow(panel, top, height) {
    const margin = Math.max(0, Math.min(2 * ROW_HEIGHT, (panel.clientHeight - height) / 3));
    if (top < panel.scrollTop + margin ||
        top + height > panel.scrollTop + panel.clientHeight - margin) {
        panel.scrollTop = top - Math.max(margin, (panel.clientHeight - height) / 3);
    }
}

class Listing {
    /**
     * @param {HTMLElement} panel
     * @param {Run} run
     * @param {(line: number) => void} onHover told which line's instruction the mouse is over
     */
    constructor(panel, run, onHover) {
        this.panel = panel;
        this.run = run;
        this.holder = /** @type {HTMLElement} */ (panel.firstElementChild);
        /** @type {{instruction: Instruction, label?: string}[]} */ this.rows = [];
        /** @type {Map<number, number>} */ this.rowIndices = new Map();
        for (const instruction of run.code) {
            for (const label of instruction.labels)
                this.rows.push({instruction, label});
            this.rowIndices.set(instruction.address, this.rows.length);
            this.rows.push({instruction});
        }
        this.linkedLine = 0;
        this.holder.style.height = `${this.rows.length * ROW_HEIGHT}px`;
        panel.addEventListener('scroll', () => this.draw());
        panel.addEventListener('mouseleave', () => onHover(0));
        panel.addEventListener('mousemove', (event) => {
            const row = this.rows[Math.floor(
                (event.clientY - this.holder.getBoundingClientRect().top) / ROW_HEIGHT)];
            onHover(row ? row.instruction.line : 0);
        });
    }

    /** @param {Instruction} instruction @param {Map<number, number>} written */
    drawInstruction(instruction, written) {
        const {run} = this;
        const {address, line} = instruction;
        const patched = run.getPatchedText(address);
        const row = createElement('div', 'row', createElement('span', 'address', String(address)),
                                  createElement('span', 'text', patched || instruction.text),
                                  createElement('span', 'comment', instruction.comment));
        row.classList.toggle('calling', instruction.role === ROLE_CALLING);
        row.classList.toggle('now', address === run.nextAddress);
        row.classList.toggle('current-line',
                             line > 0 && !run.hasExited && line === run.getLine(run.position));
        row.classList.toggle('linked', line > 0 && line === this.linkedLine);
        row.classList.toggle('rewritten', patched !== undefined);
        row.classList.toggle('patched', this.findPatched(written) === instruction);
        return row;
    }

    /**
     * @param {Map<number, number>} written @returns {Instruction | undefined} the one that they
     *     change
     */
    findPatched(written) {
        const [cell] = written.keys();
        return cell < this.run.codeCells
                   ? this.run.instructions.get(cell) || this.run.instructions.get(cell - 1)
                   : undefined;
    }

    draw() {
        const first = Math.floor(this.panel.scrollTop / ROW_HEIGHT);
        const written = this.run.getLastWrites();
        const shown =
            this.rows.slice(first, first + Math.ceil(this.panel.clientHeight / ROW_HEIGHT) + 1);
        this.holder.replaceChildren(...shown.map(({instruction, label}, i) => {
            const row = label ? createElement('div', 'row label', `${label}:`)
                              : this.drawInstruction(instruction, written);
            row.style.top = `${(first + i) * ROW_HEIGHT}px`;
            row.style.setProperty('--colour', getColour(this.run.instances[instruction.instance]));
            return row;
        }));
    }

    update() {
        const row = this.rowIndices.get(this.run.nextAddress);
        if (row !== undefined)
            scrollToShow(this.panel, row * ROW_HEIGHT, ROW_HEIGHT);
        this.draw();
    }
}
