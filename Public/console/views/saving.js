// What the workbench does to the server's pipeline, and tells of it.

import { call, describe, pathOf, poll, report, requireName } from "../api.js";
import { button, carefulButton, form, h, setText } from "../dom.js";
import { formatDefinition, isObject } from "../json.js";
import { counted } from "../numbers.js";

/** What an edit does to an `always` run, by the `onChange` of the new definition. */
const ON_CHANGE = {
  keep: "Saving keeps the run's state, its place and its log. " +
    "If an operator would lose what it holds, the save is refused and nothing changes.",
  rebuild:
    "Saving drops the run's state and its log, and recomputes both from the retained values.",
  discard: "Saving drops the run's state and its log. It goes on from where it stands.",
};

/**
 * @param {Record<string, any>} definition
 * @returns {string} The same for definitions that differ only in what restarts nothing.
 */
function behaviourOf({ params = {}, source, operators = [], share = false }) {
  const sharing = isObject(share) ? { ...share, onChange: undefined } : share;
  /** @type {(key: string, value: unknown) => unknown} */
  const sorted = (_, value) =>
    isObject(value)
      ? Object.fromEntries(Object.keys(value).sort().map((key) => [key, value[key]]))
      : value;
  return JSON.stringify([params, source, operators, sharing], sorted);
}

/**
 * @param {Record<string, any>} stored
 * @param {Record<string, any>} edited A valid definition.
 * @returns {string} What saving will do to the state of the runs, or nothing if it changes none.
 */
export function consequence(stored, edited) {
  if (behaviourOf(stored) === behaviourOf(edited)) return "";
  if (!stored.source) {
    return "Saving restarts the pipelines that use this operator. " +
      "An always run among them follows its own onChange.";
  }
  if (stored.share?.connect !== "always") {
    return "Saving restarts its runs with fresh state, and their subscribers get a reset.";
  }
  /** @type {keyof typeof ON_CHANGE} */
  const onChange = edited.share?.onChange ?? "keep";
  if (edited.share?.connect === "always") return ON_CHANGE[onChange];
  return onChange === "keep"
    ? "Saving ends the always run. If that holds any state, the save is refused and nothing changes."
    : "Saving ends the always run, and drops its state and its log.";
}

/**
 * @param {string} name
 * @param {any} stored
 * @param {import("../widgets/editor.js").Editor} editor
 * @param {(place: string) => void} leave Is told the address of what was saved, or of the overview.
 * @param {AbortSignal} signal
 * @returns {HTMLElement}
 */
export function controls(name, stored, editor, leave, signal) {
  const outcome = h("output");
  const input = h("input", {
    class: "mono",
    value: name,
    placeholder: "name",
    "aria-label": "Name",
    required: true,
  });
  /** The name and the definition that the user knows to be there. */
  let known = JSON.stringify([name, stored?.definition]);

  const save = () =>
    report(outcome, async () => {
      const target = input.value.trim();
      requireName(target);
      const current = (await describe("pipeline", target, signal))?.definition;
      const there = JSON.stringify([target, current]);
      if (current && there !== known) {
        known = there;
        const fact = target === name
          ? "It has changed since you opened it"
          : `There is a pipeline ${target}`;
        return `${fact}. Save again to replace it.`;
      }
      // The text was laid out from JavaScript's reading of it, which may reorder members.
      if (current && formatDefinition(current) === editor.text) return "It is saved already.";
      await call("PUT", pathOf("pipeline", target), { body: editor.text, signal });
      return leave(`#/${pathOf("pipeline", target)}`);
    });
  const remove = () =>
    report(outcome, async () => {
      await call("DELETE", pathOf("pipeline", name), { signal });
      leave("#/");
    });
  const switches = stored?.definition.share?.connect !== "manual"
    ? []
    : ["Connect", "Disconnect"].map((verb) => {
      const path = `${pathOf("pipeline", name)}/${verb.toLowerCase()}`;
      return button(verb, () =>
        report(outcome, () => call("POST", path, { signal }).then(() => `${verb}ed.`)));
    });
  const buttons = [
    h("button", { class: "primary" }, "Save"),
    ...switches,
    stored?.definition.share?.connect === "always" &&
    h("a", { class: "button", href: `#/${pathOf("pipeline", name)}` }, "See the run"),
    stored && carefulButton("Delete", remove),
  ];
  return form({ class: "row" }, save, outcome, input, ...buttons);
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {HTMLElement} How the saved pipeline is doing.
 */
export function standing(name, signal) {
  const line = h("p", { class: "faint standing" }, "Saved.");
  poll(2000, signal, async () => {
    const status = await describe("pipeline", name, signal);
    if (!status) return setText(line, "It is no longer saved.");
    const { subscribers, runs, skipped, lastError } = status;
    const error = lastError ? ` Last error: ${lastError.message ?? lastError.code}` : "";
    setText(
      line,
      `Saved, with ${counted(subscribers, "subscriber")}, ${counted(runs, "run")} and ${
        counted(skipped, "skipped value")
      }.${error}`,
    );
  });
  return line;
}
