// The workbench's simulate mode: a timeline on a virtual clock, which can be kept as a test.

import { WeirError } from "../../weir.js";
import { call, describe, isName, pathOf, report, url } from "../api.js";
import { button, fill, h } from "../dom.js";
import { format, isObject } from "../json.js";
import { counted, duration } from "../numbers.js";
import { debounced, latest } from "../timing.js";
import { snippet } from "../widgets/code.js";
import { Editor } from "../widgets/editor.js";
import { SPACING } from "../widgets/lane.js";
import { Marbles } from "../widgets/marbles.js";
import { Timeline } from "../widgets/timeline.js";

const MARGIN = 28;
/** When the values of a made-up timeline come. They are uneven, to give timing something to do. */
const TIMES = [200, 400, 1400, 2200, 2400];

export class Simulation {
  #marbles = new Marbles();
  #outcome = h("output");
  #inputs = h("div", { class: "columns" });
  #export = h("div", { class: "stack" });
  element = h(
    "div",
    { class: "stack" },
    this.#marbles.element,
    this.#outcome,
    this.#inputs,
    this.#export,
  );

  #blame;
  #example;
  #name;
  /** @type {{timeline: Timeline, setting: Editor} | undefined} */
  #scenario;
  /** The subjects that the timeline was made up for, until the user has changed it. */
  #madeFor = "";
  #isUsers = false;
  #run = () => {};
  #redraw = () => {};
  #didEdit;

