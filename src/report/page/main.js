// Puts the page together, and handles clicks and searches.
'use strict';
/* global report, query, createElement, createButton, matchesSearch, createTable, listMatchingRows
 */
/* global TABLES, buildAreaTable, buildSlotTable, drawRegions, drawOverlay, drawGraph */

const MAX_CHOICES = 40;

const searchBox = /** @type {HTMLInputElement} */ (query('#search'));
const entries = report.entries.toSorted(
    (a, b) => Number(b.kind === 'task') - Number(a.kind === 'task') || b.bytes - a.bytes);
/** @type {{entry?: Entry, area?: Area, functionIndex: number, search: string}} */
const view = {
    entry: entries[0],
    area: entries[0],
    functionIndex: entries[0]?.function,
    search: ''
};

// A cloned function has several copies, of which a search finds one.
const distinctFunctions =
    [...new Map(report.functions.map(
                    (planned, index) => [`${planned.name} ${planned.place}`, {planned, index}]))
         .values()];
const plannedNames = new Set(report.functions.map(({name}) => name));

function drawTotal() {
    query('#title').textContent = report.program.replace(/.*\//, '');
    query('#title').title = report.program;
    document.title = `${report.program}: nostack report`;
    const known = Object.values(report.ram).reduce((sum, bytes) => (sum ?? 0) + (bytes ?? 0));
    query('#total').textContent = report.ram_bytes === null
                                      ? `${known} bytes of RAM, and a stack with no proven bound`
                                      : `${report.ram_bytes} bytes of RAM in the worst case`;
}

/** @param {string} id @param {string} [name] of a row to highlight */
function goToSection(id, name) {
    const section = query(`#${id}`);
    document.querySelector('tr.found')?.classList.remove('found');
    const row = [...section.querySelectorAll('td')]
                    .find(cell => name && cell.textContent === name)
                    ?.parentElement;
    row?.classList.add('found');
    section.scrollIntoView();
    row?.scrollIntoView({block: 'nearest'});
    section.focus({preventScroll: true});
}

function drawFunction() {
    const planned = report.functions[view.functionIndex];
    query('#function').hidden = !planned;
    if (!planned)
        return;
    query('#function-title').textContent = `Calls around ${planned.name}`;
    query('#function-location').textContent = planned.place;
    query('#graph').replaceChildren(drawGraph(view.functionIndex, goToFunction));
    // A search for a function shows all its variables.
    query('#slots').replaceChildren(...createTable(
        buildSlotTable(planned), matchesSearch(view.search, planned.name) ? '' : view.search));
}

/** @param {number} index */
function goToFunction(index) {
    view.functionIndex = index;
    drawFunction();
    goToSection('function');
}

/** @param {HTMLElement} button @param {boolean} isPressed */
function setPressed(button, isPressed) {
    button.setAttribute('aria-pressed', String(isPressed));
    return button;
}

function drawEntry() {
    const {entry, area, search} = view;
    query('#entry').hidden = !entry;
    if (!entry || !area)
        return;
    const bytes = area === entry ? entry.bytes : area.planned;
    query('#entry-title').textContent = `${entry.kind === 'task' ? 'Task' : 'Entry'} ${entry.name}${
        area === entry ? '' : `, ${area.area} area`}: ${bytes} bytes`;
    query('#entry-sizes').textContent = `plan ${area.planned}, floor ${area.floor}`;
    query('#areas').replaceChildren(
        ...(entry.other_area ? [entry, entry.other_area] : [])
            .map(each =>
                     setPressed(createButton('', () => goToEntry(entry, each), `${each.area} area`),
                                each === area)));
    query('#overlay').replaceChildren(...drawOverlay(entry, area, search, goToFunction));
    query('#variables').replaceChildren(...createTable(buildAreaTable(entry, area), search));
}

/** @param {Entry} entry @param {Area} area */
function goToEntry(entry, area = entry) {
    Object.assign(view, {entry, area, functionIndex: entry.function});
    drawChoices();
    drawEntry();
    drawFunction();
    goToSection('entry');
}

/** @param {Segment} segment of a RAM region */
function goToSegment({name, use}) {
    setSearch(searchBox.value = '');
    const entry = entries.find(({kind}) => (use === 'frames' && kind === 'static') ||
                                           (use === 'tasks' && kind === 'task'));
    if (entry && (use === 'frames' || !name))
        goToEntry(entry);
    else
        goToSection(use !== 'stack'             ? 'globals'
                    : report.ram_bytes === null ? 'unknown'
                                                : 'stack',
                    name);
}

/** @template T @param {string} title @param {T[]} items @param {(item: T) => HTMLElement} draw */
function createChoices(title, items, draw) {
    const rest =
        items.length > MAX_CHOICES
            ? [createElement('p', 'help',
                             `and ${items.length - MAX_CHOICES} more; search to narrow them`)]
            : [];
    return items.length
               ? [createElement('h2', '', title), ...items.slice(0, MAX_CHOICES).map(draw), ...rest]
               : [];
}

/** @param {string} name @param {string} note @param {() => void} onClick */
function createChoice(name, note, onClick) {
    return createButton('', onClick, createElement('span', '', name),
                        createElement('small', '', note));
}

// Planned functions lead to their calls and variables, and the others to their rows.
function listFoundFunctions() {
    const {search} = view;
    const found =
        distinctFunctions.filter(({planned}) => matchesSearch(search, planned.name, planned.place))
            .map(({planned, index}) =>
                     ({name: planned.name, note: '', go: () => goToFunction(index)}));
    const listed = new Set(plannedNames);
    for (const [functions, note, id] of /** @type {const} */ ([
             [report.linked_functions, 'native', 'linked'], [report.native, 'native', 'native'],
             [report.inlined, 'inlined', 'inlined']
         ])) {
        for (const {name} of functions) {
            if (matchesSearch(search, name) && !listed.has(name) && listed.add(name))
                found.push({name, note, go: () => goToSection(id, name)});
        }
    }
    return found;
}

function listSearchResults() {
    const variables = distinctFunctions.flatMap(
        ({planned, index}) => planned.slots.filter(slot => matchesSearch(view.search, slot.name))
                                  .map(slot => ({slot, planned, index})));
    return [
        ...createChoices('Functions', listFoundFunctions(),
                         ({name, note, go}) => createChoice(name, note, go)),
        ...createChoices('Variables', variables,
                         ({slot, planned, index}) => createChoice(slot.name, `in ${planned.name}`,
                                                                  () => goToFunction(index))),
    ];
}

function drawChoices() {
    const named = entries.filter(entry => matchesSearch(view.search, entry.name));
    /** @param {Entry} entry */
    const drawOne = entry => setPressed(
        createChoice(entry.name, `${entry.bytes} B`, () => goToEntry(entry)), entry === view.entry);
    const tables = Object.entries(TABLES).map(
        ([id, table]) => ({id, table, count: listMatchingRows(table, view.search).length}));
    const choices = [
        ...createChoices('Tasks', named.filter(entry => entry.kind === 'task'), drawOne),
        ...createChoices('Other entries', named.filter(entry => entry.kind !== 'task'), drawOne),
        ...view.search ? listSearchResults() : [],
        ...createChoices('Tables', tables.filter(({count}) => count),
                         ({id, table: {title, total}, count}) =>
                             createChoice(title,
                                          view.search ? String(count)
                                          : total     ? `${total} B`
                                                      : '',
                                          () => goToSection(id))),
    ];
    query('#choices').replaceChildren(...choices.length ? choices : [
        createElement('p', 'help', 'Nothing matches.')
    ]);
}

/** @param {string} text */
function setSearch(text) {
    view.search = text.trim().toLowerCase();
    drawChoices();
    drawEntry();
    drawFunction();
    for (const [id, table] of Object.entries(TABLES))
        query(`#${id}`).replaceChildren(...createTable(table, view.search));
}

for (const id of Object.keys(TABLES).filter(id => !document.getElementById(id)))
    query('main').append(Object.assign(createElement('section', ''), {id}));
// A proven stack is usually the largest part.
if (report.ram_bytes !== null)
    query('main').prepend(query('#stack'));
for (const section of document.querySelectorAll('section'))
    section.tabIndex = -1;
searchBox.addEventListener('input', () => setSearch(searchBox.value));
drawTotal();
query('#regions').append(...drawRegions(goToSegment));
setSearch('');
