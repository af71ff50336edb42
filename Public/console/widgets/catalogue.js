// Every source and operator, to search, to read about and to use.

import { pathOf } from "../api.js";
import { OWN_FAMILY } from "../definitions.js";
import { button, card, h } from "../dom.js";
import { format } from "../json.js";
import { jsonBlock } from "./code.js";

/** @typedef {import("../definitions.js").Entry} Entry */

/**
 * @param {Entry} entry
 * @param {(entry: Entry) => void} insert
 * @returns {HTMLElement}
 */
function item(entry, insert) {
  const members = entry.members.map((member) => {
    const fallback = member.default === undefined ? "" : ` = ${JSON.stringify(member.default)}`;
    return h("li", {}, h("code", {}, member.name), ` ${member.type}${fallback}`);
  });
  const example = `#/workbench?${new URLSearchParams({ [entry.role]: entry.name })}`;
  return h(
    "details",
    { name: "entry" },
    h("summary", {}, h("b", {}, entry.name), h("span", {}, entry.summary)),
    entry.form !== "value" && members.length > 0 && h("ul", {}, ...members),
    entry.tryName &&
      h("p", { class: "faint" }, `${entry.tryName} fails the stream where this skips a value.`),
    jsonBlock(format(entry.example)),
    h(
      "div",
      { class: "row" },
      button(entry.role === "source" ? "Use as the source" : "Add", () => insert(entry), {
        class: "small",
      }),
      entry.testCase
        ? h("a", { href: example }, "Simulate its example")
        : h("a", { href: `#/${pathOf("pipeline", entry.name)}` }, "Open it"),
    ),
  );
}

/**
 * @param {Entry[]} entries
 * @param {(entry: Entry) => void} insert
 * @returns {HTMLElement}
 */
export function catalogueCard(entries, insert) {
  const heading = (/** @type {Entry} */ entry) =>
    entry.role === "source" ? "sources" : entry.family;
  const items = entries.map((entry) => ({ entry, element: item(entry, insert) }));
  const first = [OWN_FAMILY, "transforming", "filtering", "timing"];
  const families = [...new Set([...first, ...entries.map(heading)])].map((family) => {
    const own = items.filter(({ entry }) => heading(entry) === family);
    return {
      own,
      element: h(
        "div",
        { hidden: own.length === 0 },
        h("h3", {}, family),
        ...own.map(({ element }) => element),
      ),
    };
  });
  const none = h("p", { class: "empty", hidden: true }, "Nothing matches.");
  const search = h("input", {
    type: "search",
    placeholder: "Search",
    "aria-label": "Search the catalogue",
    oninput() {
      const text = search.value.trim().toLowerCase();
      for (const { entry, element } of items) {
        element.hidden = !`${entry.name} ${entry.tryName ?? ""} ${entry.summary}`.toLowerCase()
          .includes(text);
      }
      for (const { own, element } of families) {
        element.hidden = own.every((each) => each.element.hidden);
      }
      none.hidden = families.some(({ element }) => !element.hidden);
    },
  });
  const list = h("div", { class: "entries" }, ...families.map(({ element }) => element), none);
  const element = card("Catalogue", [search], list);
  element.classList.add("catalogue");
  return element;
}