  /**
   * @param {import("./workbench.js").Blame} blame
   * @param {Record<string, any> | undefined} example A test case to start from.
   * @param {string} name
   * @param {AbortSignal} signal
   */
  constructor(blame, example, name, signal) {
    this.#blame = blame;
    this.#example = example;
    this.#name = name;
    const runSoon = debounced(200, signal, () => this.#run());
    this.#didEdit = () => {
      this.#isUsers = true;
      runSoon();
    };
    addEventListener("resize", debounced(200, signal, () => this.#redraw()), { signal });
  }

  /** @returns {Record<string, any> | undefined} The user's timeline and setting, to start from again. */
  get kept() {
    const [script, setting] = [this.#scenario?.timeline.read(), this.#scenario?.setting.read()];
    return this.#isUsers && Array.isArray(script) && isObject(setting)
      ? { ...setting, script }
      : this.#example;
  }

  /**
   * @param {import("./workbench.js").Draft} draft
   * @returns {Promise<void>}
   */
  async show(draft) {
    const reads = draft.survey.reads.join();
    if (!this.#scenario || (!this.#isUsers && !this.#example && reads !== this.#madeFor)) {
      this.#edit(this.#example ?? await makeUp(draft));
      this.#madeFor = reads;
    }
    const nextRun = latest(draft.signal);
    this.#run = () => report(this.#outcome, () => this.#simulate(draft, nextRun()));
    this.#run();
  }

  /**
   * @param {Record<string, any>} testCase
   * @returns {void}
   */
  #edit(testCase) {
    const { script = [], name: _, pipeline: _p, expect: _e, expectSubjects: _s, ...rest } =
      testCase;
    const timeline = new Timeline(script, this.#didEdit);
    const setting = new Editor(
      "Setting",
      format({ demand: "unlimited", until: 5000, ...rest }),
      this.#didEdit,
    );
    this.#scenario = { timeline, setting };
    const hint = "It may also hold params, claims, subjects, canned http replies and a seed.";
    fill(
      this.#inputs,
      h("div", {}, h("h3", {}, "Timeline"), timeline.element),
      h("div", {}, h("h3", {}, "Setting"), setting.element, h("p", { class: "faint" }, hint)),
    );
  }

  /**
   * @param {import("./workbench.js").Draft} draft
   * @param {AbortSignal} signal
   * @returns {Promise<string>}
   */
  async #simulate({ definition, survey }, signal) {
    fill(this.#export);
    const script = this.#scenario?.timeline.read();
    const setting = this.#scenario?.setting.read();
    if (typeof script === "string") throw new WeirError({ detail: script });
    if (!isObject(setting)) throw new WeirError({ detail: "The setting must be a JSON object." });
    const named = { ...survey.pipelines, ...setting.pipelines };
    const pipelines = Object.keys(named).length > 0 ? named : undefined;
    const scenario = { ...setting, pipeline: definition, pipelines, script };
    const notice = setTimeout(() => fill(this.#outcome, "Simulating…"), 300);
    const reply = await call("POST", "simulate?isolated=true", {
      body: JSON.stringify({ ...scenario, trace: true }),
      signal,
      mayWait: true,
    }).finally(() => clearTimeout(notice));

    (this.#redraw = () => this.#draw(definition, reply.stages))();
    const fault = reply.events.map((/** @type {any} */ event) => event.warning ?? event.fail).find(
      Boolean,
    );
    if (fault) this.#blame(fault);
    const expectSubjects = Object.keys(reply.subjects).length > 0 ? reply.subjects : undefined;
    this.#offer({
      name: this.#name || "my pipeline",
      ...scenario,
      expect: reply.events,
      expectSubjects,
    });
    return `The subscriber got ${
      counted(
        reply.events.filter((/** @type {object} */ event) => "value" in event).length,
        "value",
      )
    }.`;
  }

  /**
   * @param {any} definition
   * @param {{pointer: string, events: import("../widgets/lane.js").TimelineEvent[]}[]} stages
   * @returns {void}
   */
  #draw(definition, stages) {
    this.#marbles.reset(definition);
    const end = Math.max(100, ...stages.map(({ events }) => events.at(-1)?.at ?? 0));
    const scale = (this.#marbles.width - 4 * MARGIN) / end;
    for (const { pointer, events } of stages) {
      const places = spread(
        events.map(({ at }) => MARGIN + at * scale),
        this.#marbles.width - MARGIN,
      );
      events.forEach((event, index) =>
        this.#marbles.lanes.get(pointer)?.add(event, places[index], scale)
      );
    }
    const power = 10 ** Math.floor(Math.log10(70 / scale));
    const step = power * ([1, 2, 5].find((factor) => power * factor * scale >= 70) ?? 10);
    for (let at = 0; at <= end; at += step) this.#marbles.mark(MARGIN + at * scale, duration(at));
    this.#marbles.draw(0);
  }

  /**
   * @param {Record<string, unknown>} testCase
   * @returns {void}
   */
  #offer(testCase) {
    const file = `${this.#name || "pipeline"}.test.json`;
    const show = button("Export as a test", () => {
      const text = `${format([testCase])}\n`;
      const href = `data:application/json,${encodeURIComponent(text)}`;
      const download = h("a", { class: "button", href, download: file }, `Download ${file}`);
      const advice = h("span", { class: "faint" }, "Then run ", h("code", {}, `weir test ${file}`));
      fill(this.#export, h("div", { class: "row" }, download, advice), snippet(text));
      download.focus();
    });
    fill(this.#export, h("div", {}, show));
  }
}

/**
 * @param {number[]} places In order.
 * @param {number} limit
 * @returns {number[]} Moved apart so that each event has a marble of its own, if they then fit.
 */
function spread(places, limit) {
  let last = -Infinity;
  const apart = places.map((x) => last = Math.max(x, last + SPACING + 1));
  return last <= limit ? apart : places;
}

/**
 * @param {import("./workbench.js").Draft} draft
 * @returns {Promise<Record<string, unknown>>} A timeline of values that its subjects really hold.
 */
async function makeUp({ survey, signal }) {
  const script = [];
  const subjects = new Map();
  for (const [index, pattern] of survey.reads.slice(0, 4).entries()) {
    const status = isName(pattern) ? await describe("subject", pattern, signal) : undefined;
    if (status && status.kind !== "passthrough") {
      subjects.set(pattern, { kind: status.kind, initial: status.initial, count: status.count });
    }
    const sample = url(`${pathOf("subject", pattern)}/values`, { limit: TIMES.length });
    /** @type {{value: unknown}[]} */
    const items = status?.retained ? (await call("GET", sample, { signal })).items : [];
    const values = items.length > 0
      ? items.map(({ value }) => value)
      : TIMES.map((_, number) => number + 1);
    const subject = pattern.replace(/\*+/g, "a");
    script.push(
      ...values.map((value, step) => ({ at: TIMES[step] + index * 300, subject, value })),
    );
  }
  return {
    script: script.sort((a, b) => a.at - b.at),
    subjects: subjects.size ? Object.fromEntries(subjects) : undefined,
  };
}
