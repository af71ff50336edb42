// What the workbench shows of an `always` run: whether it keeps up, and what it has skipped.

import { call, describe, pathOf, poll } from "../api.js";
import { h, setText } from "../dom.js";
import { clip } from "../json.js";
import { count } from "../numbers.js";
import { facts } from "../widgets/facts.js";
import { List } from "../widgets/list.js";

const LONGEST_TEXT = 300;

/**
 * @param {string} name
 * @returns {import("../widgets/list.js").Shape}
 */
function failuresOf(name) {
  return {
    title: "Skipped values",
    path: `${pathOf("pipeline", name)}/failures`,
    none: "It has skipped nothing.",
    headingTitle: "Time",
    key: ({ id }) => id,
    counter: () => 0,
    heading: ({ time }) => [new Date(time * 1000).toLocaleString()],
    columns: [
      {
        title: "Value",
        hint: "What the failing operator was given",
        text: ({ value }) => clip(JSON.stringify(value), LONGEST_TEXT),
      },
      {
        title: "Error",
        hint: "Why it was skipped",
        text: ({ error }) => clip(`${error.message ?? error.code}`, LONGEST_TEXT),
      },
    ],
  };
}

/**
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {{summary: HTMLElement[], failures: HTMLElement}}
 */
export function alwaysRun(name, signal) {
  const figures = facts({
    "Status": ({ status }) => status,
    "Waiting in its sources": ({ lag }) => count(lag),
    "Skipped": ({ skipped }) => count(skipped),
    "Subscribers": ({ subscribers }) => count(subscribers),
  });
  const stall = h("p", { class: "notice bad", role: "status", hidden: true });
  const failures = new List(failuresOf(name), signal, () => {});
  failures.table.classList.add("failures");

  poll(1000, signal, async () => {
    // Only a pipeline's own route gives the lag of its sources, and that fails if it has gone.
    const isSaved = await describe("pipeline", name, signal);
    const run = isSaved && await call("GET", pathOf("pipeline", name), { signal });
    figures.show(run);
    stall.hidden = run?.status !== "stalled";
    const cause = run?.lastError?.message ?? run?.lastError?.code;
    setText(stall, `It has stalled, keeps its state and will try again. The error: ${cause}`);
    if (run) await failures.refresh();
  });
  return { summary: [figures.element, stall], failures: failures.element };
}
