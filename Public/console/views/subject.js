// One subject: what flows through it, and ways to use it.

import { call, describe, pathOf, poll, report, requireName } from "../api.js";
import { card, carefulButton, fill, h } from "../dom.js";
import { format } from "../json.js";
import { count, rate, Rates } from "../numbers.js";
import { jsonBlock } from "../widgets/code.js";
import { facts } from "../widgets/facts.js";
import { publisher } from "../widgets/publisher.js";
import { snippetsCard } from "../widgets/snippets.js";
import { Tail } from "../widgets/tail.js";
import { Trend } from "../widgets/trend.js";
import { settingsPanel } from "./settings.js";
import { table } from "./table.js";

/** @type {import("../app.js").View} */
export async function subject(place) {
  const { name, signal } = place;
  if (name.includes("*")) return table(place);
  requireName(name);
  const [path, query] = [pathOf("subject", name), new URLSearchParams({ subject: name })];
  const status = await describe("subject", name, signal);
  const trend = new Trend();
  const tail = new Tail("Live tail", path, status?.whenFull === "block", signal);
  tail.onValue = (value) => trend.add(value);
  const settings = settingsPanel(path, signal);
  const { outcome } = settings;
  const type = h("div");
  const typeCard = card("Type", [], type);
  /** @type {(status: any) => void} */
  const showType = (status) => {
    const text = status?.type ? format(status.type) : "";
    typeCard.hidden = !text;
    if (type.textContent?.trim() !== text) fill(type, jsonBlock(text));
  };
  showType(status);
  /** @type {(status: any) => void} */
  const adapt = (status) => {
    tail.adapt(status.whenFull === "block", !status.completion);
    showType(status);
  };

  const remove = carefulButton("Delete", () =>
    report(outcome, async () => {
      tail.stop();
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
      h("div", { class: "row" }, outcome, ...links, settings.opener, remove),
    ),
    subjectFacts(name, adapt, signal),
    settings.element,
    typeCard,
    h(
      "div",
      { class: "columns" },
      h(
        "div",
        { class: "stack" },
        trend.element,
        tail.element,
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
