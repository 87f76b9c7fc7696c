// Tables that a search narrows, and that grow on request so that the page stays quick.
'use strict';
/* global createElement, createButton, matchesSearch */
/* exported createTable, listMatchingRows */

/**
 * A cell that is an array lists names, of which a search shows those that match.
 * @typedef {string | number | null | string[]} TableCell
 *
 * With `total`, the first column holds bytes, and a last row named `rest` makes it sum to that.
 * @typedef {{title: string, heads: string[], rows: TableCell[][], total?: number, rest?: string,
 *            help?: string}} Table
 */

const ROWS_AT_ONCE = 25;
const NAMES_AT_ONCE = 40;
const MAX_UNWRAPPED_LENGTH = 32;

/** @param {TableCell[][]} rows */
function sumFirstColumn(rows) {
    return rows.reduce((sum, [bytes]) => sum + Number(bytes), 0);
}

/** @param {Table} table @param {string} search */
function listMatchingRows({rows, heads, total, rest = ''}, search) {
    const restBytes = total === undefined ? 0 : total - sumFirstColumn(rows);
    const all = restBytes ? [...rows, [restBytes, rest, ...heads.slice(2).map(() => null)]] : rows;
    return search ? all.filter(
                        row => row.some(cell => Array.isArray(cell)
                                                    ? cell.some(name => matchesSearch(search, name))
                                                    : matchesSearch(search, cell)))
                  : all;
}

/** @param {string[]} names @param {string} search */
function createNameList(names, search) {
    const found = names.filter(name => matchesSearch(search, name)),
          shown = found.length ? found : names;
    const list = createElement('span', '', shown.slice(0, NAMES_AT_ONCE).join(', '));
    if (shown.length > NAMES_AT_ONCE)
        list.append(' ', createButton('', () => list.replaceChildren(shown.join(', ')),
                                      `and ${shown.length - NAMES_AT_ONCE} more`));
    return list;
}

/** @param {TableCell} cell @param {string} search */
function createCell(cell, search) {
    if (Array.isArray(cell))
        return createElement('td', 'prose', createNameList(cell, search));
    const text = String(cell ?? '');
    return createElement('td',
                         typeof cell === 'number'                                   ? 'number'
                         : text.includes(' ') && text.length > MAX_UNWRAPPED_LENGTH ? 'prose'
                                                                                    : '',
                         text);
}

/**
 * @param {Table} table
 * @param {string} search
 * @returns {HTMLElement[]} its heading and its rows; nothing if no row matches
 */
function createTable(table, search) {
    const {title, heads, total, help} = table, rows = listMatchingRows(table, search);
    if (!rows.length)
        return [];
    const sum = total === undefined ? 0 : sumFirstColumn(rows);
    const heading = total === undefined
                        ? title
                        : `${title}: ${sum === total ? '' : `${sum} of `}${total} bytes`;
    const body = createElement('tbody', ''), foot = createElement('tfoot', '');
    let shown = 0;
    function grow() {
        for (const end = Math.min(rows.length, shown * 4 + ROWS_AT_ONCE); shown < end; shown++)
            body.append(
                createElement('tr', '', ...rows[shown].map(cell => createCell(cell, search))));
        const more =
            createElement('td', '', createButton('', grow, `${rows.length - shown} more rows`));
        more.setAttribute('colspan', String(heads.length));
        const bytes =
            total === undefined ? [] : [createCell(sumFirstColumn(rows.slice(shown)), '')];
        foot.replaceChildren(...shown < rows.length ? [createElement('tr', '', ...bytes, more)]
                                                    : []);
    }
    grow();
    const head = createElement(
        'tr', '',
        ...heads.map(
            (text, i) => createElement(
                'th', rows.some(row => typeof row[i] === 'number') ? 'number' : '', text)));
    return [
        createElement('h2', '', heading),
        ...help ? [createElement('p', 'help', help)] : [],
        createElement('div', 'scroller',
                      createElement('table', '', createElement('thead', '', head), body, foot)),
    ];
}
