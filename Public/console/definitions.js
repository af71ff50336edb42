// What a definition reads, writes and does, found with the help of the catalogue.

import { call, describe } from "./api.js";
import { isObject } from "./json.js";

/**
 * @typedef {object} Entry An item of `GET /operators`.
 * @property {string} name
 * @property {"source" | "operator"} role
 * @property {string} family
 * @property {string} summary
 * @property {string} [tryName]
 * @property {string} [alias]
 * @property {string} form
 * @property {{name: string, type: string, required: boolean, default?: unknown}[]} members
 * @property {unknown} example
 * @property {Record<string, any>} [testCase] An operator of your own has none.
 *
 * @typedef {object} Survey
 * @property {Set<string>} reads Subjects and patterns.
 * @property {Set<string>} writes
 * @property {Set<string>} pipelines
 * @property {string[]} effects Each as a phrase.
 */

/** Stands for a name that an expression gives. */
export const COMPUTED = "(computed)";

export const OWN_FAMILY = "your own";

/** @type {Entry[] | undefined} */
let entries;

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Entry[]>}
 */
export async function catalogue(signal) {
  return entries ??= /** @type {Entry[]} */ ((await call("GET", "operators", { signal })).items);
}

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Entry[]>} The operators of your own, among the server's first 1,000 definitions.
 */
export async function ownOperators(signal) {
  /** @type {{name: string, definition: Record<string, any>}[]} */
  const items = (await call("GET", "pipelines?limit=1000", { signal })).items;
  return items.filter(({ definition }) => !definition.source).map(({ name, definition }) => {
    const { description = "", params } = definition;
    const members = Object.entries(params ?? {})
      .map(([name, fallback]) => ({ name, type: "parameter", required: false, default: fallback }));
    const example = { pipeline: members.length > 0 ? { name, params } : name };
    const kind = /** @type {const} */ ({ role: "operator", family: OWN_FAMILY, form: "object" });
    return { name, ...kind, summary: description, members, example };
  });
}

/**
 * @param {unknown} use A source or an operator.
 * @returns {[name: string, argument: any]}
 */
export function nameAndArgument(use) {
  return isObject(use) ? Object.entries(use)[0] ?? ["", undefined] : [`${use}`, undefined];
}

/**
 * @param {string} one A name or a pattern.
 * @param {string} other
 * @returns {boolean} Whether some name matches both.
 */
export function overlaps(one, other) {
  const [a, b] = [one.split("."), other.split(".")];
  for (let index = 0; index < Math.min(a.length, b.length); index++) {
    const pair = [a[index], b[index]];
    if (pair.includes("**")) return true;
    if (!pair.includes("*") && pair[0] !== pair[1]) return false;
  }
  return a.length === b.length;
}

/**
 * @param {Entry} entry
 * @param {unknown} argument
 * @returns {Record<string, any>} The argument in its long form.
 */
function membersOf({ form, members }, argument) {
  const isLong = form !== "value" && isObject(argument) &&
    members.some(({ name }) => name in argument);
  return isLong ? argument : { [members[0]?.name]: argument };
}

/**
 * @param {unknown} definition A valid one.
 * @param {Entry[]} known
 * @returns {Survey} Of the definition itself, and not of the pipelines that it names.
 */
export function survey(definition, known) {
  /** @type {Survey} */
  const found = { reads: new Set(), writes: new Set(), pipelines: new Set(), effects: [] };

  /** @type {(publisher: any) => void} */
  const visitPublisher = (publisher) => {
    const isChain = isObject(publisher) && ("source" in publisher || "operators" in publisher);
    if (!isChain) return visit(publisher, "source");
    if (publisher.source) visitPublisher(publisher.source);
    for (const operator of publisher.operators ?? []) visit(operator, "operator");
  };

  /** @type {(use: unknown, role: Entry["role"]) => void} */
  const visit = (use, role) => {
    const [name, argument] = nameAndArgument(use);
    const entry = known.find((each) =>
      each.role === role && [each.name, each.tryName, each.alias].includes(name)
    );
    if (!entry) return;
    const members = membersOf(entry, argument);
    const first = members[entry.members[0]?.name];
    note(found, name, typeof first === "string" ? first : COMPUTED);
    for (const { name, type } of entry.members) {
      if (members[name] === undefined) continue;
      if (type === "publisher") visitPublisher(members[name]);
      if (type === "[publisher]") members[name].forEach(visitPublisher);
      if (type === "[operator]") {
        for (const operator of members[name]) visit(operator, "operator");
      }
    }
  };

  visitPublisher(definition);
  return found;
}

/**
 * @param {Survey} found
 * @param {string} name
 * @param {string} target Its first member.
 * @returns {void}
 */
function note(found, name, target) {
  if (name === "subject") found.reads.add(target);
  if (name === "pipeline") found.pipelines.add(target);
  if (name === "print") found.effects.push("writes to the server's log");
  if (name === "http" || name === "sse") {
    found.effects.push(`calls ${target === COMPUTED ? "another server" : target}`);
  }
  if (name === "assign" || name === "handleEvents") {
    found.writes.add(target);
    found.effects.push(
      `publishes to ${target === COMPUTED ? "subjects that it computes" : target}`,
    );
  }
}

/**
 * @param {unknown} definition A valid one.
 * @param {AbortSignal} signal
 * @returns {Promise<{reads: string[], readsAny: boolean, effects: string[], pipelines: Record<string, unknown>}>}
 *   The same through every pipeline that it names, with their definitions. `readsAny` is for a computed name.
 */
export async function surveyDeeply(definition, signal) {
  const known = await catalogue(signal);
  const all = [survey(definition, known)];
  const pipelines = new Map();
  for (const each of all) {
    for (const name of each.pipelines) {
      if (pipelines.has(name)) continue;
      pipelines.set(name, (await describe("pipeline", name, signal))?.definition);
      all.push(survey(pipelines.get(name), known));
    }
  }
  return {
    reads: [...new Set(all.flatMap(({ reads }) => [...reads]))].filter((name) => name !== COMPUTED),
    readsAny: all.some(({ reads }) => reads.has(COMPUTED)),
    effects: [...new Set(all.flatMap(({ effects }) => effects))],
    pipelines: Object.fromEntries(pipelines),
  };
}
