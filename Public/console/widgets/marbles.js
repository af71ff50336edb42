// A marble diagram: a lane for a pipeline's source and for each operator, over an axis of time.

import { fill, h } from "../dom.js";
import { Inspector } from "./inspector.js";
import { Lane } from "./lane.js";

const STEPS = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] };

export class Marbles {
  /** @type {Map<string, Lane>} By the pointer of each stage. */
  lanes = new Map();
  #axis = h("div", { class: "track" });
  #ruler = h("div", { class: "line" }, this.#axis);
  #inspector = new Inspector();
  /** @type {import("./lane.js").Marble | undefined} */
  #chosen;

  /** The focus stays here, since marbles come and go. */
  board = h("div", {
    class: "board",
    tabindex: 0,
    role: "group",
    "aria-label": "Marble diagram. The arrow keys choose a marble",
    onclick: (event) =>
      this.#choose(this.#all().flat().find(({ element }) => element === event.target)),
    onkeydown: (event) => this.#step(event),
  });
  element = h("div", { class: "marbles" }, this.board, this.#inspector.element);

  /** @returns {number} Of a lane, in pixels. */
  get width() {
    return this.#ruler.clientWidth || 600;
  }

  /**
   * @param {{source?: unknown, operators?: unknown[]}} definition
   * @returns {void}
   */
  reset({ source, operators = [] }) {
    this.lanes = new Map([["/source", new Lane(source)]]);
    operators.forEach((operator, index) =>
      this.lanes.set(`/operators/${index}`, new Lane(operator))
    );
    const axis = h("div", { class: "lane axis", "aria-hidden": "true" }, h("div"), this.#ruler);
    fill(this.board, ...[...this.lanes.values()].map(({ element }) => element), axis);
    fill(this.#axis);
    this.#chosen = undefined;
    this.#inspector.clear();
    this.draw(0);
  }

  /**
   * @param {number} x
   * @param {string} text
   * @param {"tick" | "break"} [kind]
   * @returns {void}
   */
  mark(x, text, kind = "tick") {
    const mark = h("span", { class: kind }, text);
    mark.style.left = `${x}px`;
    this.#axis.append(mark);
  }

  /**
   * @param {number} left The place at the left edge.
   * @param {(x: number) => boolean} [isWanted] What lies elsewhere is dropped.
   * @returns {void}
   */
  draw(left, isWanted = () => true) {
    for (const lane of this.lanes.values()) lane.draw(isWanted);
    for (const mark of this.#axis.querySelectorAll("span")) {
      if (!isWanted(parseFloat(mark.style.left))) mark.remove();
    }
    for (const track of [this.#axis, ...[...this.lanes.values()].map((lane) => lane.track)]) {
      track.style.transform = `translateX(${-left}px)`;
    }
  }

  /** @returns {import("./lane.js").Marble[][]} Those in sight, for each lane that has any. */
  #all() {
    const edge = this.#ruler.getBoundingClientRect();
    const isInSight = (/** @type {{element: Element}} */ { element }) => {
      const { left, right } = element.getBoundingClientRect();
      return right > edge.left && left < edge.right;
    };
    return [...this.lanes.values()].map(({ marbles }) => marbles.filter(isInSight)).filter((
      { length },
    ) => length);
  }

  /**
   * @param {import("./lane.js").Marble | undefined} marble
   * @returns {void}
   */
  #choose(marble) {
    if (!marble) return;
    this.#chosen?.element.classList.remove("chosen");
    (this.#chosen = marble).element.classList.add("chosen");
    this.#inspector.show(marble);
    this.board.focus({ preventScroll: true });
  }

  /**
   * @param {KeyboardEvent} event
   * @returns {void}
   */
  #step(event) {
    const step = Object.entries(STEPS).find(([key]) => key === event.key)?.[1];
    if (!step) return;
    event.preventDefault();
    const [lanes, chosen, [down, right]] = [this.#all(), this.#chosen, step];
    const row = lanes.findIndex((lane) => chosen && lane.includes(chosen));
    if (!chosen || row < 0) return this.#choose(lanes[0]?.at(-1));
    if (right) return this.#choose(lanes[row][lanes[row].indexOf(chosen) + right]);
    const distance = (/** @type {{x: number}} */ { x }) => Math.abs(x - chosen.x);
    this.#choose(lanes[row + down]?.sort((a, b) => distance(a) - distance(b))[0]);
  }
}
