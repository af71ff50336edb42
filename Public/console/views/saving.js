// What the workbench does to the server's pipeline, and tells of it.

import { call, describe, pathOf, poll, report, requireName } from "../api.js";
import { button, carefulButton, form, h, setText } from "../dom.js";
import { formatDefinition } from "../json.js";
import { counted } from "../numbers.js";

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
  const restart = () =>
    report(outcome, async () => {
      await call("POST", `${pathOf("pipeline", name)}/restart`, { signal });
      return "It has started again with fresh state, from the oldest retained values.";
    });
  const buttons = [
    h("button", { class: "primary" }, "Save"),
    ...switches,
    stored?.definition.share?.connect === "always" && carefulButton("Restart", restart),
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
