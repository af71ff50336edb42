// What feeds what. Each set of connected subjects, pipelines and groups is drawn apart, left to right.

import { isName } from "../api.js";
import { COMPUTED, overlaps, survey } from "../definitions.js";
import { h, setText, svg } from "../dom.js";
import { rate } from "../numbers.js";

const BOX = { width: 166, height: 40 };
const STEP = { x: 195, y: 50 };
const MAX_LABEL = 22;

/**
 * @typedef {object} Vertex
 * @property {"subject" | "pipeline" | "group"} kind
 * @property {string} name
 * @property {Vertex[]} sources
 * @property {Vertex[]} targets
 * @property {number} column
 * @property {number} row
 *
 * @typedef {{name: string, subject?: string, pipeline?: string}} Group
 */

/**
 * @param {{name: string, definition: unknown}[]} pipelines
 * @param {Group[]} groups
 * @param {import("../definitions.js").Entry[]} known
 * @returns {Vertex[]}
 */
function connect(pipelines, groups, known) {
  /** @type {Map<string, Vertex>} */
  const vertices = new Map();
  /** @type {(kind: Vertex["kind"], name: string, owner?: string) => Vertex} */
  const vertex = (kind, name, owner = "") => {
    const key = `${kind} ${name} ${name === COMPUTED ? owner : ""}`;
    const found = vertices.get(key) ?? { kind, name, sources: [], targets: [], column: -1, row: 0 };
    vertices.set(key, found);
    return found;
  };
  /** @type {(source: Vertex, target: Vertex) => void} */
  const join = (source, target) => {
    source.targets.push(target);
    target.sources.push(source);
  };
  const surveys = pipelines.map(({ name, definition }) => ({ name, ...survey(definition, known) }));
  for (const { name, reads, writes, pipelines } of surveys) {
    const own = vertex("pipeline", name);
    for (const subject of reads) join(vertex("subject", subject, `into ${name}`), own);
    for (const other of pipelines) join(vertex("pipeline", other), own);
    for (const subject of writes) join(own, vertex("subject", subject, `from ${name}`));
  }
  for (const { name, subject = "", pipeline } of groups) {
    join(
      pipeline ? vertex("pipeline", pipeline) : vertex("subject", subject),
      vertex("group", name),
    );
  }
  const subjects = [...vertices.values()].filter(({ kind }) => kind === "subject");
  for (const pattern of subjects.filter(({ name }) => name.includes("*"))) {
    const matches = subjects.filter(({ name }) => isName(name) && overlaps(name, pattern.name));
    for (const subject of matches) join(subject, pattern);
  }
  return [...vertices.values()];
}

/**
 * @param {Vertex[]} vertices
 * @returns {Vertex[][]}
 */
function components(vertices) {
  const left = new Set(vertices);
  return vertices.flatMap((first) => {
    const component = left.delete(first) ? [first] : [];
    for (const { sources, targets } of component) {
      component.push(...[...sources, ...targets].filter((v) => left.delete(v)));
    }
    return component.length ? [component] : [];
  });
}

/**
 * Puts each vertex to the right of its sources, but for an edge that closes a loop.
 * @param {Vertex[]} component
 * @returns {{columns: number, rows: number}}
 */
function arrange(component) {
  const seen = new Set();
  /** @type {(vertex: Vertex) => number} */
  const place = (vertex) => {
    if (seen.has(vertex)) return vertex.column;
    seen.add(vertex);
    return vertex.column = Math.max(-1, ...vertex.sources.map(place)) + 1;
  };
  component.forEach(place);
  for (
    const vertex of component.filter(({ sources, targets }) => !sources.length && targets.length)
  ) {
    vertex.column = Math.min(...vertex.targets.map(({ column }) => column)) - 1;
  }
  /** @type {Vertex[][]} */
  const columns = [];
  for (const vertex of component) (columns[vertex.column] ??= []).push(vertex);
  const rows = Math.max(...columns.filter(Boolean).map(({ length }) => length));
  columns.forEach((column) =>
    column.forEach((vertex, index) => vertex.row = index + (rows - column.length) / 2)
  );
  return { columns: columns.length, rows };
}

