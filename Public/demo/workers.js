import { sleep } from "../weir.js";
import { call, describe, patiently, poll } from "../console/api.js";
import { button, h, linkTo, setText } from "../console/dom.js";
import { count } from "../console/numbers.js";

const GROUP = "demo.workers.crew";
const NAMES = ["first", "second", "third"];
const JOBS_AT_ONCE = 10;
const JOB_MILLISECONDS = 600;

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  const { signal } = stage;
  let lastJob = 0;
  const addJobs = async () => {
    for (let n = 0; n < JOBS_AT_ONCE; n++) await stage.publish("jobs", ++lastJob);
  };

  const workers = NAMES.map((name) => {
    const fails = h("input", {
      type: "checkbox",
      checked: name === "third",
      "aria-label": `The ${name} worker fails`,
    });
    const [state, tally] = [h("span", { class: "state" }, "idle"), h("span", { class: "tally" })];
    const element = h(
      "label",
      { class: "sensor" },
      h("b", {}, name),
      state,
      tally,
      h("span", {}, fails, " keeps failing"),
    );

    // It asks without waiting, since a browser has too few connections for three long polls.
    const turn = async () => {
      const { items: [job] } = await call("POST", `groups/${GROUP}/take`, { signal });
      element.classList.toggle("offline", fails.checked);
      setText(state, job ? `job ${job.value}, try ${job.attempt}` : "idle");
      if (!job) return;
      await sleep(JOB_MILLISECONDS, signal);
      const [route, outcome] = fails.checked
        ? [`nack?reason=The+${name}+worker+failed`, "failed"]
        : ["ack", "done"];
      await call("POST", `groups/${GROUP}/${route}`, { body: JSON.stringify(job.id), signal });
      await stage.publish("reports", { worker: name, outcome });
    };
    const run = async () => {
      while (!signal.aborted) {
        await patiently(turn);
        await sleep(150 + 100 * Math.random(), signal);
      }
    };
    return { name, tally, element, run };
  });

  const figures = Object.fromEntries(
    ["waiting", "pending", "dead"].map((title) => [title, h("b", { class: "figure" }, "–")]),
  );
  poll(250, signal, async () => {
    const status = await describe("group", GROUP, signal);
    for (const [title, figure] of Object.entries(figures)) setText(figure, count(status?.[title]));
  });
  const readings = Object.entries(figures).map(([title, figure]) =>
    h("p", { class: "reading" }, figure, title)
  );
  let hasStarted = false;
  return {
    nodes: [
      h(
        "div",
        { class: "row" },
        button(`Add ${JOBS_AT_ONCE} jobs`, addJobs),
        linkTo("group", GROUP),
      ),
      h("div", { class: "readings" }, ...readings),
      ...workers.map(({ element }) => element),
    ],
    start() {
      if (hasStarted) return;
      hasStarted = true;
      addJobs();
      for (const { run } of workers) run();
    },
    show(tallies) {
      for (const { name, tally } of workers) {
        const { done = 0, failed = 0 } = tallies[name] ?? {};
        setText(tally, `${done} done, ${failed} given back`);
      }
    },
  };
}
