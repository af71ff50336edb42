// A line chart of the latest numbers.

import { h, setText, svg } from "../dom.js";

const [WIDTH, HEIGHT] = [600, 100];

export class Chart {
  #lines = svg("g");
  #high = h("span");
  #low = h("span");

  /** @param {string} label */
  constructor(label) {
    const shape = { viewBox: `0 -4 ${WIDTH} ${HEIGHT + 8}`, preserveAspectRatio: "none" };
    this.element = h(
      "div",
      { class: "chart" },
      svg("svg", { ...shape, role: "img", "aria-label": label }, this.#lines),
      h("div", { class: "scale" }, this.#high, this.#low),
    );
  }

  /**
   * @param {number[][]} series Of one length, oldest first.
   * @param {number[]} included Numbers that the scale must take in.
   * @returns {void}
   */
  draw(series, ...included) {
    const all = [...series.flat(), ...included];
    const [low, high] = [Math.min(...all), Math.max(...all)];
    // Halved, so that the range of the largest doubles does not overflow.
    const height = (/** @type {number} */ value) =>
      high === low
        ? (included.length ? 1 : 0.5)
        : (high / 2 - value / 2) / (high / 2 - low / 2) || 0;
    this.#lines.replaceChildren(...series.map((values, index) => {
      const step = WIDTH / Math.max(1, values.length - 1);
      const points = values.map((value, x) =>
        `${(x * step).toFixed(1)},${(height(value) * HEIGHT).toFixed(1)}`
      );
      return svg("polyline", { class: `series-${index}`, points: points.join(" ") });
    }));
    setText(this.#high, all.length ? `${+high.toPrecision(6)}` : "");
    setText(this.#low, all.length ? `${+low.toPrecision(6)}` : "");
  }
}
