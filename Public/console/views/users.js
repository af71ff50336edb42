// Who is subscribed, and whose tokens are revoked.

import { call, poll, report, url } from "../api.js";
import { button, card, carefulButton, field, fill, form, h } from "../dom.js";
import { count } from "../numbers.js";
import { List } from "../widgets/list.js";
import { CONNECTIONS, linkToUser } from "./lists.js";

const MAX_REVOCATIONS = 200;

/** @type {(sub: string) => string} */
const revocationOf = (sub) => `revocations/${encodeURIComponent(sub)}`;

/** @type {import("../app.js").View} */
export function users({ name: sub, signal }) {
  const outcome = h("output");
  const shape = sub
    ? { ...CONNECTIONS, path: url("subscriptions", { sub }).href, none: "This user has none." }
    : CONNECTIONS;
  const connections = new List(shape, signal, () => {});
  const revocations = new Revocations(signal, (user) => change("DELETE", user));
  const refresh = async () => {
    await connections.refresh();
    await revocations.refresh();
  };
  /** @type {(method: "PUT" | "DELETE", user: string) => Promise<boolean>} */
  const change = (method, user) =>
    report(outcome, async () => {
      await call(method, revocationOf(user), { signal });
      await refresh();
      return method === "PUT"
        ? `The sessions of ${user} have ended.`
        : `The older tokens of ${user} work again.`;
    });
  poll(1000, signal, refresh);

  const input = h("input", { value: sub, spellcheck: "false", autocomplete: "off" });
  const find = () => location.hash = `#/users/${encodeURIComponent(input.value)}`;
  const advice = "Revoking ends a user's streams, and refuses the tokens that they have now. " +
    "They can sign in again, unless your login provider stops them.";
  return [
    h(
      "div",
      { class: "title" },
      h("h1", { class: sub && "mono" }, sub || "Users"),
      sub && carefulButton("Revoke", () => change("PUT", sub)),
    ),
    card(
      "Find a user",
      [],
      form(
        { class: "row user-search" },
        find,
        field("The sub of their token", input),
        h("button", {}, "Show"),
      ),
      h("p", { class: "faint" }, advice),
      outcome,
    ),
    connections.element,
    revocations.element,
  ];
}

/** The revoked users, each with a button to lift that. */
class Revocations {
  #signal;
  #lift;
  /** What is drawn. Rows stay in place while it holds, so that the focus does. */
  #shown = "";
  #content = h("div");
  element = card("Revocations", [], this.#content);

  /**
   * @param {AbortSignal} signal
   * @param {(sub: string) => unknown} lift
   */
  constructor(signal, lift) {
    this.#signal = signal;
    this.#lift = lift;
  }

  /** @returns {Promise<void>} */
  async refresh() {
    const target = url("revocations", { limit: MAX_REVOCATIONS });
    /** @type {{items: {sub: string, time: number}[], next: string | null}} */
    const page = await call("GET", target, { signal: this.#signal });
    if (JSON.stringify(page) === this.#shown) return;
    this.#shown = JSON.stringify(page);
    const rows = page.items.map(({ sub, time }) =>
      h(
        "tr",
        {},
        h("th", { scope: "row" }, linkToUser(sub)),
        h("td", {}, new Date(Number(time) * 1000).toLocaleString()),
        h("td", {}, button("Lift", () => this.#lift(sub), { class: "small" })),
      )
    );
    const titles = ["User", "Since", "Undo"].map((title) => h("th", { scope: "col" }, title));
    const head = h("thead", {}, h("tr", {}, ...titles));
    fill(
      this.#content,
      rows.length > 0
        ? h("table", { class: "list revocations" }, head, h("tbody", {}, ...rows))
        : h("p", { class: "empty" }, "Nobody is revoked."),
      page.next &&
        h("p", { class: "faint" }, `Only the first ${count(MAX_REVOCATIONS)} are shown.`),
    );
  }
}
