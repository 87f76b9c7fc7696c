// Puts the page together: the source, the output, one or two runs and the controls.
'use strict';
/* global program, query, createElement, createButton, formatNumber, getColour, scrollToShow */
/* global Run, Pane, drawChart, drawLegend */

const SHOWN_OUTPUT_BYTES = 20000;

const slider = /** @type {HTMLInputElement} */ (query('#slider'));
const choosers = ['#first', '#second'].map((id) => /** @type {HTMLSelectElement} */ (query(id)));
const sourceLines = program.lines.map((text, i) => {
    const line = createElement('div', 'line', text);
    line.dataset.number = String(i + 1);
    return line;
});

/** @type {Pane[]} The controls move the first, and the second follows. */
let panes = [];

/** @param {number} line to highlight in the source and the listings; 0 for none */
function linkLine(line) {
    document.querySelector('.line.linked')?.classList.remove('linked');
    sourceLines[line - 1]?.classList.add('linked');
    for (const {listing} of panes) {
        if (listing.linkedLine === line)
            continue;
        listing.linkedLine = line;
        listing.draw();
    }
}

/** @param {string} message empty for none */
function showNotice(message) {
    query('#notice').textContent = message;
}

/** @param {Run} run */
function drawSource(run) {
    document.querySelector('.line.now')?.classList.remove('now');
    const line = sourceLines[run.getLine(run.position) - 1];
    if (line && !run.hasExited) {
        line.classList.add('now');
        scrollToShow(query('#source'), line.offsetTop, line.offsetHeight);
    }
}

/** @param {number} maxBytes */
function drawOutput(maxBytes) {
    const runs = panes.map(({run}) => run), panel = query('#output');
    const isShared = runs.every(({simulation}) => simulation.output === runs[0].simulation.output);
    panel.replaceChildren(...(isShared ? [runs[0]] : runs).map((run) => {
        const text = createElement('pre', '', run.getOutput(maxBytes));
        if (run.recording.outputAt[run.position] > maxBytes)
            text.prepend(createButton('group', () => drawOutput(Infinity), 'earlier output'));
        if (!isShared)
            text.prepend(createElement('b', '', `${run.simulation.name}:\n`));
        return text;
    }));
    if (maxBytes < Infinity)
        for (const text of panel.children)
            text.scrollTop = text.scrollHeight;
}

/** @param {Simulation} simulation */
function describeDifference(simulation) {
    const other =
        panes.map(({run}) => run.simulation).find(({result}) => result !== simulation.result);
    if (other)
        return `Gives a different ${
            other.status === simulation.status ? 'output' : 'exit status'} from ${other.name}.`;
    return simulation.differs ? 'Gives a different result from most conventions.' : '';
}

/** @param {Pane} leader whose run has just moved */
function update(leader = panes[0]) {
    showNotice('');
    for (const pane of panes) {
        const isAligned = pane === leader || pane.run.follow(leader.run);
        pane.setRemark(describeDifference(pane.run.simulation) +
                       (isAligned ? '' : ' The same point is not recorded; this is the nearest.'));
    }
    const {run} = panes[0], {steps, reason, status} = run.simulation;
    if (run.recording.windowEnds.length)
        showNotice(describeWindow(run));
    slider.max = String(steps);
    slider.value = String(run.step);
    const ending = run.step < steps ? '' : reason ? ', stopped' : `, exit status ${status}`;
    query('#position').textContent = `${formatNumber(run.step)} of ${formatNumber(steps)}${ending}`;
    // What is above can change the size of the panes.
    for (const pane of panes)
        pane.draw();
    drawSource(leader.run);
    drawOutput(SHOWN_OUTPUT_BYTES);
}

/** @param {Run} run */
function describeWindow({position, lastPosition, recording: {windowEnds, stepAt}}) {
    const from = (windowEnds.findLast((end) => end < position) ?? -1) + 1;
    const to = windowEnds.find((end) => end >= position) ?? lastPosition;
    return `This long run is recorded in ${
        windowEnds.length + 1} parts, dark under the timeline. This one has steps ${
        formatNumber(stepAt[from])} to ${formatNumber(stepAt[to])}; --record-step adds another.`;
}

/** @param {number} position */
function goToPosition(position) {
    panes[0].run.seek(position);
    update();
}

/** @type {Record<string, (run: Run) => number>} By the id of its button: where a move leads. */
const MOVES = {
    start: () => 0,
    end: (run) => run.lastPosition,
    next: (run) => run.position + 1,
    previous: (run) => run.position - 1,
    step: (run) => run.findPosition(1, (at) => run.startsLine(at)),
    back: (run) => run.findPosition(-1, (at) => run.startsLine(at)),
    over: (run) => run.findNextLine(),
    print: (run) =>
        run.findPosition(1, (at) => run.recording.outputAt[at] > run.recording.outputAt[at - 1]),
};

