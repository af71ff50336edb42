// What the page of a stop is given, and what it gives back.

import { call, describe, poll, report } from "../console/api.js";

/**
 * @typedef {object} App
 * @property {Node[]} nodes
 * @property {(value: any) => unknown} show Gets each value of the pipeline, and is waited for.
 * @property {() => void} [start] A run has begun, with fresh state.
 * @property {import("../weir.js").Pacing} [pacing]
 *
 * @typedef {(stage: Stage) => App} Mount
 */

export class Stage {
  #id;
  #outcome;
  /** @type {Map<string, unknown>} The latest for each subject that a request is under way to. */
  #unsent = new Map();

  /**
   * @param {string} id
   * @param {(params: Record<string, string>) => void} run Subscribes again, with these parameters.
   * @param {HTMLElement} outcome
   * @param {AbortSignal} signal
   */
  constructor(id, run, outcome, signal) {
    this.#id = id;
    this.#outcome = outcome;
    this.run = run;
    this.signal = signal;
  }

  /**
   * @param {string} subject The last part of its name.
   * @param {unknown} value
   * @returns {Promise<boolean>}
   */
  publish(subject, value) {
    return report(this.#outcome, async () => {
      await call("POST", `subjects/demo.${this.#id}.${subject}`, {
        body: JSON.stringify(value),
        signal: this.signal,
      });
    });
  }

  /**
   * Like `publish`, for state: on a slow network, a newer value replaces one that has to wait.
   * @param {string} subject
   * @param {unknown} value
   * @returns {Promise<void>}
   */
  async set(subject, value) {
    const isBusy = this.#unsent.has(subject);
    this.#unsent.set(subject, value);
    if (isBusy) return;
    for (let sent; sent !== this.#unsent.get(subject);) {
      await this.publish(subject, sent = this.#unsent.get(subject));
    }
    this.#unsent.delete(subject);
  }

  /**
   * Looks at some subjects four times a second.
   * @param {string[]} subjects
   * @param {(...statuses: any[]) => void} look
   * @returns {void}
   */
  watch(subjects, look) {
    poll(250, this.signal, async () => {
      const statuses = [];
      for (const subject of subjects) {
        statuses.push(await describe("subject", `demo.${this.#id}.${subject}`, this.signal));
      }
      if (statuses.every(Boolean)) look(...statuses);
    });
  }
}