export class Graph {
  element = h("div", { class: "graph" });
  #drawn = "";
  /** @type {{vertex: Vertex, label: Element, edges: Element[]}[]} */
  #parts = [];

  /**
   * @param {{name: string, definition: unknown}[]} pipelines
   * @param {Group[]} groups
   * @param {import("../definitions.js").Entry[]} known
   * @param {(kind: Vertex["kind"], name: string) => number | undefined} rateOf
   * @returns {void}
   */
  draw(pipelines, groups, known, rateOf) {
    const shape = JSON.stringify([
      pipelines.map(({ name, definition }) => [name, definition]),
      groups.map(({ name, subject, pipeline }) => [name, subject, pipeline]),
    ]);
    if (shape !== this.#drawn) {
      [this.#drawn, this.#parts] = [shape, []];
      const all = components(connect(pipelines, groups, known)).map((component) => ({
        component,
        ...arrange(component),
      }));
      all.sort((a, b) => b.columns - a.columns || b.rows - a.rows);
      this.element.replaceChildren(...all.map((each) => this.#drawComponent(each)));
    }
    for (const { vertex, label, edges } of this.#parts) {
      const perSecond = rateOf(vertex.kind, vertex.name);
      setText(label, vertex.kind + (perSecond ? ` · ${rate(perSecond)}` : ""));
      for (const edge of edges) edge.classList.toggle("flowing", Boolean(perSecond));
    }
  }

  /**
   * @param {{component: Vertex[], columns: number, rows: number}} layout
   * @returns {HTMLElement}
   */
  #drawComponent({ component, columns, rows }) {
    const [width, height] = [
      (columns - 1) * STEP.x + BOX.width + 4,
      (rows - 1) * STEP.y + BOX.height + 4,
    ];
    const parts = component.map((vertex) => ({
      vertex,
      label: svg("text", { class: "caption", x: 10, y: 32 }),
      edges: vertex.targets.map((target) => edge(vertex, target)),
    }));
    this.#parts.push(...parts);
    const boxes = parts.map(({ vertex, label }) => box(vertex, label));
    const frame = { width, height, viewBox: `-2 -2 ${width} ${height}` };
    return h("div", {}, svg("svg", frame, ...parts.flatMap(({ edges }) => edges), ...boxes));
  }
}

/**
 * @param {Vertex} source
 * @param {Vertex} target
 * @returns {SVGElement}
 */
function edge(source, target) {
  // One that closes a loop runs from right to left, a little lower.
  const way = target.column > source.column ? 1 : -1;
  const [x1, x2] = [
    source.column * STEP.x + (way > 0 ? BOX.width : 0),
    target.column * STEP.x + (way > 0 ? 0 : BOX.width),
  ];
  const [y1, y2] = [source, target].map(({ row }) =>
    row * STEP.y + BOX.height / 2 + (way > 0 ? 0 : 12)
  );
  const [middle, tip] = [(x1 + x2) / 2, x2 - 7 * way];
  return svg(
    "g",
    { class: "edge" },
    svg("path", { d: `M${x1} ${y1}C${middle} ${y1} ${middle} ${y2} ${tip} ${y2}` }),
    svg("polygon", { points: `${x2},${y2} ${tip},${y2 - 4} ${tip},${y2 + 4}` }),
  );
}

/**
 * @param {Vertex} vertex
 * @param {Element} caption
 * @returns {SVGElement}
 */
function box({ kind, name, column, row }, caption) {
  const href = !isName(name) ? undefined : `#/${kind}s/${encodeURIComponent(name)}`;
  const label = name.length > MAX_LABEL
    ? `…${name.slice(1 - MAX_LABEL).replace(/^[^.]{0,4}\./, "")}`
    : name;
  return svg(
    href ? "a" : "g",
    { href, class: `vertex ${kind}`, transform: `translate(${column * STEP.x} ${row * STEP.y})` },
    svg("title", {}, name),
    svg("rect", { ...BOX, rx: kind === "subject" ? 14 : 4 }),
    svg("text", { x: 10, y: 18 }, label),
    caption,
  );
}
