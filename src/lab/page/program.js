// The data that page.c embeds.
'use strict';
/* global readJson */
/* exported program, inflate, getColour, IS_ALGOL, CELL_BYTES, ROLE_WORK, ROLE_CALLING */

/**
 * @typedef {{name: string, type: number, bitOffset: number, bitCount: number}} Member
 * @typedef {{kind: string, bytes: number, element: number, members: Member[]}} Type
 * @typedef {{name: string, kind: string, type: number, at: number, relative: boolean,
 *            cells: number, pointeeName: ?string}} Region
 * @typedef {{name: string, convention: ?string, isCopy: boolean, onStack: boolean, line: number,
 *            regions: Region[]}} FunctionInstance
 * @typedef {{step: number, cell: number, overwrites: boolean, line: number, text: string,
 *            backtrace: string[], fatal: boolean}} Diagnostic
 * @typedef {[address: number, labels: string[], text: string, comment: string, line: number,
 *            role: number, instance: number]} InstructionFields
 * @typedef {{code: InstructionFields[], instances: FunctionInstance[], globals: Region[],
 *            registers: Record<string, number>, diagnostics: Diagnostic[], memory: number,
 *            addressCount: number, codeCells: number}} RunDescription
 * @typedef {{bytes: string, omittedAt: number, omittedBytes: number}} Output
 *
 * `description` is a compressed RunDescription, or null if the convention cannot run the program.
 * Runs with equal `result` have the same standard output and exit status.
 * @typedef {{name: string, summary: string, description: ?string, reason: string, steps: number,
 *            calling: number, code: number, data: number, stack: number, status: number,
 *            result: number, differs: boolean, output: number}} Simulation
 */

/**
 * @type {{title: string, lines: string[], types: Type[], simulations: Simulation[],
 *         outputs: Output[], first: string}}
 */
const program = readJson('program');

const CELL_BYTES = 4;
const ROLE_WORK = 0;
const ROLE_CALLING = 1;

// The translation of Algol 60 keeps what inner procedures use in a variable `record`, links records
// by `access_link`, and gives each thunk a `scope`. Its other cells are left out of the picture.
const IS_ALGOL = /\.a60$/i.test(program.title);

/** @param {string} text zlib's format, in base 64 */
async function inflate(text) {
    const compressed = Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
    const stream = new Blob([compressed]).stream().pipeThrough(new DecompressionStream('deflate'));
    return new Uint8Array(await new Response(stream).arrayBuffer());
}

/** @type {Map<string, string>} */
const colours = new Map();

/**
 * Each function has one colour, in the source, the listing and the memory.
 * @param {FunctionInstance | undefined} instance
 */
function getColour(instance) {
    if (!instance?.convention)
        return '#aab2bf';
    // Red is reserved for patched code.
    const colour =
        colours.get(instance.name) ?? `hsl(${25 + (185 + colours.size * 111) % 290}, 62%, 46%)`;
    colours.set(instance.name, colour);
    return colour;
}
