// The arrows between cells, and their legend.
'use strict';
/* global createShape, IS_ALGOL */
/* exported drawArrows, drawLegend */

/**
 * @type {Record<string,
 *               {colour: string, dash: string, width: number, left: boolean, label: string}>}
 */
const ARROW_STYLES = {
    pointer: {colour: '#1f57c3', dash: '', width: 1.4, left: false, label: 'pointer'},
    access: {colour: '#a020c0', dash: '', width: 2.6, left: false, label: 'access link'},
    scope: {colour: '#a020c0', dash: '2 3', width: 1.3, left: false, label: 'scope of an argument'},
    return: {colour: '#d9730d', dash: '5 3', width: 1.5, left: true, label: 'return address'},
    back: {colour: '#39424e', dash: '', width: 1.3, left: true, label: 'saved FP, back link'},
    forward: {colour: '#12884a', dash: '2 2', width: 1.5, left: true, label: 'forward link'},
};

/** @param {string} kind @param {string} path */
function createArrowLine(kind, path) {
    const {colour, dash, width} = ARROW_STYLES[kind];
    return createShape(
        'path',
        {class: kind, d: path, stroke: colour, 'stroke-dasharray': dash, 'stroke-width': width});
}

/** @param {HTMLElement} legend */
function drawLegend(legend) {
    for (const [kind, {label}] of Object.entries(ARROW_STYLES)) {
        if (IS_ALGOL || !['access', 'scope'].includes(kind))
            legend.append(createShape('svg', {}, createArrowLine(kind, 'M0 5H28')), label);
    }
}

/**
 * Longer arrows bend further out, as far as the container's padding allows.
 * @param {HTMLElement} container which must be in the document
 * @param {{kind: string, from: HTMLElement, to: HTMLElement}[]} arrows
 */
function drawArrows(container, arrows) {
    const canvas = createShape('svg', {});
    const origin = container.getBoundingClientRect();
    const maxBend = 1.1 * parseFloat(getComputedStyle(container).paddingLeft);
    for (const arrow of arrows) {
        const [from, to] = [arrow.from.getBoundingClientRect(), arrow.to.getBoundingClientRect()];
        const {left, colour} = ARROW_STYLES[arrow.kind];
        const [x, side] =
            left ? [from.left - origin.left - 6, -1] : [from.right - origin.left + 2, 1];
        const [y1, y2] = [from, to].map((box) => box.top + box.height / 2 - origin.top);
        const bend = x + side * Math.min(maxBend, 16 + Math.sqrt(Math.abs(y2 - y1)) * 2.2);
        canvas.append(
            createArrowLine(arrow.kind,
                            `M${x} ${y1}C${bend} ${y1} ${bend} ${y2} ${x + side * 6} ${y2}`),
            createShape('path', {d: `M${x} ${y2}l${side * 7} -4v8z`, fill: colour}),
            createShape('circle', {cx: x, cy: y1, r: 2.2, fill: colour}));
    }
    container.append(canvas);
}
