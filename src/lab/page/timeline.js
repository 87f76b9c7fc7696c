// Call depth and memory over a whole run. Runs that are shown together have the same scales.
'use strict';
/* global createElement, createShape, formatNumber */
/* exported Timeline */

/** @typedef {{steps: number, depth: number, cells: number}} TimelineScale */

class Timeline {
    /** @param {HTMLElement} root @param {Run} run @param {(step: number) => void} onJump */
    constructor(root, run, onJump) {
        const {simulation, recording: {timeline: {peaks}}} = run;
        this.root = root;
        this.run = run;
        this.cursor = createElement('div', 'cursor');
        // Globals and constants are the same under every convention, and are left out.
        this.staticCells = run.globals.filter(({kind}) => kind !== 'descriptor')
                               .reduce((rest, {cells}) => rest - cells, simulation.data);
        /** @type {TimelineScale} */
        this.extent = {
            steps: Math.max(simulation.steps, 1),
            depth: Math.max(...peaks.map(([depth]) => depth)),
            cells: this.staticCells + Math.max(...peaks.map(([, stack, heap]) => stack + heap)),
        };
        this.scale = this.extent;
        root.addEventListener('click', (event) => {
            const {left, width} = root.getBoundingClientRect();
            onJump(Math.round((event.clientX - left) / width * this.scale.steps));
        });
    }

    /**
     * @param {string} label
     * @param {number} height in the units of the series
     * @param {[className: string, values: number[]][]} series the highest first
     */
    createLane(label, height, series) {
        const {interval} = this.run.recording.timeline;
        const paths = series.map(([className, values]) => {
            const edges = values.map((value, i) => `V${- value / (height || 1) * 100}H${
                                         Math.min((i + 1) * interval, this.extent.steps) /
                                         this.scale.steps * 100}`);
            return createShape('path', {class: className, d: `M0 0${edges.join('')}V0z`});
        });
        return createElement(
            'div', 'lane',
            createShape('svg', {viewBox: '0 -100 100 100', preserveAspectRatio: 'none'}, ...paths),
            createElement('span', '', label));
    }

    /** @param {string} className @param {number} from a step @param {number} to */
    createMarker(className, from, to) {
        const marker = createElement('div', className);
        marker.style.left = `${100 * from / this.scale.steps}%`;
        marker.style.width = `${100 * (to - from) / this.scale.steps}%`;
        return marker;
    }

    /** @param {Timeline[]} timelines all that are shown */
    draw(timelines) {
        const [steps, depth, cells] =
            /** @type {const} */ ([
                'steps', 'depth', 'cells'
            ]).map((key) => Math.max(...timelines.map(({extent}) => extent[key])));
        this.scale = {steps, depth, cells};
        const {stepAt, windowEnds, timeline: {peaks}} = this.run.recording, {staticCells} = this;
        this.root.replaceChildren(
            this.createLane(`call depth, peak ${formatNumber(this.extent.depth)}`, depth,
                            [['depth', peaks.map(([each]) => each)]]),
            this.createLane(
                `memory, peak ${formatNumber(this.extent.cells)} cells`, cells,
                [
                    ['heap', peaks.map(([, stack, heap]) => staticCells + stack + heap)],
                    ['stack', peaks.map(([, stack]) => staticCells + stack)],
                    ['static', peaks.map(() => staticCells)],
                ]),
            this.createMarker('recorded', 0, this.extent.steps),
            ...windowEnds.map((end) => this.createMarker('skipped', stepAt[end], stepAt[end + 1])),
            ...this.run.diagnostics.map(({step}) => this.createMarker('alert', step, step)),
            this.cursor);
    }

    moveCursor() {
        this.cursor.style.left = `${100 * this.run.step / this.scale.steps}%`;
    }
}