/** @type {Record<string, string>} */
const KEYS = {
    arrowright: 'step',
    arrowleft: 'back',
    arrowdown: 'next',
    arrowup: 'previous',
    home: 'start',
    end: 'end',
    o: 'over',
    p: 'print',
};

/** @param {number} line to run to: the next time that it starts, or else the first */
function runToLine(line) {
    const {run} = panes[0];
    for (let distance = 1; distance <= run.lastPosition + 1; distance++) {
        const position = (run.position + distance) % (run.lastPosition + 1);
        if (run.getLine(position) === line && run.startsLine(position)) {
            goToPosition(position);
            return;
        }
    }
    showNotice(`No instruction of line ${line} runs${
        run.recording.windowEnds.length ? ' in the recorded parts' : ''}.`);
}

/** @param {Run} run */
function colourSource(run) {
    /** @type {Map<string, {instance: FunctionInstance, first: number, last: number}>} */
    const extents = new Map();
    for (const {line, instance: index} of run.code) {
        const instance = run.instances[index];
        if (!line || !instance?.convention)
            continue;
        const {first, last} =
            extents.get(instance.name) ?? {first: instance.line || line, last: line};
        extents.set(instance.name,
                    {instance, first: Math.min(first, line), last: Math.max(last, line)});
    }
    // The shorter ones last, since a procedure may lie inside another.
    const longestFirst = [...extents.values()].sort((a, b) => b.last - b.first - a.last + a.first);
    for (const {instance, first, last} of longestFirst) {
        for (const line of sourceLines.slice(first - 1, last))
            line.style.setProperty('--colour', getColour(instance));
    }
}

function listChosen() {
    return choosers.filter(({value}) => value !== '').map(({value}) => Number(value));
}

async function showChosen() {
    const chosen = listChosen();
    document.body.ariaBusy = 'true';
    const loaded = await Promise.all(
        chosen.map(async (index, i) => panes[i]?.run.simulation === program.simulations[index]
                                           ? panes[i]
                                           : new Pane(await Run.load(index), update, linkLine)));
    if (String(chosen) !== String(listChosen()))
        return; // a later choice is being loaded
    if (panes.length && panes[0] !== loaded[0])
        loaded[0].run.follow(panes[0].run);
    panes = loaded;
    query('#panes').replaceChildren(...panes.map(({root}) => root));
    query('#panes').classList.toggle('paired', panes.length > 1);
    for (const {timeline} of panes)
        timeline.draw(panes.map((pane) => pane.timeline));
    colourSource(panes[0].run);
    update();
    document.body.ariaBusy = 'false';
}

function addListeners() {
    for (const [id, move] of Object.entries(MOVES))
        query(`#${id}`).addEventListener('click', () => goToPosition(move(panes[0].run)));
    // A list keeps the focus, and so the arrow keys, only while it is used from the keyboard.
    let usesPointer = false;
    document.addEventListener('pointerdown', () => usesPointer = true);
    document.addEventListener('keydown', (event) => {
        usesPointer = false;
        const move = MOVES[KEYS[event.key.toLowerCase()]];
        if (!move || event.ctrlKey || event.metaKey || event.altKey ||
            event.target instanceof HTMLSelectElement)
            return;
        event.preventDefault();
        goToPosition(move(panes[0].run));
    });
    for (const chooser of choosers) {
        chooser.addEventListener('change', () => {
            if (usesPointer)
                chooser.blur();
            showChosen();
        });
    }
    slider.addEventListener('input',
                            () => goToPosition(panes[0].run.findStep(Number(slider.value))));
    window.addEventListener('resize', () => update());
    sourceLines.forEach((line, i) => {
        line.addEventListener('click', () => runToLine(i + 1));
        line.addEventListener('mouseenter', () => linkLine(i + 1));
    });
    query('#source').addEventListener('mouseleave', () => linkLine(0));
}

async function startPage() {
    document.title = `${program.title} - nostack lab`;
    query('#title').textContent = program.title;
    for (const line of sourceLines)
        query('#source').append(line);
    choosers[1].add(new Option('nothing', ''));
    for (const chooser of choosers) {
        program.simulations.forEach(({name, description}, index) => {
            const option = new Option(description ? name : `${name} (cannot run)`, String(index));
            option.disabled = !description;
            chooser.add(option);
        });
    }
    drawLegend(query('#legend'));
    drawChart(query('#chart'), (index) => {
        choosers[0].value = String(index);
        showChosen();
        window.scrollTo(0, 0);
    });
    const runnable = program.simulations.filter(({description}) => description);
    if (!runnable.length) {
        showNotice('No convention can run this program: the table below says why.');
        return;
    }
    const first = runnable.find(({name}) => name === program.first) ?? runnable[0];
    choosers[0].value = String(program.simulations.indexOf(first));
    await showChosen();
    addListeners();
}

startPage();
