// The call graph around one function: its callers, and three levels of its callees.
'use strict';
/* global report, callers, isSameCycle, createShape */
/* exported drawGraph */

const BOX = {
    width: 190,
    height: 24,
    across: 226,
    down: 30,
    letters: 24
};
const MAX_COLUMN_FUNCTIONS = 14;
const LEVELS = 3;

/** @param {number} index */
function getBytes(index) {
    return report.functions[index].work_bytes + report.functions[index].task_bytes;
}

/** @param {number} index */
function listCallees(index) {
    return report.functions[index].calls.flatMap(call =>
                                                     call.function === null ? [] : [call.function]);
}

/**
 * Each column holds the heaviest functions that no earlier one holds.
 * @param {number} chosen
 */
function listColumns(chosen) {
    const seen = new Set([chosen]);
    /** @param {number[]} indices */
    function takeColumn(indices) {
        const all = [...new Set(indices)].filter(index => !seen.has(index));
        const shown = all.sort((a, b) => getBytes(b) - getBytes(a)).slice(0, MAX_COLUMN_FUNCTIONS);
        shown.forEach(index => seen.add(index));
        return {shown, hidden: all.length - shown.length};
    }
    const columns = [takeColumn(callers[chosen]), {shown: [chosen], hidden: 0}];
    for (let level = 0; level < LEVELS; level++)
        columns.push(takeColumn(columns[columns.length - 1].shown.flatMap(listCallees)));
    // A function that is also called from further down moves there, so that calls point right.
    for (let i = 2; i + 1 < columns.length; i++) {
        const below = new Set(columns.slice(i)
                                  .flatMap(({shown}) => shown)
                                  .flatMap(index => listCallees(index).filter(
                                               callee => !isSameCycle(index, callee))));
        columns[i + 1].shown.push(...columns[i].shown.filter(index => below.has(index)));
        columns[i].shown = columns[i].shown.filter(index => !below.has(index));
    }
    return columns.filter(({shown}) => shown.length);
}

/** @param {number} index @param {boolean} isChosen @param {(index: number) => void} onChoose */
function drawBox(index, isChosen, onChoose) {
    const {name, suspends, work_bytes, task_bytes} = report.functions[index];
    const size = String(getBytes(index)), maxLength = BOX.letters - size.length - 1;
    const box = createShape(
        'g', {
            class: `${suspends ? 'suspends' : ''} ${isChosen ? 'chosen' : ''}`,
            tabindex: 0,
            role: 'button'
        },
        createShape('title', {},
                    `${name}: ${task_bytes} bytes of a task, ${work_bytes} of the work area`),
        createShape('rect', {width: BOX.width, height: BOX.height, rx: 4}),
        createShape('text', {x: 6, y: 16, class: 'name'},
                    name.length > maxLength ? name.slice(0, maxLength - 1) + '…' : name),
        createShape('text', {x: BOX.width - 6, y: 16, class: 'size'}, size));
    box.addEventListener('click', () => onChoose(index));
    box.addEventListener('keydown', event => event.key === 'Enter' && onChoose(index));
    return box;
}

/** @param {number} chosen @param {(index: number) => void} onChoose */
function drawGraph(chosen, onChoose) {
    const columns = listColumns(chosen);
    const rows = Math.max(...columns.map(({shown, hidden}) => shown.length + Math.sign(hidden)));
    const picture =
        createShape('svg', {width: columns.length * BOX.across, height: rows * BOX.down + 4});
    /** @type {Map<number, {x: number, y: number}>} */
    const positions = new Map();
    columns.forEach(({shown, hidden}, i) => {
        const x = i * BOX.across + 12,
              top = 4 + (rows - shown.length - Math.sign(hidden)) * BOX.down / 2;
        shown.forEach((index, j) => positions.set(index, {x, y: top + j * BOX.down}));
        if (hidden)
            picture.append(createShape('text', {x: x + 6, y: top + shown.length * BOX.down + 16},
                                       `and ${hidden} lighter`));
    });
    for (const [index, from] of positions)
        for (const callee of listCallees(index)) {
            const to = positions.get(callee);
            if (!to || (to.x === from.x && !isSameCycle(index, callee)))
                continue;
            const [x1, y1, y2] =
                [from.x + BOX.width, from.y + BOX.height / 2, to.y + BOX.height / 2];
            const bend = to.x > from.x ? 0 : BOX.height * 0.9;
            picture.append(createShape('path', {
                d: `M${x1} ${y1}C${x1 + 24} ${y1 - bend} ${to.x - 24} ${y2 - bend} ${to.x} ${y2}`,
                class: isSameCycle(index, callee) ? 'cycle' : ''
            }));
        }
    for (const [index, {x, y}] of positions) {
        const box = drawBox(index, index === chosen, onChoose);
        box.setAttribute('transform', `translate(${x} ${y})`);
        picture.append(box);
    }
    return picture;
}
