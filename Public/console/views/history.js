// Tries an edit on the server's retained values, and shows where it changes the output.

import { WeirError } from "../../weir.js";
import { call, report } from "../api.js";
import { card, field, fill, form, h } from "../dom.js";
import { clip } from "../json.js";
import { count, counted } from "../numbers.js";
import { latest } from "../timing.js";

const MAX_ROWS = 100;
const LONGEST_TEXT = 300;

/**
 * @typedef {{time: number, text: string}} Output What a run emitted, and when, in epoch milliseconds.
 * @typedef {{time: number, stored?: string, edited?: string}} Difference
 * @typedef {{start: number, end: number, events: Record<string, any>[]}} Reply
 */

/**
 * @param {Reply} reply
 * @param {number} end Values may have come between two simulations, so what is later is left out.
 * @returns {Output[]}
 */
function outputsOf({ start, events }, end) {
  return events.map(({ at, ...event }) => {
    const [[kind, data]] = Object.entries(event);
    const text = kind === "value"
      ? JSON.stringify(data)
      : `${kind} ${data === true ? "" : data?.code ?? data}`.trim();
    return { time: Math.round(start * 1e6 + at * 1000) / 1000, text };
  }).filter(({ time }) => time <= end * 1000);
}

/**
 * @param {Output[]} outputs
 * @returns {Map<number, string[]>}
 */
function byTime(outputs) {
  const texts = new Map();
  for (const { time, text } of outputs) {
    if (!texts.has(time)) texts.set(time, []);
    texts.get(time).push(text);
  }
  return texts;
}

/**
 * @param {string[]} texts
 * @param {string[]} others
 * @returns {string[]} Those that are left once each of the others has cancelled an equal one.
 */
function without(texts, others) {
  const counts = new Map();
  for (const text of others) counts.set(text, (counts.get(text) ?? 0) + 1);
  return texts.filter((text) => !(counts.get(text) > 0 && counts.set(text, counts.get(text) - 1)));
}

/**
 * @param {Output[]} stored
 * @param {Output[]} edited
 * @returns {Difference[]} For each moment, what only one of the two emitted then, side by side.
 */
function differences(stored, edited) {
  const [before, after] = [byTime(stored), byTime(edited)];
  const times = [...new Set([...before.keys(), ...after.keys()])].sort((a, b) => a - b);
  return times.flatMap((time) => {
    const [one, other] = [before.get(time) ?? [], after.get(time) ?? []];
    let [left, right] = [without(one, other), without(other, one)];
    const isReordered = left.length + right.length === 0 && `${one}` !== `${other}`;
    if (isReordered) [left, right] = [one, other];
    const length = Math.max(left.length, right.length);
    return Array.from({ length }, (_, row) => ({ time, stored: left[row], edited: right[row] }));
  });
}

/**
 * @param {Difference[]} rows
 * @returns {HTMLElement}
 */
function table(rows) {
  const cell = (/** @type {string | undefined} */ text) =>
    h(
      "td",
      {},
      text ? h("code", {}, clip(text, LONGEST_TEXT)) : h("span", { class: "faint" }, "–"),
    );
  const titles = ["Time", "Saved", "Edited"].map((title) => h("th", { scope: "col" }, title));
  const body = rows.map(({ time, stored, edited }) =>
    h(
      "tr",
      {},
      h("th", { scope: "row" }, new Date(time).toLocaleString()),
      cell(stored),
      cell(edited),
    )
  );
  return h(
    "table",
    { class: "list texts" },
    h("thead", {}, h("tr", {}, ...titles)),
    h("tbody", {}, ...body),
  );
}

/**
 * @param {unknown} stored The saved definition.
 * @param {import("../widgets/editor.js").Editor} editor
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function historyCard(stored, editor, signal) {
  const from = h("input", { class: "mono", value: "1h", size: 8, spellcheck: "false" });
  const outcome = h("output");
  const result = h("div");
  const nextTrial = latest(signal);

  const compare = async () => {
    const edited = editor.read();
    if (edited === undefined) throw new WeirError({ detail: "The definition is not JSON yet." });
    const options = { signal: nextTrial(), mayWait: true };
    /** @type {(pipeline: unknown) => Promise<Reply>} */
    const simulate = (pipeline) => {
      const body = JSON.stringify({ pipeline, history: { from: from.value.trim() } });
      return call("POST", "simulate", { ...options, body });
    };
    fill(result);
    fill(outcome, "Simulating…");
    const replies = [await simulate(stored), await simulate(edited)];
    const [before, after] = replies.map((reply) => outputsOf(reply, replies[0].end));
    const rows = differences(before, after);
    const totals = `The saved definition gave ${counted(before.length, "event")}, ` +
      `and the edited one ${count(after.length)}.`;
    if (rows.length === 0) return `${totals} They agree.`;
    fill(result, table(rows.slice(0, MAX_ROWS)));
    const shown = rows.length > MAX_ROWS ? `, of which these are the first ${MAX_ROWS}` : "";
    return `${totals} They differ in ${counted(rows.length, "place")}${shown}.`;
  };

  const hint = "Runs the saved and the edited definition on the retained values, each with fresh " +
    "state. It touches nothing. From takes a duration, -N for the last N values, a date, or start.";
  const controls = form(
    { class: "row" },
    () => report(outcome, compare),
    field("From", from),
    h("button", {}, "Try on history"),
  );
  return card("History", [controls], h("p", { class: "faint" }, hint), outcome, result);
}
