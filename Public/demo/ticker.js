import { h, segments, setText } from "../console/dom.js";
import { Chart } from "../console/widgets/chart.js";

const SERIES = { price: "Price", fast: "Mean of 5", slow: "Mean of 20" };

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  /** @type {Record<string, number>[]} */
  let history = [];
  const chart = new Chart("The price and its moving averages");
  const keys = Object.keys(SERIES);
  const figures = keys.map(() => h("b", {}, "–"));
  const legend = Object.values(SERIES).map((title, index) =>
    h("p", { class: `series-${index}` }, title, figures[index])
  );
  return {
    nodes: [
      segments("Share", ["ACME", "BOLT", "COGS"], (symbol) => stage.run({ symbol })),
      chart.element,
      h("div", { class: "legend" }, ...legend),
    ],
    start: () => void (history = []),
    show(quote) {
      history = [...history.slice(-79), quote];
      chart.draw(keys.map((key) => history.map((each) => each[key])));
      keys.forEach((key, index) => setText(figures[index], Number(quote[key]).toFixed(2)));
    },
  };
}
