"use strict";
// Elements and words. Users' text only ever becomes a text node or an attribute's value.

function filled(node, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name.startsWith("on")) node.addEventListener(name.slice(2), value);
    else if (value !== undefined) node.setAttribute(name, value);
  }
  node.append(...children.flat().filter((child) => child));
  return node;
}

function element(tag, attributes = {}, ...children) {
  return filled(document.createElement(tag), attributes, children);
}

function shape(tag, attributes = {}, ...children) {
  return filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

// `control` is a select or an input.
function field(label, control) {
  control.setAttribute("autocomplete", "off"); // or Back restores its value, and not what it did
  return element("label", { class: "field" }, element("span", {}, label), control);
}

const bdi = (text) => element("bdi", {}, text);
const whole = (number) => number.toLocaleString("en");
const counted = (number, noun) => `${whole(number)} ${noun}${number === 1 ? "" : "s"}`;
const fixed = (value) => value.toFixed(2).replace("-0.00", "0.00").replace("-", "−");

function percent(share) {
  return share < 0.01 ? "<1%" : share > 0.99 ? ">99%" : `${Math.round(100 * share)}%`;
}

// Letters that Unicode does not split into a plain one and a mark.
const PLAIN_LETTERS = { ø: "o", ł: "l", đ: "d", ı: "i", ß: "ss", æ: "ae", œ: "oe" };

// For searching: no case, accents, hyphens, spaces or stops.
function plain(text) {
  const bare = text.normalize("NFKD").replace(/[\p{Mark}\p{Dash}\s_.'’]/gu, "").toLowerCase();
  return bare.replace(/[^ -~]/g, (letter) => PLAIN_LETTERS[letter] ?? letter);
}

async function unpacked(base64) {
  const text = atob(base64);
  const bytes = new Uint8Array(text.length);
  for (let n = 0; n < text.length; n++) bytes[n] = text.charCodeAt(n);
  const stream = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("deflate"));
  return new Response(stream).json();
}
