// The values that wait for a subscriber, with the next to go on the right.

import { fill, h, setText } from "../dom.js";
import { count, counted } from "../numbers.js";
import { stillMarble } from "./lane.js";

export const CAPACITY = 12;

export class Queue {
  #figure = h("b", { class: "figure" }, "0");
  #slots = Array.from({ length: CAPACITY }, () => h("li"));
  #dropped = h("p", { class: "state dropped" });
  element = h(
    "div",
    { class: "stack" },
    h("p", { class: "reading" }, this.#figure, "waiting"),
    h("ol", { class: "queue", "aria-hidden": "true" }, ...this.#slots),
    this.#dropped,
  );
  /** @type {number | undefined} The number of the last value that was received or told of. */
  #position = 0;
  #lastUntold = 0;

  /**
   * @param {import("../../weir.js").Event} event Of a subject that counts from 1.
   * @returns {void}
   */
  account({ type, text }) {
    if (type === "value") this.#position = Number(text);
    if (type === "gap" && this.#position !== undefined) this.#position += JSON.parse(text).missed;
    if (type === "reset") this.#position = 0;
    if (type === "completion") this.#position = undefined;
  }

  /**
   * @param {number} waiting
   * @param {number} [newest] Its number, if the values are those of a count.
   * @returns {void}
   */
  draw(waiting, newest) {
    setText(this.#figure, count(waiting));
    this.#slots.forEach((slot, index) => {
      const place = CAPACITY - 1 - index;
      const label = place >= waiting
        ? undefined
        : newest === undefined
        ? ""
        : `${newest - waiting + 1 + place}`;
      if (slot.firstChild?.textContent === label) return;
      fill(
        slot,
        label === "" ? h("span", { class: "marble value" }) : label && stillMarble(Number(label)),
      );
    });
    if (newest !== undefined) this.#position ??= newest - waiting;
    // A value that is on its way looks dropped for a moment, so this has to be seen twice.
    const untold = newest === undefined ? 0 : newest - waiting - (this.#position ?? 0);
    const sure = Math.min(untold, this.#lastUntold) > 0 ? untold : 0;
    this.#lastUntold = untold;
    setText(this.#dropped, sure ? `${counted(sure, "value")} dropped. A gap will say so.` : "");
  }
}
