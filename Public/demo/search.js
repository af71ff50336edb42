import { field, fill, h, setText } from "../console/dom.js";
import { counted } from "../console/numbers.js";

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  const publish = () => void stage.publish("typed", input.value);
  /** @type {HTMLInputElement} */
  const input = h("input", {
    type: "search",
    placeholder: "Try “mis”",
    autocomplete: "off",
    oninput: publish,
  });
  const [summary, list] = [h("p", { class: "faint", role: "status" }), h("ul", { class: "chips" })];
  return {
    nodes: [field("Find a river", input), summary, list],
    start: publish,
    show({ query, rivers }) {
      setText(summary, counted(rivers.length, "river") + (query ? ` with “${query}”` : ""));
      fill(list, ...rivers.map((/** @type {string} */ river) => h("li", {}, river)));
    },
  };
}
