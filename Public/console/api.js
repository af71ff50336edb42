// The console's calls to Weir. Short requests take turns on one connection, which leaves a view
// two more: for its stream, and for a publish that may have to wait.

import { sleep, WeirError } from "../weir.js";
import { setText } from "./dom.js";
import { parse } from "./json.js";

const PATIENCE = 30_000;

/** Weir may be served under a prefix. */
export const ROOT = new URL("..", import.meta.url);

/** Tells of "online" and "offline", and of "refused" when the token is no longer accepted. */
export const news = new EventTarget();

/** It lasts as long as the tab. */
export const token = {
  /** @returns {string} */
  get: () => sessionStorage.getItem("weir-token") ?? "",
  /** @type {(value: string) => void} What no header could hold is no token. */
  set: (value) => sessionStorage.setItem("weir-token", /^[!-~]+$/.test(value) ? value : ""),
};

class Unreachable extends Error {
  name = "Unreachable";
  message = "Weir does not answer.";
}

/** @type {Promise<unknown>} */
let lastInLine = Promise.resolve();

/**
 * @param {unknown} error
 * @returns {boolean}
 */
export function isAbort(error) {
  return error instanceof DOMException && error.name === "AbortError";
}

/**
 * @param {string} path
 * @param {Record<string, string | number | boolean | undefined>} [query] What is empty is left out.
 * @returns {URL}
 */
export function url(path, query = {}) {
  const result = new URL(path, ROOT);
  for (const [key, value] of Object.entries(query)) {
    if (value !== undefined && value !== "") result.searchParams.set(key, `${value}`);
  }
  return result;
}

/**
 * @param {"subject" | "pipeline" | "group"} kind
 * @param {string} name
 * @returns {string}
 */
export function pathOf(kind, name) {
  return `${kind}s/${encodeURIComponent(name)}`;
}

/**
 * @param {string} text
 * @returns {boolean}
 */
export function isName(text) {
  return /^[\w:@-]+(\.[\w:@-]+)*$/.test(text) && text.length <= 200;
}

/**
 * @param {string} text
 * @returns {void}
 */
export function requireName(text) {
  if (isName(text)) return;
  const detail = `${
    JSON.stringify(text)
  } is not a name. Use A-Z a-z 0-9 _ - : @ in parts joined by dots.`;
  throw new WeirError({ code: "invalid_name", detail });
}

/**
 * @param {URL} target
 * @param {RequestInit} init
 * @returns {Promise<Response>} Read to its end, so that the connection is free again.
 */
async function exchange(target, init) {
  const headers = new Headers(init.headers);
  if (token.get()) headers.set("Authorization", `Bearer ${token.get()}`);
  try {
    const response = await fetch(target, { ...init, headers, cache: "no-store" });
    const text = await response.text();
    if (response.status >= 500 && !response.headers.get("Content-Type")?.includes("json")) {
      throw new Unreachable();
    }
    news.dispatchEvent(new Event("online"));
    return new Response(text || null, { status: response.status, headers: response.headers });
  } catch (error) {
    if (isAbort(init.signal?.reason)) throw error;
    news.dispatchEvent(new Event("offline"));
    throw new Unreachable();
  }
}

/**
 * @param {URL} target
 * @param {RequestInit} init Once it is sent, its signal no longer stops it: that costs a connection.
 * @returns {Promise<Response>}
 */
function inTurn(target, init) {
  const turn = lastInLine.then(async () => {
    init.signal?.throwIfAborted();
    const deadline = new AbortController();
    const timer = setTimeout(() => deadline.abort(new Unreachable()), PATIENCE);
    const response = await exchange(target, { ...init, signal: deadline.signal }).finally(() =>
      clearTimeout(timer)
    );
    init.signal?.throwIfAborted();
    return response;
  });
  lastInLine = turn.catch(() => {});
  return turn;
}

/**
 * @param {string} method
 * @param {string | URL} path
 * @param {RequestInit & {mayWait?: boolean}} [options]
 *   With `mayWait` or `keepalive` it does not queue.
 * @returns {Promise<any>} The reply's JSON, or its text if it is not an object.
 */
