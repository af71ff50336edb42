// The latest events of a subject or of a shared pipeline, newest first.

import { subscribe } from "../../weir.js";
import { report, streamOptions, url } from "../api.js";
import { button, card, h, setText } from "../dom.js";
import { clip } from "../json.js";
import { counted } from "../numbers.js";
import { latest, pacer } from "../timing.js";
import { coloured } from "./code.js";

const MAX_ROWS = 100;
const MAX_TEXT = 2000;
/** A tail asks for no more than this in a slice of time. Weir drops what it cannot keep up with. */
const BUDGET = { values: 50, milliseconds: 250 };
const BUFFER = 100;
/** The value is cut from the envelope's text, so that it shows exactly as it was published. */
const ENVELOPE = /^\{"id":"[^"]*","time":([^,]+),"value":(.*)\}$/s;

/**
 * @param {{code: string, message?: string, status?: number}} error
 * @returns {string}
 */
export function errorText({ code, message, status }) {
  return clip(message ? `${code}: ${message}` : `${code} ${status ?? ""}`.trim(), 300);
}

/**
 * @param {number} seconds Since the epoch.
 * @returns {HTMLElement} The local time, with its date unless that is today's.
 */
export function timeOf(seconds) {
  const date = new Date(seconds * 1000);
  const isToday = date.toDateString() === new Date().toDateString();
  const day = isToday
    ? ""
    : `${date.toLocaleDateString("en", { month: "short", day: "numeric" })} `;
  const exact = date.toISOString();
  return h("time", { datetime: exact, title: exact }, day + date.toTimeString().slice(0, 8));
}

/**
 * @param {import("../../weir.js").Event} event
 * @returns {string | undefined} What a control event means, if it is worth telling.
 */
export function explain({ type, text }) {
  const data = JSON.parse(text);
  if (type === "gap") {
    return data.missed === null ? "Some values missed" : `${counted(data.missed, "value")} missed`;
  }
  if (type === "reset") return `Reset: ${data.reason}`;
  if (type === "warning") return `Warning, ${errorText(data)}`;
  if (type === "completion") return data.error ? `Failed, ${errorText(data.error)}` : "Finished";
  return undefined;
}

export class Tail {
  /** @type {(value: unknown) => void} */
  onValue = () => {};

  #list = h("ol", { class: "tail", "aria-label": "Events, newest first", tabindex: 0 });
  #empty = h("p", { class: "empty" }, "Nothing yet. Values appear here as they come.");
  #outcome = h("output");
  #pause = button("Pause", () => this.#togglePause(), { class: "small" });
  #path;
  #blocks;
  #nextStream;
  #isPaused = false;
  #hasEnded = false;
  #timesOpenSinceEnd = 0;
  /** @type {string | undefined} */
  #lastEventId;

  /**
   * It begins to follow the log at once.
   * @param {string} title
   * @param {string} path Of the subject or the pipeline.
   * @param {boolean} blocks Whether the log makes producers wait for its readers.
   * @param {AbortSignal} signal
   */
  constructor(title, path, blocks, signal) {
    this.#path = path;
    this.#blocks = blocks;
    this.#nextStream = latest(signal);
    this.element = card(title, [this.#pause], this.#outcome, h("div", {}, this.#empty, this.#list));
    this.#follow();
  }

  /**
   * Subscribes again if the log's settings have changed, or a new log has replaced one that ended.
   * @param {boolean} blocks
   * @param {boolean} isOpen Whether the log that has the name now can take values.
   * @returns {void}
   */
  adapt(blocks, isOpen) {
    this.#timesOpenSinceEnd = this.#hasEnded && isOpen ? this.#timesOpenSinceEnd + 1 : 0;
    // The first report after the end may have been made before it.
    const isReplaced = this.#timesOpenSinceEnd > 1;
    if (!isReplaced && blocks === this.#blocks) return;
    this.#blocks = blocks;
    if (isReplaced) {
      this.#hasEnded = false;
      this.#lastEventId = undefined;
    }
    if (!this.#isPaused) this.#follow();
  }

  /** @returns {void} */
  stop() {
    this.#nextStream();
  }

  /** @returns {void} */
  #togglePause() {
    this.#isPaused = !this.#isPaused;
    setText(this.#pause, this.#isPaused ? "Resume" : "Pause");
    if (this.#isPaused) this.stop();
    else this.#follow();
  }

  /** @returns {void} */
  #follow() {
    report(this.#outcome, async () => {
      const signal = this.#nextStream();
      setText(this.#outcome, "");
      // Whatever waited for the tail in a log that blocks would hold up its producers.
      const query = { from: -BUDGET.values, buffer: this.#blocks ? 0 : BUFFER, envelope: true };
      const envelopes = subscribe(url(`${this.#path}/events`, query), {
        ...streamOptions(signal),
        prefetch: BUDGET.values,
        lastEventId: this.#lastEventId,
        onEvent: (event) => this.#add(event),
      });
      const pace = pacer(BUDGET.values, BUDGET.milliseconds, signal);
      for await (const { value } of envelopes) {
        this.onValue(value);
        await pace();
      }
    });
  }

  /**
   * @param {import("../../weir.js").Event} event
   * @returns {void}
   */
  #add(event) {
    this.#lastEventId = event.id ?? this.#lastEventId;
    this.#hasEnded = event.type === "completion";
    const row = h("li", { class: event.type });
    if (event.type === "value") {
      const [, time, value] = ENVELOPE.exec(event.text) ?? [];
      row.append(timeOf(Number(time)), h("code", {}, ...coloured(clip(value, MAX_TEXT))));
    } else {
      // A control event does not say when it happened.
      const text = explain(event);
      if (!text) return;
      if (event.type === "warning" && this.#countRepeat(text)) return;
      row.append(h("span", {}, text), h("b"));
    }
    this.#list.prepend(row);
    if (this.#list.childElementCount > MAX_ROWS) this.#list.lastElementChild?.remove();
    this.#empty.hidden = true;
  }

  /**
   * A stalled run repeats its warning with each attempt, which would push its output out of the list.
   * @param {string} text
   * @returns {boolean} Whether the newest row has the same text, and now counts it.
   */
  #countRepeat(text) {
    const [newest, times] = this.#list.firstElementChild?.children ?? [];
    if (newest?.textContent !== text) return false;
    setText(times, `${(parseInt(times.textContent ?? "") || 1) + 1} times`);
    return true;
  }
}
