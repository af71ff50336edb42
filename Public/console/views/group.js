// One group: how its work is going, who is doing it, and the values that it has set aside.

import { call, describe, isName, pathOf, poll, report, requireName, url } from "../api.js";
import { button, card, carefulButton, fill, h, linkTo, setText } from "../dom.js";
import { clip, format } from "../json.js";
import { count, counted, rate, Rates } from "../numbers.js";
import { jsonBlock } from "../widgets/code.js";
import { facts } from "../widgets/facts.js";
import { List } from "../widgets/list.js";
import { snippetsCard } from "../widgets/snippets.js";
import { errorText } from "../widgets/tail.js";

const LONGEST_TEXT = 200;

/** @type {import("../app.js").View} */
export async function group({ name, signal }) {
  requireName(name);
  const [path, outcome] = [pathOf("group", name), h("output")];
  const first = await describe("group", name, signal);
  if (!first) {
    return [
      h("h1", { class: "mono" }, name),
      h("p", { class: "notice" }, "There is no such group."),
    ];
  }
  const [figures, workers, dead] = [groupFacts(), workersCard(), deadValues(path, signal)];
  const trouble = h("p", { class: "notice", role: "status", hidden: true });
  poll(1000, signal, async () => {
    // Only a group's own route lists its workers, and that fails if it has gone.
    const exists = await describe("group", name, signal);
    const status = exists && await call("GET", url(path, { detail: true }), { signal });
    figures.show(status);
    workers.show(status);
    setText(trouble, status?.lastFailure ? failureText(status.lastFailure) : "");
    trouble.hidden = !trouble.textContent;
    if (status) await dead.refresh();
  });

  const remove = carefulButton("Delete", () =>
    report(outcome, async () => {
      await call("DELETE", path, { signal });
      location.hash = "#/";
    }));
  const { subject, pipeline, push } = first;
  const source = pipeline
    ? linkTo("pipeline", pipeline)
    : isName(subject)
    ? linkTo("subject", subject)
    : h("code", {}, subject);
  return [
    h(
      "div",
      { class: "title" },
      h("h1", { class: "mono" }, name),
      h("div", { class: "row" }, outcome, remove),
    ),
    h(
      "p",
      { class: "lead" },
      push ? "Pushes the values of " : "Shares the values of ",
      source,
      ".",
    ),
    trouble,
    figures.element,
    ...dead.elements,
    h(
      "div",
      { class: "columns" },
      workers.element,
      push ? card("Receiver", [], jsonBlock(format(push))) : snippetsCard("group", name),
    ),
  ];
}

/**
 * @param {{attempt: number, error: {code: string, body?: string}}} failure
 * @returns {string}
 */
function failureText({ attempt, error }) {
  const reply = error.body ? `\nThe reply: ${clip(error.body, LONGEST_TEXT)}` : "";
  return `Attempt ${count(attempt)} of a pending value failed with ${errorText(error)}${reply}`;
}

/** @returns {ReturnType<typeof facts>} */
function groupFacts() {
  const rates = new Rates();
  return facts({
    "Waiting": ({ waiting }) => count(waiting),
    "Pending": ({ pending }) => count(pending),
    "Acked": ({ acked }) => count(acked),
    "Dead": ({ dead }) => count(dead),
    "Coming in": ({ waiting, pending, acked, dead }) =>
      rate(rates.update("all", waiting + pending + acked + dead)),
    "Being acked": ({ acked }) => rate(rates.update("acked", acked ?? 0)),
    "Time to ack": ({ ackWithin, push }) => push?.timeout ?? ackWithin,
    "Attempts": ({ attempts }) => String(attempts),
  });
}

/** @returns {{element: HTMLElement, show: (status: any) => void}} */
function workersCard() {
  const [list, note] = [h("ul", { class: "headlines" }), h("p", { class: "empty" })];
  /** @type {(worker: {id: string, out: number, prefetch: number | null}) => HTMLElement} */
  const line = ({ id, out, prefetch }) =>
    h(
      "li",
      {},
      h("code", { class: "faint id" }, id),
      prefetch ? ` A stream, with ${count(out)} of ${count(prefetch)} out` : " A take, waiting",
    );
  return {
    element: card("Workers", [], list, note),
    show(status) {
      const listed = status?.someWorkers ?? [];
      const unlisted = (status?.workers ?? 0) - listed.length;
      fill(list, ...listed.map(line));
      note.hidden = listed.length > 0 && unlisted <= 0;
      if (status?.push) {
        setText(note, `Weir posts up to ${counted(status.push.concurrency, "value")} at once.`);
      } else setText(note, unlisted > 0 ? `And ${count(unlisted)} more.` : "No worker is waiting.");
    },
  };
}

/**
 * @param {string} path The group's.
 * @param {AbortSignal} signal
 * @returns {{elements: HTMLElement[], refresh: () => Promise<void>}}
 */
function deadValues(path, signal) {
  const [outcome, shown] = [h("output"), h("div")];
  const inspector = card("Dead value", [
    button("Close", () => inspector.hidden = true, { class: "small" }),
  ], shown);
  inspector.hidden = true;

  /** @type {(action: "retry" | "drop", ids: string) => Promise<boolean>} */
  const act = (action, ids) =>
    report(outcome, async () => {
      const reply = await call("POST", `${path}/dead/${action}`, {
        body: JSON.stringify(ids),
        signal,
      });
      inspector.hidden = true;
      await list.refresh();
      return `${action === "retry" ? "Retried" : "Dropped"} ${counted(reply.count, "value")}.`;
    });
  /** @type {(item: any) => void} */
  const inspect = (item) => {
    fill(shown, jsonBlock(format({ ...item, rate: undefined })));
    inspector.hidden = false;
    inspector.scrollIntoView({ block: "nearest" });
  };
  const all = h(
    "div",
    { class: "row", hidden: true },
    button("Retry all", () => act("retry", "all")),
    carefulButton("Drop all", () => act("drop", "all")),
  );
  /** @type {List} */
  const list = new List(
    {
      title: "Dead values",
      path: `${path}/dead`,
      none: "No value is dead.",
      headingTitle: "Published",
      key: ({ id }) => id,
      counter: () => 0,
      heading: (item) => {
        const drop = carefulButton("Drop", () => act("drop", item.id));
        drop.classList.add("small");
        const tools = [
          button("Inspect", () => inspect(item), { class: "small" }),
          button("Retry", () => act("retry", item.id), { class: "small" }),
        ];
        return [
          new Date(item.time * 1000).toLocaleString(),
          h("div", { class: "row" }, ...tools, drop),
        ];
      },
      columns: [
        {
          title: "Value",
          hint: "As it was published",
          text: ({ value }) => clip(JSON.stringify(value), LONGEST_TEXT),
        },
        {
          title: "Error",
          hint: "Why its last attempt failed",
          text: ({ error }) => errorText(error),
        },
      ],
    },
    signal,
    () => all.hidden = list.items.length === 0,
  );
  list.table.classList.add("failures");
  list.element.append(all, outcome);
  return { elements: [list.element, inspector], refresh: () => list.refresh() };
}
