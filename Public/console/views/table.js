// The subjects that match a pattern, as a live table of their newest values.

import { subscribe } from "../../weir.js";
import { report, streamOptions, url } from "../api.js";
import { card, fill, h, linkTo, setText } from "../dom.js";
import { clip } from "../json.js";
import { count, counted } from "../numbers.js";
import { pacer } from "../timing.js";
import { coloured } from "../widgets/code.js";

/** The table asks for no more than this in a slice of time. Of each subject, only the newest waits. */
const BUDGET = { values: 200, milliseconds: 250 };
const MAX_ROWS = 500;
const LONGEST_TEXT = 300;

/** @type {import("../app.js").View} */
export function table({ name: pattern, signal }) {
  /** @type {Map<string, HTMLTableRowElement>} */
  const rows = new Map();
  const [body, total, outcome] = [h("tbody"), h("span", { class: "faint" }), h("output")];
  const empty = h("p", { class: "empty" }, "No subject that matches has a value yet.");

  /** @type {(hasMore?: boolean) => void} */
  const tally = (hasMore) => {
    empty.hidden = rows.size > 0;
    setText(total, hasMore ? `Only ${count(MAX_ROWS)} are shown` : counted(rows.size, "subject"));
  };
  /** @type {(subject: string) => HTMLTableRowElement | undefined} */
  const addRow = (subject) => {
    if (rows.size >= MAX_ROWS) return void tally(true);
    const row = h("tr", {}, h("th", { scope: "row" }, linkTo("subject", subject)), h("td"));
    const [next] = [...rows.keys()].filter((other) => other > subject).sort();
    body.insertBefore(row, rows.get(next) ?? null);
    rows.set(subject, row);
    tally();
    return row;
  };

  report(outcome, async () => {
    const changes = subscribe(url("events", { subject: pattern, from: -1, buffer: 1 }), {
      ...streamOptions(signal),
      prefetch: BUDGET.values,
      onEnd({ subject = "", error }) {
        if (Object(error).code !== "deleted") return;
        rows.get(subject)?.remove();
        rows.delete(subject);
        tally();
      },
    });
    const pace = pacer(BUDGET.values, BUDGET.milliseconds, signal);
    for await (const { subject, value } of changes) {
      const cell = (rows.get(subject) ?? addRow(subject))?.cells[1];
      if (cell) fill(cell, h("code", {}, ...coloured(clip(JSON.stringify(value), LONGEST_TEXT))));
      await pace();
    }
  });

  const titles = ["Subject", "Newest value"].map((title) => h("th", { scope: "col" }, title));
  const element = h("table", { class: "list texts" }, h("thead", {}, h("tr", {}, ...titles)), body);
  return [
    h("div", { class: "title" }, h("h1", { class: "mono" }, pattern)),
    card("Live table", [total], outcome, element, empty),
  ];
}
