// Shows one subject or pipeline as it arrives. Values are only ever set as text.

const MAX_ROWS = 200;
const CONTROL_EVENTS = ["gap", "reset", "warning", "completion"];

/**
 * @template {HTMLElement} T
 * @param {string} id
 * @param {new () => T} type
 * @returns {T}
 */
function element(id, type) {
  const found = document.getElementById(id);
  if (!(found instanceof type)) throw new Error(`The page has no #${id}`);
  return found;
}

const kind = element("kind", HTMLSelectElement);
const name = element("name", HTMLInputElement);
const counted = element("counted", HTMLInputElement);
const request = element("request", HTMLButtonElement);
const status = element("status", HTMLParagraphElement);
const hint = element("hint", HTMLPreElement);
const rows = element("events", HTMLOListElement);

// A fragment is never sent, so the token stays out of the logs of whatever serves this page.
const token = new URLSearchParams(location.hash.slice(1)).get("token");

/** @type {EventSource | undefined} */
let source;
let subscription = "";

/**
 * @param {string} text
 * @param {"value" | "control"} style
 */
function addRow(text, style) {
  const row = document.createElement("li");
  row.textContent = text;
  row.className = style;
  rows.prepend(row);
  if (rows.childElementCount > MAX_ROWS) rows.lastElementChild?.remove();
}

/**
 * EventSource does not say why it was refused, so this asks again.
 * @param {string} url
 * @returns {Promise<string>}
 */
async function reasonForRefusal(url) {
  const response = await fetch(url).catch(() => undefined);
  if (response && !response.ok) return (await response.json()).detail;
  await response?.body?.cancel();
  return "The stream was closed. Press Watch to open it again.";
}

/**
 * @param {string} path
 * @returns {string}
 */
function publishCommand(path) {
  const header = token ? " -H 'Authorization: Bearer TOKEN'" : "";
  return `curl ${new URL(path, location.href)}${header} -d '{"room":"lab","c":21.5}'`;
}

function watch() {
  source?.close();
  rows.replaceChildren();
  status.textContent = "Connecting…";
  request.hidden = !counted.checked;
  const label = `${kind.value}/${name.value}`;
  const path = `${kind.value}/${encodeURIComponent(name.value)}`;
  hint.textContent = kind.value === "subjects" ? publishCommand(path) : "";

  const query = new URLSearchParams(counted.checked ? { demand: "0" } : {});
  if (token) query.set("access_token", token);
  const opened = new EventSource(`${path}/events?${query}`);
  source = opened;
  opened.onmessage = (event) => addRow(event.data, "value");
  for (const control of CONTROL_EVENTS) {
    opened.addEventListener(`weir-${control}`, (event) => {
      addRow(`${control} ${event.data}`, "control");
    });
  }
  opened.addEventListener("weir-subscription", (event) => {
    subscription = JSON.parse(event.data).id;
    status.textContent = `Watching ${label}.`;
  });
  opened.addEventListener("weir-completion", () => {
    opened.close();
    status.textContent = "The stream has completed.";
  });
  opened.onerror = async () => {
    const isFinal = opened.readyState === EventSource.CLOSED;
    const message = isFinal ? await reasonForRefusal(opened.url) : "Reconnecting…";
    if (source === opened) status.textContent = message;
  };
}

element("choice", HTMLFormElement).addEventListener("submit", (event) => {
  event.preventDefault();
  watch();
});
counted.addEventListener("change", watch);
request.addEventListener("click", () => {
  fetch(`subscriptions/${subscription}/demand`, { method: "POST", body: "1" });
});
watch();
