// A producer that counts into a scratch subject, and shows when it is made to wait.

import { sleep } from "../../weir.js";
import { call, describe, pathOf, patiently, url } from "../api.js";
import { button, card, h, segments, setText } from "../dom.js";
import { CAPACITY } from "../widgets/queue.js";

/** Milliseconds between values. */
const PACES = new Map([["Stop", Infinity], ["Slow", 1000], ["Fast", 200]]);

export class Producer {
  #subject;
  #signal;
  #whenFull = "dropOldest";
  #pace = 1000;
  #isDefined = false;
  #isPublishing = false;
  #figure = h("b", { class: "figure" }, "0");
  #state = h("p", { class: "state", role: "status" }, "Publishing");

  /**
   * @param {string} subject It lasts until the signal is aborted.
   * @param {AbortSignal} signal
   */
  constructor(subject, signal) {
    this.#subject = subject;
    this.#signal = signal;
    const paces = segments("Pace", [...PACES.keys()], (choice) => {
      this.#pace = PACES.get(choice) ?? Infinity;
      if (!this.#isPublishing) this.#tell(false);
    }, 1);
    const one = button("Publish 1", () => this.#publish());
    const reading = h("p", { class: "reading" }, this.#figure, "published");
    this.element = card(
      "Producer",
      [],
      reading,
      h("div", { class: "row" }, paces, one),
      this.#state,
    );
    this.policy = segments("When it is full", ["dropOldest", "block"], (choice) => {
      this.#whenFull = choice;
      patiently(() => this.define());
    });
    signal.addEventListener("abort", () => {
      if (this.#isDefined) {
        patiently(() => call("DELETE", pathOf("subject", subject), { keepalive: true }));
      }
    });
  }

  /** @returns {Promise<void>} */
  async define() {
    const body = JSON.stringify({
      durable: false,
      retain: { values: CAPACITY },
      whenFull: this.#whenFull,
    });
    this.#isDefined = true;
    await call("PUT", pathOf("subject", this.#subject), { body, signal: this.#signal });
  }

  /** @returns {Promise<void>} */
  async run() {
    for (let last = performance.now(); !this.#signal.aborted; await sleep(50, this.#signal)) {
      if (performance.now() - last < this.#pace) continue;
      await this.#publish();
      last = performance.now();
    }
  }

  /** @returns {Promise<void>} */
  async #publish() {
    if (this.#isPublishing) return;
    this.#isPublishing = true;
    await patiently(async () => {
      const signal = this.#signal;
      const status = await describe("subject", this.#subject, signal);
      // A restart may have forgotten it.
      if (status?.retain.values !== CAPACITY) await this.define();
      const number = (status?.published ?? 0) + 1;
      const notice = setTimeout(() => this.#whenFull === "block" && this.#tell(true, number), 250);
      const address = url(pathOf("subject", this.#subject), { wait: "1h" });
      await call("POST", address, { body: `${number}`, signal, mayWait: true }).finally(() =>
        clearTimeout(notice)
      );
      setText(this.#figure, `${number}`);
    });
    this.#isPublishing = false;
    this.#tell(false);
  }

  /**
   * @param {boolean} isBlocked
   * @param {number} [number]
   * @returns {void}
   */
  #tell(isBlocked, number) {
    const usual = this.#pace === Infinity ? "Stopped" : "Publishing";
    setText(this.#state, isBlocked ? `Blocked: its POST of ${number} waits for room` : usual);
    this.element.classList.toggle("blocked", isBlocked);
  }
}
