// Back-pressure by hand: a producer, the values that wait, and a subscriber that takes them.

import { call, describe, pathOf, patiently, poll, requireName, url } from "../api.js";
import { card, h, linkTo, setText } from "../dom.js";
import { parse } from "../json.js";
import { counted, rate, Rates } from "../numbers.js";
import { pacer } from "../timing.js";
import { stillMarble } from "../widgets/lane.js";
import { Queue } from "../widgets/queue.js";
import { explain } from "../widgets/tail.js";
import { Hand } from "./hand.js";
import { Producer } from "./producer.js";
import { loadedStops } from "./tour.js";

const MAX_RECEIVED = 120;

/** @type {import("../app.js").View} */
export async function demand({ query, signal }) {
  const given = query.get("subject");
  if (given !== null) requireName(given);
  const name = given ?? await scratchName(signal);
  const producer = given ? undefined : new Producer(name, signal);
  await producer?.define();

  const [queue, others] = [new Queue(), new Others()];
  const received = h("ol", { class: "received", "aria-label": "Received, oldest first" });
  const pace = pacer(50, 100, signal);
  const hand = new Hand(name, (event) => {
    if (producer) queue.account(event);
    const content = event.type === "value" ? stillMarble(parse(event.text)) : explain(event);
    if (content) received.append(h("li", { class: event.type }, content));
    if (received.childElementCount > MAX_RECEIVED) received.firstElementChild?.remove();
    return pace();
  }, signal);
  hand.open(0);
  producer?.run();

  poll(150, signal, async () => {
    const lag = await hand.refresh();
    const status = await describe("subject", name, signal);
    if (!status) return;
    // The scratch subject has one reader, and one reply gives numbers that belong together.
    if (producer) queue.draw(status.lag, status.subscribers > 0 ? status.published : undefined);
    else queue.draw(lag ?? 0);
    others.draw(status);
  });

  const lead =
    "Weir sends a value only when its subscriber has asked for one. The rest wait, and when there is " +
    "no more room, either the oldest are dropped and the subscriber is told, or the producer waits too.";
  const policy = producer
    ? h("div", { class: "field" }, h("span", {}, "whenFull"), producer.policy)
    : linkTo("subject", name);
  return [
    h("div", { class: "title" }, h("h1", {}, "Demand, by hand")),
    h("p", { class: "lead" }, lead),
    h(
      "div",
      { class: "relay" },
      (producer ?? others).element,
      card("Subject", [], queue.element, policy),
      hand.element,
    ),
    card("Received", [], received),
  ];
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<string>} Among the demo's names, if there are any, since those are never stored.
 */
async function scratchName(signal) {
  const hasDemo = (await loadedStops(signal)).some(({ id }) => id === "pressure");
  const prefix = hasDemo ? "demo.pressure.by-hand" : "console.by-hand";
  // A tab that crashed has left its own behind.
  const { items } = await call("GET", url("subjects", { match: `${prefix}.*` }), { signal });
  for (const { name, subscribers, durable } of items) {
    if (subscribers === 0 && !durable) {
      await patiently(() => call("DELETE", pathOf("subject", name), { signal }));
    }
  }
  return `${prefix}.${Math.random().toString(36).slice(2, 8)}`;
}

/** The producers of a subject that is not the page's own. */
class Others {
  #rates = new Rates();
  #figure = h("b", { class: "figure" }, "–");
  #state = h("p", { class: "state", role: "status" });
  element = card(
    "Producers",
    [],
    h("p", { class: "reading" }, this.#figure, "published"),
    this.#state,
  );

  /**
   * @param {{published: number, blocked: number}} status
   * @returns {void}
   */
  draw({ published, blocked }) {
    setText(this.#figure, rate(this.#rates.update("", published)));
    setText(
      this.#state,
      blocked ? `Blocked: ${counted(blocked, "request")} waiting for room` : "None is waiting",
    );
    this.element.classList.toggle("blocked", blocked > 0);
  }
}
