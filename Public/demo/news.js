import { field, fill, h } from "../console/dom.js";

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  /** @type {HTMLInputElement} */
  const input = h("input", {
    placeholder: "bridge, chess, garden",
    autocomplete: "off",
    oninput: () => stage.set("keywords", input.value.toLowerCase().split(/[\s,]+/).filter(Boolean)),
  });
  const list = h("ul", { class: "headlines", "aria-label": "Headlines" });
  return {
    nodes: [field("Keywords", input), list],
    show({ words, headlines }) {
      if (input !== document.activeElement) input.value = words.join(", ");
      const isKeyword = (/** @type {string} */ word) =>
        words.some((/** @type {string} */ key) => word.toLowerCase().includes(key));
      const rows = headlines.map((/** @type {string} */ headline) =>
        h(
          "li",
          {},
          ...headline.split(/( )/).map((word) => isKeyword(word) ? h("mark", {}, word) : word),
        )
      );
      fill(
        list,
        ...rows,
        rows.length === 0 && h("li", { class: "faint" }, "No recent headline has any of those."),
      );
    },
  };
}
