// One of Weir's lists as a live table, a page at a time.

import { call, patiently, url } from "../api.js";
import { button, card, fill, h, setText } from "../dom.js";
import { count, Rates } from "../numbers.js";

const PAGE_SIZE = 20;

/**
 * @typedef {object} Column
 * @property {string} title
 * @property {string} hint
 * @property {(item: any) => string} text An item has its `rate` too.
 * @property {(item: any) => boolean} [isAlarming]
 * @property {boolean} [isMinor] A narrow screen does without it.
 *
 * @typedef {object} Shape
 * @property {string} title
 * @property {string} path
 * @property {string} none What an empty list says.
 * @property {(item: any) => string} key
 * @property {(item: any) => number} counter What `rate` is the rate of.
 * @property {string} [headingTitle] The first column's, if it is not "Name".
 * @property {(item: any) => (Node | string)[]} heading A row's first cell, which never changes.
 * @property {boolean} [opensAtEnd] For a log: it shows the latest page, newest first, until the user
 *   asks for all.
 * @property {Column[]} columns
 */

export class List {
  /** @type {any[]} */
  items = [];
  /** @type {number | undefined} */
  total;

  #shape;
  #signal;
  #search = "";
  /** @type {string[]} The key after which each later page begins, up to the one shown. */
  #trail = [];
  /** @type {string | null} */
  #next = null;
  #isAtEnd;
  #rates = new Rates();
  /** @type {Map<string, HTMLTableRowElement>} */
  #rows = new Map();
  #body = h("tbody");
  #range = h("span", { class: "faint range" });
  #empty = h("p", { class: "empty", hidden: true });
  #back = button("Previous", () => this.#turn(this.#trail.slice(0, -1)), { class: "small" });
  #on = button("Next", () => this.#next && this.#turn([...this.#trail, this.#next]), {
    class: "small",
  });
  #scope = button("Show all", () => this.#toggleScope(), { class: "small" });

  /**
   * @param {Shape} shape
   * @param {AbortSignal} signal
   * @param {() => void} didChange
   */
  constructor(shape, signal, didChange) {
    this.#shape = shape;
    this.#signal = signal;
    this.#isAtEnd = shape.opensAtEnd ?? false;
    this.didChange = didChange;
    const titles = shape.columns.map(({ title, hint, isMinor }) =>
      h("th", { scope: "col", title: hint, class: isMinor && "minor" }, title)
    );
    const firstTitle = h("th", { scope: "col" }, shape.headingTitle ?? "Name");
    const head = h("thead", {}, h("tr", {}, firstTitle, ...titles));
    this.table = h("table", { class: "list" }, head, this.#body);
    const tools = [this.#range, this.#back, this.#on, shape.opensAtEnd && this.#scope];
    this.element = card(shape.title, tools, this.table, this.#empty);
  }

  /**
   * @param {string} text
   * @returns {void}
   */
  search(text) {
    this.#search = text;
    this.#turn([]);
  }

  /** @returns {Promise<void>} */
  async refresh() {
    const [trail, search] = [this.#trail, this.#search];
    const isPattern = /^([\w:@-]+\.|\*\.)*([\w:@-]+|\*\*?)$/.test(search) && search.includes("*");
    const query = { [isPattern ? "match" : "search"]: search.slice(0, 200), after: trail.at(-1) };
    const from = this.#isAtEnd ? -PAGE_SIZE : undefined;
    const target = url(this.#shape.path, { ...query, from, limit: PAGE_SIZE, detail: true });
    const { items, next, total } = await call("GET", target, { signal: this.#signal });
    if (trail !== this.#trail) return;
    if (items.length === 0 && trail.length > 0) return this.#turn(trail.slice(0, -1));
    for (const item of items) {
      item.rate = this.#rates.update(this.#shape.key(item), this.#shape.counter(item));
    }
    this.items = this.#isAtEnd ? items.reverse() : items;
    this.#next = this.#isAtEnd ? null : next;
    this.total = total;
    this.#draw();
    this.didChange();
  }

  /** @returns {void} */
  #toggleScope() {
    this.#isAtEnd = !this.#isAtEnd;
    setText(this.#scope, this.#isAtEnd ? "Show all" : "Show the latest");
    // The order turns round, so no row can stay in place.
    this.#rows.clear();
    fill(this.#body);
    this.#turn([]);
  }

  /**
   * @param {string[]} trail
   * @returns {void}
   */
  #turn(trail) {
    [this.#trail, this.#next] = [trail, null];
    patiently(() => this.refresh());
  }

  /** @returns {void} Rows stay in place, so that the focus does. */
  #draw() {
    const { key, heading, columns, none } = this.#shape;
    const keys = new Set(this.items.map(key));
    for (const [old, row] of this.#rows) {
      if (!keys.has(old) && this.#rows.delete(old)) row.remove();
    }
    this.items.forEach((item, index) => {
      const row = this.#rows.get(key(item)) ?? h("tr");
      if (row.cells.length === 0) {
        const cells = columns.map(({ isMinor }) => h("td", { class: isMinor && "minor" }));
        fill(row, h("th", { scope: "row" }, ...heading(item)), ...cells);
        this.#rows.set(key(item), row);
        this.#body.insertBefore(row, this.#body.rows[index] ?? null);
      }
      columns.forEach(({ text, isAlarming }, column) => {
        const cell = row.cells[column + 1];
        setText(cell, text(item));
        cell.classList.toggle("faint", /^(0|0\/s|–)$/.test(text(item)));
        cell.classList.toggle("alarming", isAlarming?.(item) ?? false);
      });
    });
    const first = this.#trail.length * PAGE_SIZE;
    const isPaged = first > 0 || this.#next !== null;
    const shown = isPaged ? `${count(first + 1)}–${count(first + this.items.length)}` : "";
    const total = this.total === undefined ? "" : count(this.total);
    setText(this.#range, [shown, total].filter(Boolean).join(" of "));
    this.#scope.hidden = this.#isAtEnd && this.items.length < PAGE_SIZE;
    this.#back.hidden = this.#on.hidden = !isPaged;
    this.#back.setAttribute("aria-disabled", `${first === 0}`);
    this.#on.setAttribute("aria-disabled", `${this.#next === null}`);
    this.table.hidden = this.items.length === 0;
    this.#empty.hidden = this.items.length > 0;
    setText(this.#empty, this.#search ? "Nothing matches." : none);
  }
}
