// One line of a marble diagram: what one source or operator emitted.

import { nameAndArgument } from "../definitions.js";
import { h, setText } from "../dom.js";
import { clip, isObject } from "../json.js";
import { duration } from "../numbers.js";

/** Events nearer than this, in pixels, share a marble. That bounds the work however fast they come. */
export const SPACING = 34;
const KEPT_IN_MARBLE = 20;
const KINDS = /** @type {const} */ (["value", "finish", "fail", "gap", "reset", "warning"]);
const SIGNS = { finish: "", fail: "✕", gap: "gap", reset: "reset", warning: "!" };

/**
 * @typedef {typeof KINDS[number]} Kind
 * @typedef {{at: number} & Partial<Record<Kind, any>>} TimelineEvent
 *
 * @typedef {object} Marble
 * @property {string} lane
 * @property {Kind} kind
 * @property {number} x
 * @property {TimelineEvent[]} events The last few.
 * @property {number} total
 * @property {HTMLButtonElement} element
 * @property {HTMLElement} [bar] For a window, a bar of its length that ends at the marble.
 */

/**
 * @param {unknown} value
 * @returns {value is {key: unknown, start: number, end: number, value: unknown}} As `bucket` emits.
 */
function isWindow(value) {
  return isObject(value) && `${Object.keys(value)}` === "key,start,end,value" &&
    typeof value.start === "number" && value.end > value.start;
}

/**
 * @param {unknown} value
 * @returns {string} The few characters that fit on a marble.
 */
function gist(value) {
  if (typeof value === "number") {
    return clip(`${Math.abs(value) < 100 ? +value.toPrecision(3) : Math.round(value)}`, 5);
  }
  if (typeof value === "string") return value ? clip(value, 5) : '""';
  if (isWindow(value)) return gist(value.value);
  if (Array.isArray(value)) {
    return clip(JSON.stringify(value.slice(0, 3)), 6).replace(/.*…/, `[${value.length}]`);
  }
  if (!isObject(value)) return clip(JSON.stringify(value), 5);
  const plain = Object.values(value).find((member) => ["number", "string"].includes(typeof member));
  return plain === undefined ? "{…}" : gist(plain);
}

/**
 * @param {unknown} value
 * @returns {number} The same for the same value, so that it can be followed from lane to lane.
 */
function hue(value) {
  return [...JSON.stringify(value).slice(0, 200)].reduce(
    (sum, each) => (sum * 31 + each.charCodeAt(0) * 47) % 360,
    0,
  );
}

/**
 * @param {unknown} value
 * @returns {HTMLElement} A marble for use outside a diagram.
 */
export function stillMarble(value) {
  const element = h(
    "span",
    { class: "marble value", title: clip(JSON.stringify(value), 300) },
    gist(value),
  );
  element.style.setProperty("--hue", `${hue(value)}`);
  return element;
}

/**
 * @param {{start: number, end: number}} window
 * @param {number} x Where it ends.
 * @param {number} scale
 * @returns {HTMLElement}
 */
function bar(window, x, scale) {
  const width = Math.min(x, (window.end - window.start) * 1000 * scale);
  const element = h("span", { class: "window", "aria-hidden": "true" });
  Object.assign(element.style, { left: `${x - width}px`, width: `${width}px` });
  element.style.setProperty("--hue", `${hue(window)}`);
  return element;
}

export class Lane {
  /** @type {Marble[]} */
  marbles = [];
  track = h("div", { class: "track" });
  /** @type {Set<Marble>} */
  #changed = new Set();

  /** @param {unknown} use The source or the operator. */
  constructor(use) {
    const [name, argument] = nameAndArgument(use);
    this.name = name;
    const telling = (isObject(argument) ? Object.values(argument) : [argument]).find((each) =>
      typeof each === "string" && each.length > 1
    );
    const text = clip(telling ?? JSON.stringify(argument) ?? "", 300);
    const label = h("div", { class: "label", title: text }, h("b", {}, name), h("code", {}, text));
    const line = h("div", { class: "line" }, this.track);
    this.element = h("div", { class: "lane", role: "group", "aria-label": name }, label, line);
  }

  /**
   * @param {TimelineEvent} event
   * @param {number} x
   * @param {number} scale Pixels for each millisecond.
   * @returns {void}
   */
  add(event, x, scale) {
    const kind = KINDS.find((each) => each in event);
    if (!kind) return;
    const near = this.marbles.slice(-KINDS.length).reverse().filter((each) => x - each.x < SPACING);
    let marble = near.find((each) => each.kind === kind);
    if (!marble) {
      const covered = (kind === "finish" || kind === "fail") &&
        near.find((each) => each.kind === "value");
      const element = h("button", { type: "button", class: `marble ${kind}`, tabindex: -1 });
      marble = {
        lane: this.name,
        kind,
        x: covered ? covered.x + SPACING : x,
        events: [],
        total: 0,
        element,
      };
      element.style.left = `${marble.x}px`;
      if (this.name === "bucket" && isWindow(event.value)) marble.bar = bar(event.value, x, scale);
      this.marbles.push(marble);
    }
    marble.total++;
    if (marble.events.push(event) > KEPT_IN_MARBLE) marble.events.shift();
    this.#changed.add(marble);
  }

  /**
   * @param {(x: number) => boolean} isWanted Other marbles are dropped.
   * @returns {void}
   */
  draw(isWanted) {
    for (const { element, bar } of this.marbles.filter(({ x }) => !isWanted(x))) {
      element.remove();
      bar?.remove();
    }
    this.marbles = this.marbles.filter(({ x }) => isWanted(x));
    for (const { kind, events, total, element, bar, x } of this.#changed) {
      if (!isWanted(x)) continue;
      const last = events[events.length - 1];
      setText(element, kind === "value" ? gist(last.value) : SIGNS[kind]);
      if (kind === "value") element.style.setProperty("--hue", `${hue(last.value)}`);
      if (total > 1) element.dataset.count = total > 99 ? "99+" : `${total}`;
      element.setAttribute(
        "aria-label",
        `${kind} ${kind === "value" ? element.textContent : ""} at ${duration(last.at)}`,
      );
      if (!element.parentNode) this.track.append(element);
      if (bar && !bar.parentNode) this.track.prepend(bar);
    }
    this.#changed.clear();
  }
}
