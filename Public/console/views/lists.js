// The overview's tables.

import { h, linkTo } from "../dom.js";
import { count, rate } from "../numbers.js";

/** @typedef {import("../widgets/list.js").Column} Column */

/**
 * @param {string} title
 * @param {string} hint
 * @param {Partial<Column>} [more]
 * @returns {Column} For the member that has the title's name.
 */
function counts(title, hint, more) {
  return { title, hint, text: (item) => count(item[title.toLowerCase()]), ...more };
}

/** @type {(hint: string) => Column[]} */
const flow = (hint) => [
  { title: "Rate", hint, text: (item) => rate(item.rate) },
  counts("Lag", "The most values that wait for one reader"),
  counts("Missed", "Values that readers were told they missed", {
    isAlarming: (item) => item.missed > 0,
  }),
];

/** @type {import("../widgets/list.js").Shape} */
export const SUBJECTS = {
  title: "Subjects",
  path: "subjects",
  none: "No subjects yet. The first publish or subscribe makes one.",
  key: ({ name }) => name,
  counter: ({ published }) => published,
  heading: ({ name }) => [linkTo("subject", name)],
  columns: [
    {
      title: "State",
      hint: "Its kind, unless it has completed or makes a producer wait",
      text: ({ completion, blocked, kind }) =>
        completion?.status ?? (blocked ? `blocks ${count(blocked)}` : kind),
      isAlarming: ({ completion, blocked }) => blocked > 0 || completion?.status === "failure",
      isMinor: true,
    },
    counts("Retained", "Values in its log", { isMinor: true }),
    counts("Subscribers", "Connections and runs that read it", { isMinor: true }),
    ...flow("Values published"),
  ],
};

/** @type {import("../widgets/list.js").Shape} */
export const PIPELINES = {
  title: "Pipelines",
  path: "pipelines",
  none: "No pipelines yet. Make one in the workbench.",
  key: ({ name }) => name,
  counter: ({ emitted, delivered }) => emitted ?? delivered,
  heading: ({ name }) => [linkTo("pipeline", name)],
  columns: [
    {
      title: "Runs",
      hint: "Whether each subscriber has a run of its own or they share one, unless it has stalled",
      text: ({ status, definition: { source, share } }) => {
        if (!source) return "operator";
        return status === "stalled" ? status : share ? share.connect ?? "auto" : "cold";
      },
      isAlarming: ({ status }) => status === "stalled",
      isMinor: true,
    },
    counts("Skipped", "Values on which an expression failed", {
      isMinor: true,
      isAlarming: (item) => item.skipped > 0,
    }),
    counts("Subscribers", "Connections that read it", { isMinor: true }),
    ...flow("Values that a shared run emits, or else that are delivered"),
  ],
};

/** @type {import("../widgets/list.js").Shape} */
export const GROUPS = {
  title: "Groups",
  path: "groups",
  none: "No groups yet. A group shares a subject's values among workers.",
  key: ({ name }) => name,
  counter: ({ acked }) => acked ?? 0,
  heading: ({ name }) => [linkTo("group", name)],
  columns: [
    {
      title: "Workers",
      hint: "Streams and takes that are waiting, unless Weir pushes its values",
      text: ({ push, workers }) => push ? "pushes" : count(workers),
      isMinor: true,
    },
    counts("Acked", "Values that have been acknowledged", { isMinor: true }),
    counts("Pending", "Values that have been delivered, and are not settled", { isMinor: true }),
    { title: "Rate", hint: "Values acknowledged", text: (item) => rate(item.rate) },
    counts("Waiting", "Values that have never been delivered"),
    counts("Dead", "Values that have been set aside", { isAlarming: (item) => item.dead > 0 }),
  ],
};

/**
 * @param {string} sub
 * @returns {HTMLAnchorElement}
 */
export function linkToUser(sub) {
  return h("a", { class: "user", href: `#/users/${encodeURIComponent(sub)}` }, sub);
}

/** @type {import("../widgets/list.js").Shape} */
export const CONNECTIONS = {
  title: "Connections",
  path: "subscriptions",
  none: "Nobody is subscribed.",
  key: ({ id }) => id,
  counter: ({ delivered }) => delivered,
  heading: ({ id, kind, name, sub }) => [
    kind === "presence" ? "Presence of " : "",
    name
      ? linkTo(kind === "presence" ? "subject" : kind, name)
      : kind === "run"
      ? "An unsaved pipeline"
      : "Many streams",
    ...sub ? [" for ", linkToUser(sub)] : [],
    h("code", { class: "faint id" }, id.slice(0, 6)),
  ],
  columns: [
    {
      title: "Demand",
      hint: "Values that it has asked for and not yet had",
      text: ({ demand }) => typeof demand === "number" ? count(demand) : "unlimited",
      isMinor: true,
    },
    counts("Delivered", "Values that it has been sent", { isMinor: true }),
    ...flow("Values delivered"),
  ],
};
