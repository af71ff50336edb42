// The latest events of a stream, newest first.

import { h } from "../dom.js";
import { clip } from "../json.js";
import { counted } from "../numbers.js";
import { coloured } from "./code.js";

const MAX_ROWS = 100;
const MAX_TEXT = 2000;

/**
 * @param {import("../../weir.js").Event} event
 * @returns {string | undefined} What a control event means, if it is worth telling.
 */
export function explain({ type, text }) {
  const data = JSON.parse(text);
  const error = (/** @type {{code: string, message?: string}} */ { code, message }) =>
    clip(message ? `${code}: ${message}` : code, 300);
  if (type === "gap") {
    return data.missed === null ? "Some values missed" : `${counted(data.missed, "value")} missed`;
  }
  if (type === "reset") return `Reset: ${data.reason}`;
  if (type === "warning") return `Skipped, ${error(data)}`;
  if (type === "completion") return data.error ? `Failed, ${error(data.error)}` : "Finished";
  return undefined;
}

export class Tail {
  #list = h("ol", { class: "tail", "aria-label": "Events, newest first", tabindex: 0 });
  #empty = h("p", { class: "empty" }, "Nothing yet. Values appear here as they are published.");
  element = h("div", {}, this.#empty, this.#list);

  /**
   * @param {import("../../weir.js").Event} event
   * @returns {void}
   */
  add(event) {
    const content = event.type === "value"
      ? h("code", {}, ...coloured(clip(event.text, MAX_TEXT)))
      : explain(event);
    if (!content) return;
    const time = h(
      "time",
      { title: "When it arrived here" },
      new Date().toTimeString().slice(0, 8),
    );
    this.#list.prepend(h("li", { class: event.type }, time, content));
    if (this.#list.childElementCount > MAX_ROWS) this.#list.lastElementChild?.remove();
    this.#empty.hidden = true;
  }
}
