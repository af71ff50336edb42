// A row of labelled figures about one thing.

import { h, setText } from "../dom.js";

/**
 * @param {Record<string, (status: any) => string>} texts By their labels.
 * @returns {{element: HTMLElement, show: (status: any) => void}} With no status it shows dashes.
 */
export function facts(texts) {
  const cells = Object.entries(texts).map(([title, text]) => ({
    title,
    text,
    cell: h("dd", {}, "–"),
  }));
  const element = h(
    "dl",
    { class: "card facts" },
    ...cells.map(({ title, cell }) => h("div", {}, h("dt", {}, title), cell)),
  );
  return {
    element,
    show(status) {
      for (const { text, cell } of cells) setText(cell, status ? text(status) : "–");
    },
  };
}
