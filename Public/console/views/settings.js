// Edits a subject's settings.

import { call, readWithTag, report } from "../api.js";
import { button, card, field, fill, form, h, select } from "../dom.js";
import { formatDefinition, isObject } from "../json.js";
import { counted, size } from "../numbers.js";
import { Editor } from "../widgets/editor.js";

/** The members of a subject's description that are not settings. */
const FIGURES = ["name", "published", "retained", "subscribers", "lastId", "completion"];

/**
 * @param {string} path The subject's.
 * @param {AbortSignal} signal
 * @returns {{element: HTMLElement, opener: HTMLElement, outcome: HTMLElement}}
 */
export function settingsPanel(path, signal) {
  const outcome = h("output");
  const content = h("div");
  const element = card("Settings", [], content);
  element.hidden = true;
  /** @type {(message?: string) => void} */
  const close = (message = "") => {
    element.hidden = true;
    outcome.textContent = message;
    opener.focus();
  };
  const opener = button("Settings", () =>
    report(outcome, async () => {
      const { body, tag } = await readWithTag(path, signal);
      fill(content, settingsForm(body, tag, path, close, signal));
      element.hidden = false;
      content.querySelector("select")?.focus();
    }));
  return { element, opener, outcome };
}

/**
 * @param {string} text
 * @returns {number | string} Other text is sent as it is, for the server to read or refuse.
 */
function numberOr(text) {
  return /^\d{1,15}$/.test(text.trim()) ? Number(text) : text.trim();
}

/**
 * @param {any} subject Its description.
 * @param {string} tag The `ETag` of that.
 * @param {string} path
 * @param {(message?: string) => void} close
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
function settingsForm(subject, tag, path, close, signal) {
  const { kind, count = 1, retain, whenFull, durable, expire, ...rest } = subject;
  const others = Object.fromEntries(Object.entries(rest).filter(([key]) => !FIGURES.includes(key)));
  const shortSize = size(retain.bytes).replace(" ", "");
  const isRound = retain.bytes % 2 ** (10 * Math.floor(Math.log2(retain.bytes) / 10)) === 0;
  const controls = {
    kind: select(["passthrough", "currentValue", "replay", "future"], { onchange: () => adapt() }),
    count: h("input", { value: count, inputmode: "numeric" }),
    values: h("input", { value: retain.values, inputmode: "numeric", required: true }),
    bytes: h("input", { value: isRound ? shortSize : retain.bytes, required: true }),
    age: h("input", { value: retain.age ?? "", placeholder: "no limit" }),
    whenFull: select({ dropOldest: "Drop the oldest", block: "Block producers" }),
    durable: select({ true: "On disk", false: "In memory only" }),
  };
  controls.kind.value = kind;
  controls.whenFull.value = whenFull;
  controls.durable.value = `${durable}`;
  const countField = field("Values to replay", controls.count);
  /** @type {() => void} */
  const adapt = () => {
    countField.hidden = controls.kind.value !== "replay";
  };
  adapt();
  const editor = new Editor("Other settings, as JSON", formatDefinition(others), () => {});
  const outcome = h("output");

  const save = () =>
    report(outcome, async () => {
      const more = editor.read();
      if (more === undefined) return;
      if (!isObject(more)) return editor.markFault("", "This must be an object.");
      const settings = {
        kind: controls.kind.value,
        count: countField.hidden ? undefined : numberOr(controls.count.value),
        retain: {
          values: numberOr(controls.values.value),
          bytes: numberOr(controls.bytes.value),
          age: controls.age.value.trim() || null,
        },
        whenFull: controls.whenFull.value,
        durable: controls.durable.value === "true",
        expire,
        ...more,
      };
      const request = { body: JSON.stringify(settings), headers: { "If-Match": tag }, signal };
      await call("PUT", path, request).catch((error) => {
        if (error.code === "precondition_failed") {
          error.message = "Someone has changed the settings meanwhile. Press Settings to see them.";
        } else if (error.body?.pointer) error.message = `${error.body.pointer}: ${error.message}`;
        throw error;
      });
      close("The settings are saved.");
    });
  return form(
    { class: "stack settings" },
    save,
    h(
      "div",
      { class: "fields" },
      field("Kind", controls.kind),
      countField,
      field("Values to keep", controls.values),
      field("Bytes to keep", controls.bytes),
      field("Time to keep them", controls.age),
      field("When full", controls.whenFull),
      field("Stored", controls.durable),
    ),
    h(
      "div",
      { class: "field" },
      h("span", {}, "Other settings, as JSON, such as type, verify and initial"),
      editor.element,
    ),
    h(
      "p",
      { class: "faint" },
      `It retains ${counted(subject.retained, "value")}. ` +
        "Lower limits remove the oldest at once. A subject whose settings are saved never expires.",
    ),
    h(
      "div",
      { class: "row" },
      h("button", { class: "primary" }, "Save"),
      button("Cancel", () => close()),
      outcome,
    ),
  );
}
