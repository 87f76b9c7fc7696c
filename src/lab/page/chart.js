// The table of what each convention costs.
'use strict';
/* global program, createElement, createButton, formatNumber */
/* exported drawChart */

/** @type {['steps' | 'code' | 'data' | 'stack', string][]} */
const CHART_COLUMNS = [
    ['steps', 'Instructions run'], ['code', 'Code cells'], ['data', 'Data cells'],
    ['stack', 'Peak stack']
];

/** @param {number} value @param {number} maximum @param {Node[]} children */
function createBar(value, maximum, ...children) {
    const bar = createElement('div', 'bar', ...children);
    bar.style.width = `${maximum ? 100 * value / maximum : 0}%`;
    return bar;
}

/** @param {Simulation} simulation */
function createCostCells(simulation) {
    const {steps, calling, reason, description} = simulation;
    if (reason) {
        const cell =
            createElement('td', 'reason', `${description ? 'stopped' : 'cannot run'}: ${reason}`);
        cell.setAttribute('colspan', String(CHART_COLUMNS.length));
        return [cell];
    }
    const completed = program.simulations.filter((each) => !each.reason);
    return CHART_COLUMNS.map(
        ([key]) => createElement(
            'td', '',
            formatNumber(simulation[key]) +
                (key === 'steps' ? ` (${(100 * calling / steps).toFixed(1)}% calling)` : ''),
            createBar(simulation[key], Math.max(...completed.map((each) => each[key])),
                      ...key === 'steps' ? [createBar(calling, steps)] : [])));
}

/** @param {HTMLElement} table @param {(index: number) => void} onChoose */
function drawChart(table, onChoose) {
    table.append(
        createElement('tr', '', createElement('th', '', 'Convention'),
                      ...CHART_COLUMNS.map(([, title]) => createElement('th', '', title))));
    program.simulations.forEach((simulation, index) => {
        const {name, description, differs} = simulation;
        const label = createElement(
            'td', '', description ? createButton('', () => onChoose(index), name) : name);
        if (differs)
            label.append(createElement('div', 'remark', 'gives a different result'));
        table.append(createElement('tr', '', label, ...createCostCells(simulation)));
    });
}
