// A marble diagram that follows a run on the server, and scrolls with time.

import { subscribe } from "../../weir.js";
import { streamOptions, url } from "../api.js";
import { button, h, setText } from "../dom.js";
import { parse } from "../json.js";
import { count } from "../numbers.js";
import { pacer } from "../timing.js";
import { Marbles } from "./marbles.js";

const PIXELS_PER_MS = 0.14;
const MARGIN = 28;
/** The page takes no more than this in a slice of time. Values then wait, and traces are dropped. */
const BUDGET = { values: 100, events: 2000, milliseconds: 100 };

const isCalm = matchMedia("(prefers-reduced-motion: reduce)");

export class LiveMarbles {
  #marbles = new Marbles();
  #note = h("p", { class: "faint" });
  element = h("div", {}, this.#marbles.element, this.#note);
  pause = button("Pause", () => setText(this.pause, this.#isPaused ? "Pause" : "Resume"), {
    class: "small",
  });

  /** The latest event: its time in the run, when it arrived, and its place. */
  #last = { at: 0, arrival: 0, x: MARGIN };
  #nextSecond = 0;
  #left = 0;
  #width = 0;
  #undrawn = 0;
  #pointerMoved = -Infinity;
  #frame = 0;

  /** @param {AbortSignal} signal */
  constructor(signal) {
    this.#marbles.board.addEventListener(
      "pointermove",
      () => this.#pointerMoved = performance.now(),
    );
    const sizes = new ResizeObserver(() => this.#width = this.#marbles.width);
    sizes.observe(this.#marbles.board);
    // Frames stop while the tab is hidden, and old marbles must still go.
    const timer = setInterval(() => this.#draw(), 500);
    signal.addEventListener("abort", () => {
      sizes.disconnect();
      clearInterval(timer);
    });
  }

  /**
   * Shows the lanes of a definition, with nothing on them.
   * @param {any} definition
   * @returns {void}
   */
  reset(definition) {
    this.#marbles.reset(definition);
    this.#last = { at: 0, arrival: performance.now(), x: MARGIN };
    [this.#nextSecond, this.#left, this.#undrawn, this.#width] = [0, 0, 0, this.#marbles.width];
  }

  /**
   * Runs a definition for as long as its values are taken.
   * @param {any} definition
   * @param {AbortSignal} signal
   * @param {import("../../weir.js").Pacing & {query?: Record<string, string>}} [given]
   * @returns {AsyncGenerator<any, void, void>}
   */
  run(definition, signal, given = {}) {
    const { query, ...options } = given;
    const [paceValues, paceEvents] = [BUDGET.values, BUDGET.events].map((n) =>
      pacer(n, BUDGET.milliseconds, signal)
    );
    this.reset(definition);
    return subscribe(url("run", { ...query, trace: true }), {
      ...streamOptions(signal),
      prefetch: BUDGET.values,
      ...options,
      body: JSON.stringify(definition),
      onEvent: async (event) => {
        if (event.type === "subscription") this.reset(definition);
        if (event.type === "trace") this.#add(parse(event.text));
        await options.onEvent?.(event);
        await (event.type === "value" ? paceValues() : paceEvents());
      },
    });
  }

  /** @returns {boolean} */
  get #isPaused() {
    return this.pause.textContent !== "Pause";
  }

  /** @returns {number} A longer silence is cut out, so that the last marbles stay in sight. */
  get #longestSilence() {
    return Math.min(2000, this.#width * 0.4 / PIXELS_PER_MS);
  }

  /**
   * @param {{pointer: string, event: import("./lane.js").TimelineEvent, suppressed?: number}} trace
   * @returns {void}
   */
  #add({ pointer, event, suppressed = 0 }) {
    const silence = event.at - this.#last.at;
    const x = this.#advance(silence);
    if (silence > this.#longestSilence) {
      this.#marbles.mark(x - MARGIN, "", "break");
      this.#nextSecond = Math.ceil(event.at / 1000);
    }
    this.#last = { at: event.at, arrival: performance.now(), x };
    this.#undrawn += suppressed;
    this.#marbles.lanes.get(pointer)?.add(event, x, PIXELS_PER_MS);
    this.#drawSoon();
  }

  /**
   * Marks the seconds that have passed since the latest event.
   * @param {number} silence
   * @returns {number} The place that time has come to.
   */
  #advance(silence) {
    const { at, x } = this.#last;
    const shown = Math.min(silence, this.#longestSilence);
    for (; this.#nextSecond * 1000 <= at + shown; this.#nextSecond++) {
      this.#marbles.mark(
        x + (this.#nextSecond * 1000 - at) * PIXELS_PER_MS,
        `${count(this.#nextSecond)} s`,
      );
    }
    return x + shown * PIXELS_PER_MS;
  }

  /** @returns {void} */
  #drawSoon() {
    this.#frame ||= requestAnimationFrame(() => {
      this.#frame = 0;
      this.#draw();
    });
  }

  /** @returns {void} */
  #draw() {
    const [now, width] = [performance.now(), this.#width];
    const silence = isCalm.matches ? 0 : now - this.#last.arrival;
    const exact = Math.max(0, this.#advance(silence) + 2 * MARGIN - width);
    const live = isCalm.matches ? Math.ceil(exact / (width / 2)) * (width / 2) : exact;
    // It holds still for someone who is about to choose a marble.
    const isHeld = this.#isPaused || now - this.#pointerMoved < 1500 ||
      this.#marbles.board.matches(":focus-visible");
    if (!isHeld) this.#left = live;
    const left = this.#left;
    this.#marbles.draw(
      left,
      (x) => x > live - MARGIN || (x > left - MARGIN && x < left + width + MARGIN),
    );
    setText(
      this.#note,
      this.#undrawn ? `${count(this.#undrawn)} events came too fast to be drawn.` : "",
    );
    if (!isCalm.matches && silence < this.#longestSilence && this.element.isConnected) {
      this.#drawSoon();
    }
  }
}
