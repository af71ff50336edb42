// The whole server at a glance.

import { call, poll, ROOT } from "../api.js";
import { catalogue } from "../definitions.js";
import { card, h, setText } from "../dom.js";
import { count, rate, Rates } from "../numbers.js";
import { debounced } from "../timing.js";
import { Chart } from "../widgets/chart.js";
import { curl, snippet } from "../widgets/code.js";
import { Graph } from "../widgets/graph.js";
import { List } from "../widgets/list.js";
import { attention } from "./attention.js";
import { CONNECTIONS, GROUPS, PIPELINES, SUBJECTS } from "./lists.js";
import { loadedStops } from "./tour.js";

const HISTORY = 60;

/** A counter's name ends in `_total`, and is shown as a rate. */
const FIGURES = {
  "Published": "weir_published_total",
  "Delivered": "weir_delivered_total",
  "Missed": "weir_missed_total",
  "Values waiting": "weir_lag_values",
};

/** @type {import("../app.js").View} */
export async function overview({ signal }) {
  const [known, stops] = [await catalogue(signal), await loadedStops(signal)];
  const [graph, welcome, scope] = [new Graph(), firstSteps(), h("span", { class: "faint" })];
  const graphCard = card("What feeds what", [scope], graph.element);
  let isSearching = false;

  const update = () => {
    graphCard.hidden = pipelines.items.length + groups.items.length === 0;
    const isPart = [pipelines, groups].some(({ total, items }) => total !== items.length);
    setText(scope, isSearching || isPart ? "For the pipelines and groups listed below" : "");
    graph.draw(pipelines.items, groups.items, known, (kind, name) => {
      const { items } = { subject: subjects, pipeline: pipelines, group: groups }[kind];
      return items.find((item) => item.name === name)?.rate;
    });
  };
  const lists = [SUBJECTS, PIPELINES, GROUPS, CONNECTIONS].map((shape) =>
    new List(shape, signal, update)
  );
  const [subjects, pipelines, groups] = lists;
  const search = h("input", {
    type: "search",
    class: "finder",
    placeholder: "Search names, or rooms.*",
    "aria-label": "Search subjects, pipelines, groups and connections",
    oninput: debounced(150, signal, () => {
      isSearching = search.value.trim() !== "";
      for (const list of lists) list.search(search.value.trim());
    }),
  });

  const figures = totals();
  const concerns = attention(signal);
  const refresh = async () => {
    const text = await call("GET", "metrics", { signal });
    /** @type {(name: string) => number} */
    const metric = (name) => Number(new RegExp(`^${name} (\\S+)`, "m").exec(text)?.[1]);
    figures.show(metric);
    await concerns.refresh(metric);
    for (const list of lists) await list.refresh();
  };
  await refresh();
  // Once shown they stay, since the first of them makes a subject.
  welcome.hidden = subjects.total !== 0 || pipelines.total !== 0;
  poll(1000, signal, refresh);
  return [
    h("div", { class: "title" }, h("h1", {}, "Overview"), search),
    concerns.element,
    ...(stops.length > 0 ? [invitation(stops)] : []),
    welcome,
    figures.element,
    graphCard,
    ...lists.map(({ element }) => element),
  ];
}

/** @returns {{element: HTMLElement, show: (read: (metric: string) => number) => void}} */
function totals() {
  const rates = new Rates();
  const tiles = Object.entries(FIGURES).map(([title, metric]) => {
    const [figure, chart] = [h("b", {}, "–"), new Chart(`${title}, over the last minute`)];
    const element = h("div", { class: "card tile" }, h("span", {}, title), figure, chart.element);
    return { metric, figure, chart, element, history: /** @type {number[]} */ ([]) };
  });
  return {
    element: h("div", { class: "tiles" }, ...tiles.map(({ element }) => element)),
    show(read) {
      for (const { metric, figure, chart, history } of tiles) {
        const total = read(metric);
        const isCounter = metric.endsWith("_total");
        const value = isCounter ? rates.update(metric, total) : total;
        if (value === undefined) continue;
        setText(figure, isCounter ? rate(value) : count(value));
        if (history.push(value) > HISTORY) history.shift();
        chart.draw([history], 0);
      }
    },
  };
}

/**
 * @param {import("../../demo/stops.js").Stop[]} stops
 * @returns {HTMLElement}
 */
function invitation(stops) {
  const text =
    `${stops.length} small apps, each beside the pipeline that runs it and the marbles that show how.`;
  return h(
    "section",
    { class: "invitation" },
    h("div", {}, h("h2", {}, "Reactive streams in five minutes"), h("p", {}, text)),
    h("a", { class: "button primary", href: `#/tour/${stops[0].id}` }, "Take the tour"),
  );
}

/** @returns {HTMLElement} */
function firstSteps() {
  const steps = {
    "Publish a value": `${curl(`${ROOT}subjects/temps`)} -d '{"room":"attic","c":34}'`,
    "Define a pipeline": `${curl(`${ROOT}pipelines/hot`, "-X PUT")} \\\n` +
      `  -d '{"source":{"subject":"temps"},"operators":[{"filter":".c > 30"},{"map":".room"}]}'`,
    "Subscribe to it": curl(`${ROOT}pipelines/hot/events?from=start`, "-N"),
  };
  const items = Object.entries(steps).map(([title, command]) =>
    h("li", {}, title, snippet(command))
  );
  return card("First steps, in a terminal", [], h("ol", { class: "steps" }, ...items));
}
