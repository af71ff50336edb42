import { button, fill, h, setText } from "../console/dom.js";

/** @type {Record<string, string>} */
const RESULTS = {
  bust: "Bust. The dealer wins.",
  win: "You win.",
  push: "A push.",
  lose: "The dealer wins.",
};

/**
 * @param {number} rank
 * @param {number} place
 * @returns {HTMLElement} Suits do not count, so the page makes them up.
 */
function playingCard(rank, place) {
  const suit = (rank + place) % 4;
  const face = { 1: "A", 11: "J", 12: "Q", 13: "K" }[rank] ?? `${rank}`;
  return h(
    "li",
    { class: suit % 2 ? "red" : "" },
    face,
    h("span", { "aria-hidden": "true" }, `${"♠♥♣♦"[suit]}\ufe0e`),
  );
}

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  const seats = ["Dealer", "You"].map((name) => ({
    name,
    title: h("h3", {}, name),
    cards: h("ul", { class: "cards" }),
  }));
  const result = h("output");
  const [hit, stand, deal] = ["Hit", "Stand", "Deal"].map((move) =>
    button(move, () => stage.publish("moves", move.toLowerCase()))
  );
  return {
    nodes: [
      h("div", { class: "felt" }, ...seats.flatMap(({ title, cards }) => [title, cards])),
      h("div", { class: "row" }, hit, stand, deal, result),
    ],
    show(table) {
      [[table.dealer, table.points[1]], [table.you, table.points[0]]].forEach(
        ([hand, points], index) => {
          setText(seats[index].title, `${seats[index].name}: ${points}`);
          fill(seats[index].cards, ...hand.map(playingCard));
        },
      );
      setText(result, RESULTS[table.result] ?? "");
      for (const move of [hit, stand]) move.setAttribute("aria-disabled", `${table.over}`);
      hit.classList.toggle("primary", !table.over);
      deal.classList.toggle("primary", table.over);
    },
  };
}
