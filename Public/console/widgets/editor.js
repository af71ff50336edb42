// A text area for JSON, over a coloured copy of its text in which a fault can be marked.

import { fill, h, setText } from "../dom.js";
import { parse } from "../json.js";
import { spanAt, spans, SyntaxFault } from "../json-spans.js";
import { coloured } from "./code.js";

export class Editor {
  #input;
  #copy = h("pre", { "aria-hidden": "true" });
  #fault = h("p", { class: "fault", role: "alert" });

  /**
   * @param {string} label
   * @param {string} text
   * @param {() => void} didChange
   */
  constructor(label, text, didChange) {
    this.didChange = () => {
      this.#paint();
      didChange();
    };
    this.#input = h("textarea", {
      "aria-label": label,
      spellcheck: "false",
      autocapitalize: "off",
      autocomplete: "off",
      oninput: this.didChange,
      onkeydown: (event) => this.#keepIndent(event),
    }, text);
    this.element = h(
      "div",
      { class: "editor" },
      h("div", { class: "sheet" }, this.#copy, this.#input),
      this.#fault,
    );
    this.#paint();
  }

  /** @returns {string} */
  get text() {
    return this.#input.value;
  }

  /**
   * Replaces the text as typing would, so that it can be undone.
   * @param {string} text
   * @returns {void}
   */
  replace(text) {
    this.#input.focus({ preventScroll: true });
    this.#input.select();
    if (document.execCommand("insertText", false, text)) return;
    this.#input.value = text;
    this.didChange();
  }

  /** @returns {any} `undefined`, with the fault marked, if the text is not JSON. */
  read() {
    try {
      spans(this.text);
      return parse(this.text);
    } catch (error) {
      if (!(error instanceof SyntaxFault || error instanceof SyntaxError)) throw error;
      const last = Math.max(0, this.text.trimEnd().length - 1);
      const start = error instanceof SyntaxFault ? Math.min(error.offset, last) : 0;
      this.#paint({ start, end: start + 1 }, error.message);
      return undefined;
    }
  }

  /**
   * @param {string} pointer
   * @param {string} message
   * @returns {void}
   */
  markFault(pointer, message) {
    if (this.read() === undefined) return;
    const span = spanAt(spans(this.text), pointer);
    // Of a whole definition or a long operator, the first line is enough.
    const end = Math.min(span.end, `${this.text}\n`.indexOf("\n", span.start));
    this.#paint({ start: span.start, end }, message);
  }

  /**
   * @param {import("../json-spans.js").Span} [span]
   * @param {string} [message]
   * @returns {void}
   */
  #paint(span, message = "") {
    // The line break gives an empty last line its height.
    const text = `${this.text}\n`;
    this.#input.setAttribute("aria-invalid", `${span !== undefined}`);
    if (!span) {
      fill(this.#copy, ...coloured(text));
      return setText(this.#fault, "");
    }
    const [before, after] = [text.slice(0, span.start), text.slice(span.end)];
    const mark = h("mark", {}, text.slice(span.start, span.end));
    fill(this.#copy, ...coloured(before), mark, ...coloured(after));
    setText(this.#fault, `Line ${before.split("\n").length}: ${message}`);
    // Beside its line if there is room, and otherwise under it.
    const [width, right] = [this.element.clientWidth, mark.offsetLeft + mark.offsetWidth + 24];
    const [top, left] = width - right > 260
      ? [mark.offsetTop - 8, right]
      : [mark.offsetTop + mark.offsetHeight + 6, width * 0.4];
    this.#fault.style.setProperty("--top", `${top}px`);
    this.#fault.style.setProperty("--left", `${left}px`);
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {void}
   */
  #keepIndent(event) {
    if (event.key !== "Enter" || event.isComposing || event.ctrlKey || event.metaKey) return;
    const before = this.text.slice(0, this.#input.selectionStart);
    const indent = /^ */.exec(before.slice(before.lastIndexOf("\n") + 1))?.[0];
    if (document.execCommand("insertText", false, `\n${indent}`)) event.preventDefault();
  }
}
