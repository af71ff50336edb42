// The workbench's live mode: a run of its own on the server's real subjects.

import { WeirError } from "../../weir.js";
import { call, isName, report } from "../api.js";
import { overlaps } from "../definitions.js";
import { button, fill, h, select } from "../dom.js";
import { latest } from "../timing.js";
import { LiveMarbles } from "../widgets/live-marbles.js";
import { publisher } from "../widgets/publisher.js";

/**
 * @param {import("./workbench.js").Draft["survey"]} survey
 * @param {AbortSignal} signal
 * @returns {Promise<string[]>} What it reads that blocks when full, or will once it is created.
 */
async function blockers({ reads, readsAny, pipelines }, signal) {
  // Only a definition makes a subject block.
  const { subjects } = reads.length > 0 || readsAny
    ? await call("GET", "definitions", { signal })
    : { subjects: {} };
  const isRead = (/** @type {string} */ name) =>
    readsAny || reads.some((read) => overlaps(read, name));
  return [
    ...Object.keys(subjects).filter((name) => subjects[name].whenFull === "block" && isRead(name)),
    ...Object.keys(pipelines).filter((name) => Object(pipelines[name]).share?.whenFull === "block"),
  ].slice(0, 5);
}

export class Preview {
  #marbles;
  #blame;
  #warning = h("div", { class: "notice", role: "status", hidden: true });
  #outcome = h("output");
  #subject = select([], { "aria-label": "Subject to publish to", class: "mono" });
  #publisher;
  #restart = () => {};

  /**
   * @param {import("./workbench.js").Blame} blame
   * @param {AbortSignal} signal
   */
  constructor(blame, signal) {
    this.#blame = blame;
    this.#marbles = new LiveMarbles(signal);
    this.#publisher = publisher(() => this.#subject.value, signal, this.#subject);
    this.#publisher.hidden = true;
    this.again = button("Run again", () => this.#restart(), { class: "small" });
    const tools = h("div", { class: "row" }, this.#marbles.pause, this.again, this.#outcome);
    this.element = h(
      "div",
      { class: "stack" },
      this.#warning,
      this.#marbles.element,
      tools,
      this.#publisher,
    );
  }

  /**
   * Runs it at once, unless others would feel that.
   * @param {import("./workbench.js").Draft} draft
   * @returns {Promise<void>}
   */
  async show({ definition, survey, signal }) {
    const subjects = survey.reads.filter(isName);
    const chosen = this.#subject.value;
    fill(
      this.#subject,
      ...subjects.map((name) => h("option", { selected: name === chosen }, name)),
    );
    this.#publisher.hidden = subjects.length === 0;

    const effects = [...survey.effects];
    for (const name of await blockers(survey, signal)) {
      effects.push(`may hold up the producers of ${name}`);
    }
    const nextRun = latest(signal);
    this.#restart = () => {
      this.#warning.hidden = true;
      this.again.hidden = false;
      this.#run(definition, nextRun());
    };
    if (effects.length === 0) return this.#restart();
    this.#marbles.reset(definition);
    fill(this.#outcome);
    const accept = button("Run it anyway", () => {
      this.#restart();
      this.again.focus();
    });
    const text = `A live preview is a real run. This one ${
      new Intl.ListFormat("en").format(effects)
    }. Simulating touches nothing.`;
    fill(this.#warning, h("p", {}, text), accept);
    [this.#warning.hidden, this.again.hidden] = [false, true];
  }

  /**
   * @param {unknown} definition
   * @param {AbortSignal} signal
   * @returns {Promise<unknown>}
   */
  #run(definition, signal) {
    fill(this.#outcome);
    return report(this.#outcome, async () => {
      try {
        for await (const _ of this.#marbles.run(definition, signal, { onWarning: this.#blame })) {
          continue;
        }
      } catch (error) {
        if (error instanceof WeirError) this.#blame(error.body);
        throw error;
      }
      signal.throwIfAborted();
      return "Finished.";
    });
  }
}
