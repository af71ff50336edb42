// The script of a simulation, as rows to edit.

import { isName } from "../api.js";
import { button, h, select } from "../dom.js";
import { parse } from "../json.js";

const ACTIONS = {
  value: "publish",
  finish: "finish",
  fail: "fail",
  request: "request",
  cancel: "cancel",
  connect: "connect",
  disconnect: "disconnect",
};

/** @typedef {Record<string, any> & {at: number}} Step */

export class Timeline {
  #list = h("ol", { class: "timeline" });
  /** @type {Map<Element, () => Step | string>} Each reads its row, or says what is wrong there. */
  #readers = new Map();
  #didChange;

  /**
   * @param {Step[]} steps
   * @param {() => void} didChange
   */
  constructor(steps, didChange) {
    this.#didChange = didChange;
    for (const step of steps) this.#add(step);
    const more = button("Add a step", () => {
      const known = [...this.#readers.values()].map((read) => read()).filter((step) =>
        typeof step !== "string"
      );
      const [last, model] = /** @type {(Step | undefined)[]} */ ([
        known.at(-1),
        known.filter((step) => "value" in Object(step)).at(-1),
      ]);
      this.#add({ subject: "in", value: 1, ...model, at: last ? last.at + 500 : 0 }).focus();
      didChange();
    }, { class: "small" });
    const titles = ["At (ms)", "Do", "Subject", "JSON"].map((title) => h("span", {}, title));
    const head = h("div", { class: "timeline-head", "aria-hidden": "true" }, ...titles);
    this.element = h("div", { oninput: didChange }, head, this.#list, more);
    this.more = more;
  }

  /** @returns {Step[] | string} In order of time, or the first mistake. */
  read() {
    const steps = [...this.#readers.values()].map((read) => read());
    const index = steps.findIndex((step) => typeof step === "string");
    if (index >= 0) return `Step ${index + 1}: ${steps[index]}`;
    return /** @type {Step[]} */ (steps).sort((a, b) => a.at - b.at);
  }

  /**
   * @param {Step} step
   * @returns {HTMLElement} Its first field.
   */
  #add(step) {
    const kind = Object.keys(ACTIONS).find((each) => each in step) ?? "value";
    const at = h("input", {
      type: "number",
      min: 0,
      step: "any",
      value: step.at,
      "aria-label": "At, in milliseconds",
    });
    const action = select(ACTIONS, { "aria-label": "Action", oninput: () => adapt() });
    action.value = kind;
    const text = { class: "mono", spellcheck: "false" };
    const subject = h("input", { ...text, value: step.subject ?? "in", "aria-label": "Subject" });
    const given = ["finish", "cancel"].includes(kind) ? 1 : step[kind];
    const value = h("input", { ...text, value: JSON.stringify(given), "aria-label": "JSON" });
    const remove = button("✕", () => {
      this.#readers.delete(row);
      row.remove();
      this.more.focus();
      this.#didChange();
    }, { class: "quiet", "aria-label": "Remove the step" });
    const row = h("li", {}, at, action, subject, value, remove);
    const adapt = () => {
      subject.disabled = !["value", "finish", "fail"].includes(action.value);
      value.disabled = ["finish", "cancel"].includes(action.value);
    };
    adapt();

    this.#readers.set(row, () => {
      if (!(at.valueAsNumber >= 0)) return "The time must be 0 or more.";
      if (!subject.disabled && !isName(subject.value)) return "That is not a subject's name.";
      try {
        const target = subject.disabled ? {} : { subject: subject.value };
        return {
          at: at.valueAsNumber,
          ...target,
          [action.value]: value.disabled || parse(value.value),
        };
      } catch {
        return "That is not JSON. Text needs double quotes.";
      }
    });
    this.#list.append(row);
    return at;
  }
}
