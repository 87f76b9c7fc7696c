// DOM helpers for both pages. Strings only ever become text nodes.
'use strict';
/* exported query, readJson, createElement, createButton, createShape, formatNumber */

/** @param {string} selector @param {ParentNode} [root] */
function query(selector, root = document) {
    return /** @type {HTMLElement} */ (root.querySelector(selector));
}

/** @param {string} id of a script element */
function readJson(id) {
    return JSON.parse(query(`#${id}`).textContent);
}

/** @param {string} tag @param {string} className @param {(Node | string)[]} children */
function createElement(tag, className, ...children) {
    const element = document.createElement(tag);
    element.className = className;
    element.append(...children);
    return element;
}

/** @param {string} className @param {() => void} onClick @param {(Node | string)[]} children */
function createButton(className, onClick, ...children) {
    const button = createElement('button', className, ...children);
    button.addEventListener('click', onClick);
    return button;
}

/**
 * @param {string} tag of an SVG element
 * @param {Record<string, string | number>} attributes
 * @param {(Node | string)[]} children
 */
function createShape(tag, attributes, ...children) {
    const shape = document.createElementNS('http://www.w3.org/2000/svg', tag);
    for (const [name, value] of Object.entries(attributes))
        shape.setAttribute(name, String(value));
    shape.append(...children);
    return shape;
}

const NUMBER_FORMAT = new Intl.NumberFormat('en-US');

/** @param {number} number */
function formatNumber(number) {
    return NUMBER_FORMAT.format(number);
}
