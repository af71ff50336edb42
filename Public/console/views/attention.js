// What the overview leads with: whatever is stalled, holds values or is dying.

import { call } from "../api.js";
import { card, fill, h, linkTo, setText } from "../dom.js";
import { count, counted, size } from "../numbers.js";
import { errorText } from "../widgets/tail.js";

/**
 * @typedef {object} Concern
 * @property {string} state
 * @property {string} text
 * @property {string} [pipeline]
 * @property {string} [group]
 */

/** @type {Record<string, (item: any) => string>} By the lists of `GET /attention`, worst first. */
const TEXTS = {
  stalled: ({ error }) => `Is stuck on ${errorText(error)}`,
  holding: ({ bytes, blocked }) => {
    const costs = [
      bytes > 0 && `keeps ${size(bytes)} beyond retention`,
      blocked > 0 && `makes ${count(blocked)} ${blocked === 1 ? "publish" : "publishes"} wait`,
    ];
    return `Is behind, and ${costs.filter(Boolean).join(" and ")}.`;
  },
  failing: ({ attempt, error }) =>
    `Attempt ${count(attempt)} of a value failed with ${errorText(error)}`,
  dead: ({ dead }) => `Has ${counted(dead, "dead value")} to retry or drop.`,
};

/**
 * @param {(metric: string) => number} metric
 * @returns {Concern[]}
 */
function serverConcerns(metric) {
  const texts = [
    metric("weir_ready") === 0 && "Storage is failing, so publishes are refused. The log says why.",
    metric("weir_store_full") === 1 && "NATS is full. Delete subjects, or lower their retention.",
  ];
  return texts.flatMap((text) => text ? [{ state: "down", text }] : []);
}

/**
 * @param {AbortSignal} signal
 * @returns {{element: HTMLElement, refresh: (metric: (name: string) => number) => Promise<void>}}
 */
export function attention(signal) {
  const list = h("ul", { class: "concerns" });
  const more = h("p", { class: "faint" });
  const troubled = card("Needs attention", [], list, more);
  const calm = h("p", { class: "calm" }, "Nothing is stalled, holding values or dying.");
  /** @type {Map<string, HTMLElement>} Rows stay in place, so that the focus does. */
  let rows = new Map();

  /** @type {(concerns: Concern[]) => void} */
  const draw = (concerns) => {
    const before = rows;
    rows = new Map(concerns.map(({ state, text, pipeline, group }) => {
      const key = [state, pipeline, group, state === "down" && text].join(" ");
      const link = pipeline ? linkTo("pipeline", pipeline) : group && linkTo("group", group);
      const badge = h("span", { class: "badge", "data-state": state }, state);
      const row = before.get(key) ?? h("li", {}, badge, link || h("b", {}, "Weir"), h("p"));
      setText(row.children[2], text);
      return [key, row];
    }));
    if ([...rows.keys()].join() !== [...before.keys()].join()) fill(list, ...rows.values());
    troubled.hidden = rows.size === 0;
    calm.hidden = rows.size > 0;
  };
  return {
    element: h("div", { class: "attention" }, troubled, calm),
    async refresh(metric) {
      const reply = await call("GET", "attention", { signal });
      const concerns = serverConcerns(metric);
      let unlisted = 0;
      for (const [state, text] of Object.entries(TEXTS)) {
        const { items, total } = reply[state];
        for (const item of items) concerns.push({ ...item, state, text: text(item) });
        unlisted += total - items.length;
      }
      draw(concerns);
      setText(more, unlisted > 0 ? `And ${count(unlisted)} more.` : "");
    },
  };
}
