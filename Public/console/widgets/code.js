// JSON in colour, and text to copy.

import { token } from "../api.js";
import { button, h, setText } from "../dom.js";

const TOKEN = /("(?:[^"\\\n]|\\.)*"?)(\s*:)?|-?\d[\d.eE+-]*|true|false|null/g;
/** Colouring more than this would hold the page up. */
const MAX_COLOURED = 20_000;

/**
 * @param {string} text JSON, or part of it.
 * @returns {(Node | string)[]}
 */
export function coloured(text) {
  if (text.length > MAX_COLOURED) return [text];
  const nodes = [];
  let end = 0;
  for (const { 0: whole, 1: string, 2: colon, index = 0 } of text.matchAll(TOKEN)) {
    const kind = colon ? "key" : string ? "string" : "literal";
    nodes.push(text.slice(end, index), h("span", { class: `json-${kind}` }, string ?? whole));
    end = index + (string ?? whole).length;
  }
  return [...nodes, text.slice(end)];
}

/**
 * @param {string} text
 * @returns {HTMLPreElement}
 */
export function jsonBlock(text) {
  // A line that is too long goes on under its own beginning.
  const lines = text.split("\n").map((line) => {
    const element = h("span", { class: "hanging" }, ...coloured(`${line}\n`));
    element.style.setProperty("--indent", `${line.search(/\S|$/) + 2}ch`);
    return element;
  });
  return h("pre", { class: "code" }, ...lines);
}

/**
 * @param {string} text
 * @returns {HTMLElement}
 */
export function snippet(text) {
  const block = h("pre", { class: "code" }, text);
  const copy = button("Copy", async () => {
    try {
      await navigator.clipboard.writeText(text);
      setText(copy, "Copied");
    } catch {
      // A page on plain HTTP has no clipboard.
      getSelection()?.selectAllChildren(block);
      setText(copy, document.execCommand("copy") ? "Copied" : "Selected");
    }
    setTimeout(() => setText(copy, "Copy"), 1500);
  }, { class: "small" });
  return h("div", { class: "snippet" }, block, copy);
}

/**
 * @param {string} address
 * @param {string} [flags]
 * @returns {string} It names the token by its variable, so that no screen or clipboard holds that.
 */
export function curl(address, flags) {
  const quoted = /[^\w:/.@%-]/.test(address) ? `'${address.replaceAll("'", "%27")}'` : address;
  return ["curl", flags, token.get() && '-H "Authorization: Bearer $WEIR_TOKEN"', quoted].filter(
    Boolean,
  ).join(" ");
}