export async function call(method, path, options = {}) {
  const { mayWait, ...init } = options;
  const response = await (mayWait || init.keepalive ? exchange : inTurn)(new URL(path, ROOT), {
    method,
    ...init,
  });
  return read(response, init.signal);
}

/**
 * @param {string} path
 * @param {AbortSignal} signal
 * @returns {Promise<{body: any, tag: string}>} A description, and the `ETag` of its definition.
 */
export async function readWithTag(path, signal) {
  const response = await inTurn(new URL(path, ROOT), { signal });
  // A proxy that compresses replies marks their tags as weak.
  const tag = response.headers.get("ETag")?.replace(/^W\//, "") ?? "*";
  return { body: await read(response, signal), tag };
}

/**
 * @param {Response} response
 * @param {AbortSignal | null} [signal]
 * @returns {Promise<any>} It throws if the request was refused.
 */
async function read(response, signal) {
  const text = await response.text();
  signal?.throwIfAborted();
  const reply = text.startsWith("{") ? parse(text) : text;
  if (response.status === 401) news.dispatchEvent(new Event("refused"));
  if (!response.ok) {
    throw new WeirError(reply.code ? reply : { detail: `The status was ${response.status}.` });
  }
  return reply;
}

/**
 * @param {AbortSignal} [signal]
 * @returns {Promise<{admin: boolean, problem?: {detail: string}}>}
 */
export function access(signal) {
  return call("GET", "access", { signal });
}

/**
 * Asks the list, for which a name that is not there is no error.
 * @param {"subject" | "pipeline" | "group"} kind
 * @param {string} name
 * @param {AbortSignal} signal
 * @returns {Promise<any>} Its description with its flow, if it exists.
 */
export async function describe(kind, name, signal) {
  const { items } = await call("GET", url(`${kind}s`, { match: name, detail: true }), { signal });
  return items.find((/** @type {{name: string}} */ item) => item.name === name);
}

/**
 * @param {AbortSignal} signal
 * @returns {import("../weir.js").StreamOptions & import("../weir.js").Pacing}
 */
export function streamOptions(signal) {
  return {
    signal,
    token: token.get,
    parse,
    fetchDemand: (target, init) => inTurn(target, { ...init, signal }),
    // A request tells whether it is Weir that has gone.
    onRetry: () => patiently(() => access(signal)),
    onGap() {},
    onReset() {},
  };
}

/**
 * Does something again and again while the page is in view, and less often if it is slow.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @param {() => Promise<unknown>} action
 * @returns {Promise<void>}
 */
export async function poll(milliseconds, signal, action) {
  for (let isFirst = true; !signal.aborted; isFirst = false) {
    const start = performance.now();
    if (isFirst || !document.hidden) await patiently(action);
    await sleep(Math.min(Math.max(milliseconds, 3 * (performance.now() - start)), 5000), signal);
  }
}

/**
 * For a request that will be made again, or does not matter, if it fails.
 * @param {() => Promise<unknown>} action
 * @returns {Promise<void>}
 */
export async function patiently(action) {
  try {
    await action();
  } catch (error) {
    if (!isExpected(error)) throw error;
  }
}

/**
 * @param {unknown} error
 * @returns {error is Error}
 */
function isExpected(error) {
  return error instanceof WeirError || error instanceof Unreachable || isAbort(error);
}

/**
 * Shows what came of an action: the text that it returns, or why it failed.
 * @param {HTMLElement} output
 * @param {() => Promise<string | void>} action
 * @returns {Promise<boolean>} Whether it succeeded.
 */
export async function report(output, action) {
  try {
    setText(output, await action() ?? "");
    output.classList.remove("bad");
    return true;
  } catch (error) {
    if (!isExpected(error)) throw error;
    if (isAbort(error)) return false;
    setText(output, error.message);
    output.classList.add("bad");
    return false;
  }
}
