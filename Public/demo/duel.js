import { button, h, setText } from "../console/dom.js";

const MOVES = ["rock", "paper", "scissors"];

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  const [mine, theirs] = location.hash.endsWith("?right") ? ["right", "left"] : ["left", "right"];
  const [score, round, turn] = [
    h("b", { class: "figure" }),
    h("p", { role: "status" }),
    h("p", { class: "state" }),
  ];
  /** How many moves this side has made that the other has yet to answer. */
  let lead = 0;

  /** @type {(made: number) => void} */
  const showLead = (made) => {
    lead = made;
    setText(
      turn,
      lead > 0
        ? "Waiting for the other player…"
        : lead < 0
        ? "They have chosen. Your move."
        : "Your move.",
    );
    for (const move of moves) move.setAttribute("aria-disabled", `${lead > 0}`);
    standIn.setAttribute("aria-disabled", `${lead < 0}`);
  };
  /** @type {(side: string, move: string, step: number) => void} */
  const play = (side, move, step) => {
    if (lead * step > 0) return;
    showLead(lead + step);
    stage.publish(side, move);
  };
  const moves = MOVES.map((move) =>
    button(move[0].toUpperCase() + move.slice(1), () => play(mine, move, 1), { class: "primary" })
  );
  const standIn = button(
    "Move for them",
    () => play(theirs, MOVES[Math.floor(Math.random() * 3)], -1),
  );
  stage.watch([mine, theirs], (own, other) => showLead(own.published - other.published));

  // A tab that has an opener starts with its token.
  const other = h(
    "a",
    { href: `#/tour/duel?${theirs}`, target: "_blank", rel: "opener" },
    `Open the ${theirs} player in a new tab`,
  );
  return {
    nodes: [
      h("p", { class: "reading" }, score, `you (${mine}) : them`),
      round,
      h("div", { class: "row" }, ...moves),
      turn,
      h("div", { class: "row" }, standIn, other),
    ],
    start() {
      setText(score, "0 : 0");
      setText(round, "No round has been played.");
    },
    show(game) {
      const [own, other] = mine === "left" ? game.moves : [...game.moves].reverse();
      const verdict = game.winner === "draw"
        ? "A draw."
        : game.winner === mine
        ? "You win the round."
        : "They win the round.";
      setText(score, `${game[mine]} : ${game[theirs]}`);
      setText(round, `Your ${own} against their ${other}. ${verdict}`);
    },
  };
}
