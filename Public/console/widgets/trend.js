// Charts values that are numbers, or a member of theirs that is.

import { card, h, select } from "../dom.js";
import { isObject } from "../json.js";
import { Chart } from "./chart.js";

const POINTS = 200;
const MAX_MEMBERS = 20;

export class Trend {
  /** @type {Map<string, number[]>} By the member's path. */
  #series = new Map();
  #chart = new Chart("The latest numbers");
  #member = select([], { "aria-label": "Member to chart", onchange: () => this.#draw() });
  #frame = 0;
  element = card("Trend", [this.#member], this.#chart.element);

  constructor() {
    this.element.hidden = true;
  }

  /**
   * @param {unknown} value
   * @returns {void}
   */
  add(value) {
    const members = isObject(value) ? Object.entries(value).slice(0, 100) : [["", value]];
    for (const [key, number] of members) {
      if (typeof number !== "number" || !Number.isFinite(number)) continue;
      const path = `.${key}`;
      if (!this.#series.has(path) && this.#series.size < MAX_MEMBERS) {
        this.#series.set(path, []);
        this.#member.append(h("option", { value: path }, path));
      }
      const series = this.#series.get(path);
      if (series && series.push(number) > POINTS) series.shift();
    }
    this.#frame ||= requestAnimationFrame(() => this.#draw());
  }

  /** @returns {void} */
  #draw() {
    const series = this.#series.get(this.#member.value) ?? [];
    this.#frame = 0;
    this.element.hidden = [...this.#series.values()].every(({ length }) => length < 2);
    this.#member.hidden = this.#series.size === 1 && this.#series.has(".");
    this.#chart.draw([series]);
  }
}
