// One subject: what flows through it, and ways to use it.

import { subscribe } from "../../weir.js";
import { call, describe, pathOf, poll, report, requireName, streamOptions, url } from "../api.js";
import { button, card, carefulButton, h, setText } from "../dom.js";
import { format } from "../json.js";
import { count, rate, Rates } from "../numbers.js";
import { latest, pacer } from "../timing.js";
import { jsonBlock } from "../widgets/code.js";
import { facts } from "../widgets/facts.js";
import { publisher } from "../widgets/publisher.js";
import { snippetsCard } from "../widgets/snippets.js";
import { Tail } from "../widgets/tail.js";
import { Trend } from "../widgets/trend.js";
import { table } from "./table.js";

/** The tail asks for no more than this in a slice of time. Weir drops what it cannot keep up with. */
const BUDGET = { values: 50, milliseconds: 250 };
const BUFFER = 100;

/** @type {import("../app.js").View} */
export async function subject(place) {
  const { name, signal } = place;
  if (name.includes("*")) return table(place);
  requireName(name);
  const [path, query] = [pathOf("subject", name), new URLSearchParams({ subject: name })];
  const [tail, trend, outcome] = [new Tail(), new Trend(), h("output")];
  const nextRun = latest(signal);
  /** @type {string | undefined} */
  let lastEventId;
  const status = await describe("subject", name, signal);
  let blocks = status?.whenFull === "block";
  let wasDeleted = false;

  const follow = () =>
    report(outcome, async () => {
      const run = nextRun();
      setText(outcome, "");
      // Whatever waited for the tail in a subject that blocks would hold up its producers.
      const options = { from: -BUDGET.values, buffer: blocks ? 0 : BUFFER };
      const values = subscribe(url(`${path}/events`, options), {
        ...streamOptions(run),
        prefetch: BUDGET.values,
        lastEventId,
        onEvent(event) {
          lastEventId = event.id ?? lastEventId;
          tail.add(event);
          wasDeleted = event.type === "completion" &&
            JSON.parse(event.text).error?.code === "deleted";
          if (wasDeleted) lastEventId = undefined;
        },
      });
      const pace = pacer(BUDGET.values, BUDGET.milliseconds, run);
      for await (const value of values) {
        trend.add(value);
        await pace();
      }
    });
  const pause = button("Pause", () => {
    const isPausing = pause.textContent === "Pause";
    setText(pause, isPausing ? "Resume" : "Pause");
    return isPausing ? nextRun() : follow();
  }, { class: "small" });
  follow();
  /** @type {(status: {whenFull: string}) => void} */
  const adapt = ({ whenFull }) => {
    if (!wasDeleted && blocks === (whenFull === "block")) return;
    [blocks, wasDeleted] = [whenFull === "block", false];
    if (pause.textContent === "Pause") follow();
  };

  const remove = carefulButton("Delete", () =>
    report(outcome, async () => {
      nextRun();
      await call("DELETE", path, { signal });
      location.hash = "#/";
    }));
  const siblings = name.replace(/[^.]+$/, "*");
  const links = [
    status?.kind === "currentValue" &&
    h("a", { class: "button", href: `#/${pathOf("subject", siblings)}` }, `${siblings} as a table`),
    h("a", { class: "button", href: `#/workbench?${query}` }, "Build a pipeline"),
    h("a", { class: "button", href: `#/demand?${query}` }, "Take by hand"),
  ];
  return [
    h(
      "div",
      { class: "title" },
      h("h1", { class: "mono" }, name),
      h("div", { class: "row" }, ...links, remove),
    ),
    subjectFacts(name, adapt, signal),
    ...(status?.type ? [card("Type", [], jsonBlock(format(status.type)))] : []),
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "stack" },
        trend.element,
        card("Live tail", [pause], outcome, tail.element),
      ),
      h(
        "div",
        { class: "stack" },
        card("Publish", [], publisher(() => name, signal)),
        snippetsCard("subject", name),
      ),
    ),
  ];
}

/**
 * @param {string} name
 * @param {(status: any) => void} didSee
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
function subjectFacts(name, didSee, signal) {
  const rates = new Rates();
  /** @type {Record<string, (status: any) => string>} */
  const texts = {
    "Kind": ({ kind }) => kind,
    "State": ({ completion, blocked }) =>
      completion?.status ?? (blocked ? `blocks ${count(blocked)}` : "open"),
    "Rate": ({ published }) => rate(rates.update(name, published)),
    "Published": ({ published }) => count(published),
    "Retained": ({ retained, retain }) => `${count(retained)} of ${count(retain.values)}`,
    "When full": ({ whenFull }) => whenFull,
    "Signatures": ({ verify }) => verify?.scheme ?? "not checked",
    "Subscribers": ({ subscribers }) => count(subscribers),
    "Lag": ({ lag }) => count(lag),
    "Missed": ({ missed }) => count(missed),
  };
  const { element, show } = facts(texts);
  poll(500, signal, async () => {
    const status = await describe("subject", name, signal);
    if (status) didSee(status);
    show(status);
  });
  return element;
}
