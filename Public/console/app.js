// The frame of the console: which view the address names, who is signed in, and whether Weir answers.

import { access, isAbort, news, patiently, token } from "./api.js";
import { find, h } from "./dom.js";
import { sleep } from "../weir.js";
import { demand } from "./views/demand.js";
import { group } from "./views/group.js";
import { overview } from "./views/overview.js";
import { pipeline } from "./views/run.js";
import { signIn } from "./views/sign-in.js";
import { subject } from "./views/subject.js";
import { tour } from "./views/tour.js";
import { users } from "./views/users.js";
import { workbench } from "./views/workbench.js";

/**
 * @typedef {object} Place What the address says after `#/VIEW`.
 * @property {string} name
 * @property {URLSearchParams} query
 * @property {AbortSignal} signal Aborted when the user leaves.
 *
 * @typedef {(place: Place) => Node[] | Promise<Node[]>} View
 */

/** @type {Map<string, View>} */
const VIEWS = new Map(Object.entries(
  {
    overview,
    subjects: subject,
    groups: group,
    pipelines: pipeline,
    workbench,
    demand,
    tour,
    users,
  },
));

const [main, signOut, offline] = [find("main"), find("#sign-out"), find("#offline")];
let visit = new AbortController();

/** @returns {void} A fragment is never sent, so a token in one stays out of every log. */
function takeTokenFromAddress() {
  const given = /^#token=(.+)/.exec(location.hash)?.[1];
  if (!given) return;
  token.set(decode(given));
  history.replaceState(null, "", "#/");
}

/**
 * @param {string} text
 * @returns {string}
 */
function decode(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * @param {string} view
 * @param {Place} place
 * @returns {Promise<Node[]>}
 */
async function render(view, place) {
  while (true) {
    try {
      const { admin } = await access(place.signal);
      signOut.hidden = !admin || !token.get();
      if (!admin) return signIn(show);
      return await VIEWS.get(view)?.(place) ?? [h("h1", {}, "There is no such page")];
    } catch (error) {
      if (!(error instanceof Error) || isAbort(error)) throw error;
      if (error.name !== "Unreachable") {
        return [
          h("h1", {}, "This cannot be shown"),
          h("p", { class: "notice bad" }, error.message),
        ];
      }
      await sleep(1000, place.signal);
    }
  }
}

/** @returns {Promise<void>} */
async function show() {
  takeTokenFromAddress();
  visit.abort();
  const { signal } = visit = new AbortController();
  const [, first, name, query] = /^#?\/?([^/?]*)\/?([^?]*)\??(.*)/.exec(location.hash) ?? [];
  const view = first || "overview";
  for (const link of document.querySelectorAll("[data-views]")) {
    const isCurrent = link.getAttribute("data-views")?.split(" ").includes(view);
    link.setAttribute("aria-current", isCurrent ? "page" : "false");
  }
  const nodes = await render(view, {
    name: decode(name),
    query: new URLSearchParams(query),
    signal,
  })
    .catch((error) => {
      if (!signal.aborted) throw error;
    });
  if (!nodes || signal.aborted) return;
  const isFirst = main.querySelector("noscript") !== null;
  main.replaceChildren(...nodes);
  document.title = `${main.querySelector("h1")?.textContent} · Weir`;
  scrollTo(0, 0);
  const field = main.querySelector("[data-focus]");
  if (field instanceof HTMLElement) field.focus();
  else if (!isFirst) main.focus({ preventScroll: true });
}

news.addEventListener("offline", async () => {
  if (offline.textContent) return;
  offline.textContent = "Weir does not answer. This page goes on when it is back.";
  // Not every view asks again by itself.
  while (await sleep(1000), offline.textContent) await patiently(access);
});
news.addEventListener("online", () => offline.replaceChildren());
news.addEventListener("refused", show);
signOut.addEventListener("click", () => {
  token.set("");
  show();
});
addEventListener("hashchange", show);
addEventListener("pagehide", () => visit.abort());
addEventListener("pageshow", (event) => event.persisted && show());
// Leaving a view aborts whatever it was waiting for.
addEventListener("unhandledrejection", (event) => isAbort(event.reason) && event.preventDefault());
show();
