// An `always` pipeline's real run: what it emits, whether it keeps up, and why it does not.

import { call, describe, isName, pathOf, poll, report, requireName, url } from "../api.js";
import { catalogue, COMPUTED, survey } from "../definitions.js";
import { button, card, field, fill, h, linkTo, select, setText } from "../dom.js";
import { clip, formatDefinition } from "../json.js";
import { count, elapsed, rate, Rates } from "../numbers.js";
import { Chart } from "../widgets/chart.js";
import { jsonBlock } from "../widgets/code.js";
import { facts } from "../widgets/facts.js";
import { List } from "../widgets/list.js";
import { snippetsCard } from "../widgets/snippets.js";
import { errorText, Tail, timeOf } from "../widgets/tail.js";
import { workbench } from "./workbench.js";

const LONGEST_TEXT = 300;
/** How many readings of the lag are charted. There is one a second. */
const HISTORY = 120;

/** @type {import("../app.js").View} A pipeline without an `always` run opens in the workbench. */
export async function pipeline(place) {
  const { name, signal } = place;
  if (name) requireName(name);
  const stored = name ? await describe("pipeline", name, signal) : undefined;
  if (stored?.definition.share?.connect !== "always") return workbench(place);

  const path = pathOf("pipeline", name);
  const known = await catalogue(signal);
  const tail = new Tail("Output", path, stored.definition.share.whenFull === "block", signal);
  const badge = h("span", { class: "badge", role: "status" });
  const trouble = h("p", { class: "notice bad", role: "status", hidden: true });
  const figures = runFacts();
  figures.element.classList.add("large");
  const lag = lagCard();
  const failures = failuresList(path, signal);
  const lead = h("p", { class: "lead" });
  const definition = h("div");
  let shownDefinition = "";

  /** @type {(status: any) => void} */
  const show = (status) => {
    const state = status?.status ?? "deleted";
    setText(badge, state);
    badge.dataset.state = state;
    setText(trouble, troubleOf(status));
    trouble.hidden = !trouble.textContent;
    figures.show(status);
    if (!status) return;
    const text = formatDefinition(status.definition);
    if (text === shownDefinition) return;
    shownDefinition = text;
    fill(definition, jsonBlock(text));
    fill(lead, ...summary(survey(status.definition, known)));
  };
  show({ ...stored, lag: undefined });
  poll(1000, signal, async () => {
    // Only a pipeline's own route gives the lag of its sources, and that fails if it has gone.
    const listed = await describe("pipeline", name, signal);
    const status = listed && { ...listed, lag: null, ...await call("GET", path, { signal }) };
    show(status);
    if (!status) return;
    lag.add(status.lag ?? 0);
    tail.adapt(status.definition.share?.whenFull === "block", status.status !== "finished");
    await failures.refresh();
  });

  const restart = restartPanel(path, signal);
  const edit = h("a", { class: "button", href: `#/workbench/${encodeURIComponent(name)}` }, "Edit");
  return [
    h(
      "div",
      { class: "title" },
      h("div", { class: "row" }, h("h1", { class: "mono" }, name), badge),
      h("div", { class: "row" }, restart.outcome, edit, restart.opener),
    ),
    lead,
    restart.element,
    trouble,
    figures.element,
    h("div", { class: "columns run" }, tail.element, lag.element),
    failures.element,
    h(
      "div",
      { class: "columns" },
      card("Definition", [], definition),
      snippetsCard("pipeline", name),
    ),
  ];
}

/**
 * @param {any} status Nothing if the pipeline has gone.
 * @returns {string} Empty if the run is well.
 */
function troubleOf(status) {
  if (!status) return "This pipeline has been deleted.";
  if (status.status !== "stalled") return "";
  const place = status.lastError.pointer ? ` (at ${status.lastError.pointer})` : "";
  return `The run has stalled on ${errorText(status.lastError)}${place}\n` +
    "It keeps its state and its input, and tries again at least once a minute. " +
    "Fix the cause or edit the pipeline, and it goes on by itself.";
}

