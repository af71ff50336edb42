// A subscriber whose demand is worked by hand.

import { events } from "../../weir.js";
import { call, pathOf, report, streamOptions, url } from "../api.js";
import { button, card, field, form, h, select, setText } from "../dom.js";
import { count } from "../numbers.js";
import { latest } from "../timing.js";

const BUFFERS = { "": "all retained", 5: "5", 3: "3", 1: "1", 0: "0" };

export class Hand {
  #subject;
  #signal;
  #nextRun;
  #receive;
  /** The subscription's id, while there is one. */
  #id = "";
  /** @type {string | undefined} */
  #lastEventId;
  /** @type {number | "unlimited"} */
  #demand = 0;
  #hasEnded = false;

  #figure = h("b", { class: "figure" }, "0");
  #outcome = h("output");
  #buffer = select(BUFFERS, { "aria-label": "buffer", onchange: () => this.open(this.#demand) });
  #overflow = select(["dropOldest", "fail"], {
    "aria-label": "overflow",
    onchange: () => this.open(this.#demand),
  });
  #again = button("Subscribe again", () => this.open(0), { hidden: true });

  /**
   * @param {string} subject
   * @param {(event: import("../../weir.js").Event) => Promise<unknown> | void} receive
   * @param {AbortSignal} signal
   */
  constructor(subject, receive, signal) {
    this.#subject = subject;
    this.#receive = receive;
    this.#signal = signal;
    this.#nextRun = latest(signal);
    this.#buffer.value = "";
    const many = h("input", {
      type: "number",
      min: 1,
      max: 1e9,
      value: 5,
      required: true,
      "aria-label": "How many",
    });
    this.one = button("Request 1", () => this.#request(1), { class: "primary" });
    this.element = card(
      "Subscriber",
      [],
      h("p", { class: "reading" }, this.#figure, "values wanted"),
      h(
        "div",
        { class: "row" },
        this.one,
        form(
          { class: "joined" },
          () => this.#request(many.valueAsNumber),
          h("button", {}, "Request"),
          many,
        ),
        button("Unlimited", () => this.#request("unlimited")),
        // Demand cannot be taken back, but a stream can be resumed without any.
        button("Pause", () => this.open(0)),
      ),
      h("div", { class: "row" }, field("buffer", this.#buffer), field("overflow", this.#overflow)),
      h("div", { class: "row" }, this.#again, this.#outcome),
    );
  }

  /**
   * Subscribes where the last connection left off, or from now on if its stream ended.
   * @param {number | "unlimited"} demand
   * @returns {Promise<unknown>}
   */
  open(demand) {
    const signal = this.#nextRun();
    if (this.#hasEnded) this.#lastEventId = undefined;
    if (document.activeElement === this.#again) this.one.focus();
    [this.#id, this.#hasEnded, this.#again.hidden] = ["", false, true];
    this.#show(demand);
    setText(this.#outcome, "");
    const query = { demand, buffer: this.#buffer.value, overflow: this.#overflow.value };
    const address = url(`${pathOf("subject", this.#subject)}/events`, query);
    return report(this.#outcome, async () => {
      for await (
        const event of events(address, { ...streamOptions(signal), lastEventId: this.#lastEventId })
      ) {
        this.#lastEventId = event.id ?? this.#lastEventId;
        if (event.type === "subscription") this.#id = JSON.parse(event.text).id;
        await this.#receive(event);
      }
      signal.throwIfAborted();
      [this.#id, this.#hasEnded, this.#again.hidden] = ["", true, false];
      this.#show(0);
      return "The stream has ended.";
    });
  }

  /** @returns {Promise<number | undefined>} How many values wait for it, while it is subscribed. */
  async refresh() {
    const id = this.#id;
    if (!id) return undefined;
    const { items: [status] } = await call(
      "GET",
      url("subscriptions", { search: id, detail: true }),
      { signal: this.#signal },
    );
    if (status && id === this.#id) this.#show(status.demand);
    return status?.lag;
  }

  /**
   * @param {number | "unlimited"} more
   * @returns {Promise<unknown>}
   */
  #request(more) {
    if (!this.#id) return this.open(more);
    const options = { body: JSON.stringify(more), signal: this.#signal };
    return report(this.#outcome, async () => {
      this.#show((await call("POST", `subscriptions/${this.#id}/demand`, options)).demand);
    });
  }

  /**
   * @param {number | "unlimited"} demand
   * @returns {void}
   */
  #show(demand) {
    this.#demand = demand;
    setText(this.#figure, demand === "unlimited" ? "∞" : count(demand));
  }
}
