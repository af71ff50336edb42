// How to reach a subject, a pipeline or a group from elsewhere.

import { ROOT, token } from "../api.js";
import { card, fill, h, segments } from "../dom.js";
import { curl, snippet } from "./code.js";

/**
 * @param {"subject" | "pipeline" | "group"} kind
 * @param {string} name A valid one, which needs no escaping.
 * @returns {Record<string, string[]>}
 */
function examples(kind, name) {
  const address = `${ROOT}${kind}s/${name}`;
  if (kind === "group") {
    return {
      "curl": [curl(`${address}/take?wait=20s`, "-X POST"), `${curl(`${address}/ack`)} -d '"ID"'`],
      "weir.js": [
        `import { work } from "${ROOT}weir.js";\n\n` +
        `await work("${address}", async (value) => {\n  console.log(value);\n}${
          token.get() ? ', { token: "TOKEN" }' : ""
        });`,
      ],
    };
  }
  const events = (/** @type {string[]} */ ...query) => {
    const all = [...query, token.get() && "access_token=TOKEN"].filter(Boolean);
    return `${address}/events${all.length ? "?" : ""}${all.join("&")}`;
  };
  const publish = kind === "subject" ? [`${curl(address)} -d '{"room":"lab","c":21.5}'`] : [];
  return {
    "curl": [...publish, curl(`${address}/events`, "-N")],
    "EventSource": [
      `const source = new EventSource("${events()}");\n` +
      "source.onmessage = (event) => console.log(JSON.parse(event.data));\n" +
      'source.addEventListener("weir-gap", (event) => console.log(event.data));',
    ],
    "weir.js": [
      `import { subscribe } from "${ROOT}weir.js";\n\n` +
      `for await (const value of subscribe("${events()}")) {\n  console.log(value);\n}`,
    ],
    "htmx": [
      "<!-- With the sse extension. Values become markup: build them with jq's @html. -->\n" +
      `<div hx-ext="sse" sse-connect="${
        events("raw=true")
      }"\n     sse-swap="message" sse-close="weir-completion"></div>`,
    ],
  };
}

/**
 * @param {"subject" | "pipeline" | "group"} kind
 * @param {string} name
 * @returns {HTMLElement}
 */
export function snippetsCard(kind, name) {
  const [all, shown] = [examples(kind, name), h("div", { class: "stack" })];
  const show = (/** @type {string} */ client) => fill(shown, ...all[client].map(snippet));
  show("curl");
  return card("Use it", [segments("Client", Object.keys(all), show)], shown);
}
