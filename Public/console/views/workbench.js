// Edits a pipeline, and shows what it does as it changes.

import { call, describe, patiently, requireName } from "../api.js";
import { catalogue, nameAndArgument, ownOperators, surveyDeeply } from "../definitions.js";
import { button, card, h, segments, setText } from "../dom.js";
import { formatDefinition, isObject } from "../json.js";
import { debounced, latest } from "../timing.js";
import { catalogueCard } from "../widgets/catalogue.js";
import { Editor } from "../widgets/editor.js";
import { snippetsCard } from "../widgets/snippets.js";
import { historyCard } from "./history.js";
import { Preview } from "./preview.js";
import { consequence, controls, standing } from "./saving.js";
import { Simulation } from "./simulation.js";

/**
 * @typedef {object} Draft A definition that the server has found valid.
 * @property {any} definition
 * @property {Awaited<ReturnType<typeof surveyDeeply>>} survey
 * @property {AbortSignal} signal Aborted when it is out of date.
 *
 * @typedef {(error: {pointer?: string, code?: string, message?: string}) => void} Blame
 */

/** @type {Map<string, {isSimulating: boolean, scenario?: Record<string, any>}>} By address. */
const benches = new Map();

/** An operator of your own is previewed on this source. */
const STAND_IN = { subject: "console.input" };

const STARTER = {
  source: { timer: "500ms" },
  operators: [{ filter: ". % 3 != 0" }, { map: ". * 10" }, {
    scan: { initial: 0, next: "$acc + ." },
  }],
};

/** @type {import("../app.js").View} */
export async function workbench({ name, query, signal }) {
  if (name) requireName(name);
  const entries = await catalogue(signal);
  const stored = name ? await describe("pipeline", name, signal) : undefined;
  const own = (await ownOperators(signal)).filter((entry) => entry.name !== name);
  const example = entries.find((entry) => query.get(entry.role) === entry.name)?.testCase;
  const subject = query.get("subject");
  const original = formatDefinition(
    stored?.definition ?? example?.pipeline ??
      (subject ? { source: { subject }, operators: [{ map: "." }] } : STARTER),
  );
  // What is not saved survives a look at another view.
  const draftKey = `weir-draft ${location.hash}`;

  const nextDraft = latest(signal);
  const checkSoon = debounced(350, signal, () => check());
  const editor = new Editor("Definition", sessionStorage.getItem(draftKey) ?? original, () => {
    if (editor.text === original) sessionStorage.removeItem(draftKey);
    else sessionStorage.setItem(draftKey, editor.text);
    revert.hidden = editor.text === original;
    checkSoon();
  });
  const revert = button("Revert", () => editor.replace(original), {
    class: "small",
    hidden: editor.text === original,
  });

  /** @type {Blame} */
  const blame = ({ pointer, code, message }) => {
    if (typeof pointer !== "string") return;
    const index = /^\/operators\/(\d+)/.exec(pointer)?.[1];
    const [operator] = nameAndArgument((index && editor.read()?.operators?.[index]) || "");
    editor.markFault(pointer, [operator, message ?? code].filter(Boolean).join(": "));
  };
  let address = location.hash;
  const { isSimulating, scenario } = benches.get(address) ??
    { isSimulating: Boolean(example), scenario: example };
  signal.addEventListener("abort", () => {
    benches.set(address, { isSimulating: mode === modes.Simulate, scenario: modes.Simulate.kept });
  });
  /** @type {(place: string) => void} */
  const leave = (place) => {
    sessionStorage.removeItem(draftKey);
    if (place === location.hash) dispatchEvent(new Event("hashchange"));
    location.hash = address = place;
  };
  const modes = {
    Live: new Preview(blame, signal),
    Simulate: new Simulation(blame, scenario, name, signal),
  };
  /** @type {Preview | Simulation} */
  let mode = isSimulating ? modes.Simulate : modes.Live;
  const stage = h("div", { class: "stage" }, mode.element);

  const forecast = h("p", { class: "forecast faint", role: "status", hidden: true });

  const check = () =>
    patiently(async () => {
      const signal = nextDraft();
      const definition = editor.read();
      stage.classList.add("stale");
      if (definition === undefined) return;
      const verdict = await call("POST", "check", { body: editor.text, signal }).catch((error) => {
        if (error.name === "Unreachable") checkSoon();
        if (error.name !== "WeirError") throw error;
        return { problem: error.body };
      });
      if (verdict.problem) {
        return blame({ pointer: verdict.problem.pointer ?? "", message: verdict.problem.detail });
      }
      setText(forecast, stored ? consequence(stored.definition, definition) : "");
      forecast.hidden = !forecast.textContent;
      const runnable = { source: STAND_IN, ...definition };
      const survey = await surveyDeeply(runnable, signal);
      stage.classList.remove("stale");
      await mode.show({ definition: definition.source ? definition : runnable, survey, signal });
    });
  const switcher = segments("Mode", Object.keys(modes), (choice) => {
    mode = choice === "Live" ? modes.Live : modes.Simulate;
    stage.replaceChildren(mode.element);
    check();
  }, isSimulating ? 1 : 0);
  // By then the editor is in the page, and knows where its lines are.
  setTimeout(check);

  const title = h("h1", { class: name && "mono" }, name || "Workbench");
  return [
    h(
      "div",
      { class: "title" },
      title,
      controls(name, stored, editor, leave, signal),
    ),
    ...(stored ? [standing(name, signal)] : []),
    h(
      "div",
      { class: "columns bench" },
      card("Definition", [revert], editor.element, forecast),
      catalogueCard([...own, ...entries], (entry) => insert(entry, editor)),
    ),
    card("Marbles", [switcher], stage),
    ...(stored?.definition.source ? [historyCard(stored.definition, editor, signal)] : []),
    ...(stored?.definition.source ? [snippetsCard("pipeline", name)] : []),
  ];
}

/**
 * @param {import("../definitions.js").Entry} entry
 * @param {Editor} editor
 * @returns {void}
 */
function insert({ role, example }, editor) {
  const definition = editor.text.trim() ? editor.read() : {};
  if (!isObject(definition)) return;
  if (role === "source") definition.source = example;
  else definition.operators = [definition.operators ?? [], [example]].flat();
  editor.replace(formatDefinition(definition));
}
