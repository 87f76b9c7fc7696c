// The picture of an area: offsets across, and call chains down.
'use strict';
/* global report, isSameCycle, createElement, createButton, getColour, matchesSearch, sumBytes */
/* exported drawOverlay */

/**
 * The heaviest path from the entry to a function: its caller, the call, and the bytes held above.
 * @typedef {{from: number, call: ?Call, above: number}} PathStep
 * @typedef {{index: number, slots: Slot[]}} ChainLink
 */

const MIN_LABEL_WIDTH = 0.03; // of the whole width
const MAX_CHAINS = 16;
const MAX_CHAIN_SLOTS = 150;

/** @param {number} index @param {number[]} live @param {string} area */
function listSlots(index, live, area) {
    return live.map(i => report.functions[index].slots[i]).filter(slot => slot.area === area);
}

/**
 * What a function reaches, with callers before callees except within a cycle.
 * @param {number} root
 */
function sortTopologically(root) {
    const order = [], seen = new Set([root]), path = [{index: root, next: 0}];
    while (path.length) {
        const top = path[path.length - 1];
        const call = report.functions[top.index].calls[top.next++];
        if (!call) {
            order.push(top.index);
            path.pop();
        } else if (call.function !== null && !seen.has(call.function)) {
            seen.add(call.function);
            path.push({index: call.function, next: 0});
        }
    }
    return order.reverse();
}

/** @param {number} root @param {string} area */
function findHeaviestPaths(root, area) {
    /** @type {Map<number, PathStep>} */
    const paths = new Map([[root, {from: -1, call: null, above: 0}]]);
    const done = new Set();
    for (const from of sortTopologically(root)) {
        done.add(from);
        const planned = report.functions[from];
        for (const call of planned.calls) {
            if (call.function === null || done.has(call.function))
                continue;
            // The members of a cycle share one block, which counts once.
            const isWithin = isSameCycle(from, call.function);
            const above = (paths.get(from)?.above ?? 0) +
                          (isWithin ? 0 : sumBytes(listSlots(from, call.live, area)));
            if (above > (paths.get(call.function)?.above ?? -1))
                paths.set(call.function, {from, call, above});
        }
    }
    return paths;
}

/**
 * The slots that a function has live at its fullest in one area.
 * @param {number} index @param {string} area
 */
function listPeakSlots(index, area) {
    const planned = report.functions[index];
    return [planned.fullest, ...planned.calls.map(call => call.live)]
        .map(live => listSlots(index, live, area))
        .reduce((best, slots) => sumBytes(slots) > sumBytes(best) ? slots : best);
}

/**
 * @param {Map<number, PathStep>} paths @param {number} last @param {string}
 *     area @returns {ChainLink[]}
 */
function buildChain(paths, last, area) {
    const chain = [{index: last, slots: listPeakSlots(last, area)}];
    for (let step = paths.get(last); step?.call; step = paths.get(step.from))
        chain.push({index: step.from, slots: listSlots(step.from, step.call.live, area)});
    return chain.reverse();
}

/** @param {number} size */
function drawAxis(size) {
    const step = 2 ** Math.max(0, Math.ceil(Math.log2(size / 8)));
    const track = createElement('div', 'track');
    for (let offset = 0; offset < size * 0.9; offset += step) {
        const tick = createElement('span', 'tick', String(offset));
        tick.style.left = `${100 * offset / size}%`;
        track.append(tick);
    }
    return createElement('div', 'chain axis', createElement('small', '', 'offset in bytes'), track);
}

/**
 * @param {ChainLink[]} chain @param {number} size @param {string} search @param {(index: number) =>
 *     void} onChoose
 */
function drawChain(chain, size, search, onChoose) {
    const track = createElement('div', 'track');
    const placed = chain.flatMap(({index, slots}) => slots.map(slot => ({index, slot})));
    placed.sort((a, b) => b.slot.bytes - a.slot.bytes);
    for (const {index, slot} of placed.slice(0, MAX_CHAIN_SLOTS)) {
        const box =
            createElement('div', search && matchesSearch(search, slot.name) ? 'slot found' : 'slot',
                          slot.bytes / size > MIN_LABEL_WIDTH ? slot.name : '');
        box.style.cssText =
            `left: ${100 * slot.offset / size}%; width: ${100 * slot.bytes / size}%;` +
            `background: ${getColour(index)}`;
        box.title = `${slot.name} in ${report.functions[index].name}: ${slot.bytes} bytes at ${
            slot.offset}`;
        box.addEventListener('click', () => onChoose(index));
        track.append(box);
    }
    const names = chain.map(link => report.functions[link.index].name);
    const label =
        createButton('', () => onChoose(chain[chain.length - 1].index),
                     (names.length > 4 ? ['…', ...names.slice(-3)] : names).join('\u00a0› '));
    label.title = names.join(' › ');
    return createElement('div', 'chain', label, track);
}

/**
 * Draws the heaviest chain to each function that has variables in the area, or to each that a
 * search finds.
 * @param {Entry} entry @param {Area} area @param {string} search @param {(index: number) => void}
 *     onChoose
 */
function drawOverlay(entry, area, search, onChoose) {
    const paths = findHeaviestPaths(entry.function, area.area);
    const all =
        [...paths]
            .map(([index, step]) =>
                     ({index, above: step.above, own: sumBytes(listPeakSlots(index, area.area))}))
            .filter(end => end.own > 0)
            .sort((a, b) => b.above + b.own - a.above - a.own);
    const found = all.filter(({index}) => {
        const planned = report.functions[index];
        return matchesSearch(search, planned.name, planned.place,
                             ...planned.slots.map(slot => slot.name));
    });
    const ends = found.length ? found : all;
    if (!ends.length)
        return [createElement('p', '', 'No variable is kept here.')];
    const drawn = ends.slice(0, MAX_CHAINS)
                      .map(end => drawChain(buildChain(paths, end.index, area.area), area.planned,
                                            search, onChoose));
    if (ends.length > MAX_CHAINS)
        drawn.push(createElement(
            'p', 'help',
            `${
                ends.length -
                MAX_CHAINS} lighter chains are left out; search for a function to see its own.`));
    return [drawAxis(area.planned), ...drawn];
}
