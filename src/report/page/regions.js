// The picture of each RAM region: what it holds, to scale and in the order of addresses.
'use strict';
/* global report, createElement, createButton, formatNumber, sumBytes */
/* exported drawRegions */

// A smaller variable or frame is merged with its neighbours.
const MIN_PART_WIDTH = 0.02;

/** @typedef {{name: string, use: string, bytes: number}} Segment */

/**
 * The variables of a section or the frames of the stack, with unnamed segments between them.
 * @param {MemoryPart} part
 * @param {number} minBytes
 */
function listSegments(part, minBytes) {
    /** @type {Segment[]} */ const segments = [];
    /** @param {Segment} segment */
    function add({name, use, bytes}) {
        const last = segments.at(-1), isSmall = !name || bytes < minBytes;
        if (isSmall && last?.use === use && !last.name)
            last.bytes += bytes;
        else if (bytes > 0)
            segments.push({name: isSmall ? '' : name, use, bytes});
    }
    if (part.use === 'stack') {
        // It grows downwards.
        for (const {function: name, bytes} of report.stack_parts.toReversed())
            add({name, use: 'stack', bytes});
        return segments;
    }
    const end = part.address + part.bytes;
    let next = part.address;
    for (const global of report.globals
             .filter(({address}) => address >= part.address && address < end)
             .sort((a, b) => a.address - b.address)) {
        add({name: '', use: part.use, bytes: global.address - next});
        add(global);
        next = global.address + global.bytes;
    }
    add({name: '', use: part.use, bytes: end - next});
    return segments;
}

/**
 * @param {MemoryRegion} region @param {number} scale in bytes @param {(segment: Segment) => void}
 *     onChoose
 */
function drawRegion({address, capacity, parts}, scale, onChoose) {
    const used = sumBytes(parts), bar = createElement('div', 'region');
    bar.style.width = `${100 * used / scale}%`;
    for (const segment of parts.toSorted((a, b) => a.address - b.address)
             .flatMap(part => listSegments(part, MIN_PART_WIDTH * scale))) {
        const box = createButton(`use-${segment.use}`, () => onChoose(segment), segment.name);
        box.style.width = `${100 * segment.bytes / used}%`;
        box.title = box.ariaLabel =
            `${segment.name || 'smaller parts'} (${segment.use}): ${segment.bytes} bytes`;
        bar.append(box);
    }
    const title = createElement('h2', '', `RAM at 0x${address.toString(16)}: ${used} bytes`);
    if (capacity) {
        const meter = createElement('meter', '');
        meter.setAttribute('value', String(used / capacity));
        title.append(' ', createElement('small', '', meter,
                                        ` ${Number((100 * used / capacity).toPrecision(2))}% of ${
                                            formatNumber(capacity)}`));
    }
    return [title, bar];
}

/** @param {(segment: Segment) => void} onChoose */
function drawRegions(onChoose) {
    const scale = Math.max(...report.regions.map(({parts}) => sumBytes(parts)));
    const key = Object.entries(report.ram)
                    .map(([use, bytes]) => createButton(
                             '', () => onChoose({name: '', use, bytes: bytes ?? 0}),
                             createElement('i', `use-${use}`), `${use} ${bytes ?? 'unknown'}`));
    return [
        ...report.regions.flatMap(region => drawRegion(region, scale, onChoose)),
        createElement('div', 'key', ...key)
    ];
}
