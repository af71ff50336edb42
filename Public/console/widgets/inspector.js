// Shows what the chosen marble stands for.

import { fill, h } from "../dom.js";
import { clip, format } from "../json.js";
import { count, duration } from "../numbers.js";
import { jsonBlock } from "./code.js";

const MAX_TEXT = 10_000;
const VERBS = {
  value: "emitted",
  finish: "finished",
  fail: "failed",
  gap: "missed values",
  reset: "was reset",
  warning: "warned",
};

export class Inspector {
  element = h("div", { class: "inspector", role: "status" });

  constructor() {
    this.clear();
  }

  /** @returns {void} */
  clear() {
    fill(
      this.element,
      h("p", { class: "faint" }, "Time runs to the right. Click a marble to see its value."),
    );
  }

  /**
   * @param {import("./lane.js").Marble} marble
   * @returns {void}
   */
  show({ lane, kind, events, total }) {
    const some = total > events.length ? `, of which these are the last ${events.length}` : "";
    const times = total > 1 ? ` ${count(total)} times${some}` : "";
    const rows = events.map((event) =>
      h(
        "li",
        {},
        h("time", {}, duration(event.at)),
        kind !== "finish" && jsonBlock(clip(format(event[kind]), MAX_TEXT)),
      )
    );
    fill(
      this.element,
      h("p", {}, h("b", {}, lane), ` ${VERBS[kind]}${times}`),
      h("ol", { tabindex: 0 }, ...rows),
    );
  }
}
