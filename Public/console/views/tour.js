// The demo: each stop is a small app beside the pipeline that runs it, over that pipeline's marbles.

import { call, describe, report, url } from "../api.js";
import { card, h, linkTo } from "../dom.js";
import { formatDefinition } from "../json.js";
import { latest } from "../timing.js";
import { Stage } from "../../demo/stage.js";
import { STOPS } from "../../demo/stops.js";
import { jsonBlock, snippet } from "../widgets/code.js";
import { LiveMarbles } from "../widgets/live-marbles.js";

/** @typedef {import("../../demo/stops.js").Stop} Stop */

/**
 * @param {AbortSignal} signal
 * @returns {Promise<Stop[]>} Those whose pipeline the server has.
 */
export async function loadedStops(signal) {
  const { items } = await call("GET", url("pipelines", { match: "demo.*.*", limit: 1000 }), {
    signal,
  });
  return STOPS.filter(({ pipeline }) =>
    items.some((/** @type {{name: string}} */ { name }) => name === pipeline)
  );
}

/** @type {import("../app.js").View} */
export async function tour({ name, signal }) {
  const stops = await loadedStops(signal);
  const index = Math.max(0, stops.findIndex(({ id }) => id === name));
  const stop = stops.at(index);
  if (!stop) {
    const text =
      "The tour is eleven small apps, made of ordinary definitions. It leaves nothing in your store.";
    return [
      h("h1", {}, "Tour"),
      card("Start Weir with the demo", [], h("p", {}, text), snippet("weir serve --demo")),
    ];
  }
  const { definition } = await describe("pipeline", stop.pipeline, signal);
  /** @type {{mount: import("../../demo/stage.js").Mount}} */
  const { mount } = await import(`../../demo/${stop.id}.js`);
  signal.throwIfAborted();

  const [marbles, outcome, nextRun] = [new LiveMarbles(signal), h("output"), latest(signal)];
  /** @type {(params?: Record<string, string>) => void} */
  const run = (params = {}) => {
    const signal = nextRun();
    const query = Object.fromEntries(
      Object.entries(params).map(([key, value]) => [`param.${key}`, value]),
    );
    const onEvent = (/** @type {{type: string}} */ { type }) =>
      type === "subscription" ? app.start?.() : undefined;
    report(outcome, async () => {
      for await (
        const value of marbles.run(definition, signal, { ...app.pacing, query, onEvent })
      ) await app.show(value);
    });
  };
  const app = mount(new Stage(stop.id, run, outcome, signal));
  run();

  const next = stops.at(index + 1);
  const links = stops.map(({ id, label }) =>
    h("a", { href: `#/tour/${id}`, "aria-current": id === stop.id && "step" }, label)
  );
  const onward = h(
    "a",
    { class: "button primary", href: next ? `#/tour/${next.id}` : "#/demand" },
    next ? `Next: ${next.label}` : "Next: demand, by hand",
  );
  return [
    h("nav", { class: "stops", "aria-label": "Stops of the tour" }, ...links),
    h("div", { class: "title" }, h("h1", {}, stop.title), onward),
    h(
      "p",
      { class: "lead" },
      ...stop.lesson.split("`").map((text, part) => part % 2 ? h("code", {}, text) : text),
    ),
    h(
      "div",
      { class: "stop" },
      card("Try it", [], h("div", { class: `app ${stop.id}` }, ...app.nodes), outcome),
      card("Marbles", [marbles.pause], marbles.element),
      card(
        "Definition",
        [linkTo("pipeline", stop.pipeline)],
        jsonBlock(formatDefinition({ ...definition, description: undefined })),
      ),
    ),
  ];
}