/**
 * @param {import("../definitions.js").Survey} found
 * @returns {(Node | string)[]} Sentences that link to what the run reads and writes.
 */
function summary({ reads, pipelines, writes }) {
  /** @type {(name: string) => Node | string} */
  const subject = (name) =>
    name === COMPUTED ? "subjects that it computes" : linkTo("subject", name);
  /** @type {(start: string, parts: (Node | string)[]) => (Node | string)[]} */
  const sentence = (start, parts) =>
    parts.length ? [...parts.flatMap((part, index) => [index ? ", " : start, part]), ". "] : [];
  const named = [...pipelines].filter(isName).map((name) => linkTo("pipeline", name));
  return [
    ...sentence("Reads ", [...[...reads].map(subject), ...named]),
    ...sentence("Publishes to ", [...writes].map(subject)),
  ];
}

/** @returns {ReturnType<typeof facts>} */
function runFacts() {
  const rates = new Rates();
  return facts({
    "Lag": ({ lag }) => count(lag),
    "Emitting": ({ emitted }) => rate(rates.update("emitted", emitted ?? 0)),
    "Emitted": ({ emitted }) => count(emitted),
    "Calls in flight": ({ calls, status }) =>
      calls === null && status !== "finished" ? "on another node" : count(calls),
    "Oldest call": ({ longestCall }) =>
      typeof longestCall === "number" ? elapsed(longestCall) : "–",
    "Skipped": ({ skipped }) => count(skipped),
    "Subscribers": ({ subscribers }) => count(subscribers),
  });
}

/** @returns {{element: HTMLElement, add: (lag: number) => void}} */
function lagCard() {
  const chart = new Chart("The lag, since this page was opened");
  const note = h("span", { class: "faint" }, "Values that wait in its sources");
  /** @type {number[]} */
  const history = [];
  return {
    element: card("Lag", [note], chart.element),
    add(lag) {
      // A line needs two points.
      if (history.length === 0) history.push(lag);
      if (history.push(lag) > HISTORY) history.shift();
      chart.draw([history], 0);
    },
  };
}

/**
 * @param {string} path The pipeline's.
 * @param {AbortSignal} signal
 * @returns {List}
 */
function failuresList(path, signal) {
  const list = new List(
    {
      title: "Skipped values",
      path: `${path}/failures`,
      none: "It has skipped nothing.",
      headingTitle: "Time",
      opensAtEnd: true,
      key: ({ id }) => id,
      counter: () => 0,
      heading: ({ time }) => [timeOf(time)],
      columns: [
        {
          title: "Value",
          hint: "What the failing operator was given",
          text: ({ value }) => clip(JSON.stringify(value), LONGEST_TEXT),
        },
        { title: "Error", hint: "Why it was skipped", text: ({ error }) => errorText(error) },
      ],
    },
    signal,
    () => {},
  );
  list.table.classList.add("failures", "skipped");
  return list;
}

/**
 * @param {string} path The pipeline's.
 * @param {AbortSignal} signal
 * @returns {{element: HTMLElement, opener: HTMLElement, outcome: HTMLElement}}
 */
function restartPanel(path, signal) {
  const outcome = h("output");
  const from = select({ start: "the oldest retained values", now: "the next values" });
  const close = () => {
    element.hidden = true;
    opener.focus();
  };
  const restart = () =>
    report(outcome, async () => {
      close();
      await call("POST", url(`${path}/restart`, { from: from.value }), { signal });
      return "It has started again with fresh state.";
    });
  const element = h(
    "section",
    { class: "notice confirm", "aria-label": "Restart", hidden: true },
    h(
      "p",
      {},
      "A restart drops the run's state, its output and its skipped values. " +
        "Values that it reads again are published and sent to other servers again.",
    ),
    field("Start from", from),
    button("Drop the state and restart", restart, { class: "danger" }),
    button("Cancel", close),
  );
  const opener = button("Restart", () => {
    element.hidden = false;
    from.focus();
  }, { class: "danger" });
  return { element, opener, outcome };
}
