// Weir's client for browsers. It has no dependencies.
//
//   import { subscribe } from "/weir.js";
//   for await (const value of subscribe("/subjects/temps/events", { prefetch: 16 })) draw(value);
//
// A browser drains a socket however slow its page is, so back-pressure has to be counted. This asks
// for more values only as the loop takes them.

/**
 * @typedef {object} Event One event of a stream.
 * @property {string} type "value", or a control event's name without "weir-", such as "gap".
 * @property {string} text Its data.
 * @property {string | undefined} id The id from which the stream resumes after it.
 */

/**
 * @typedef {object} StreamOptions
 * @property {string | (() => string | Promise<string>)} [token] A function is called each time the
 *   stream is opened, and so also when a token has run out.
 * @property {string} [lastEventId] Where to resume.
 * @property {string} [body] Is posted, as the definition for `/run`.
 * @property {AbortSignal} [signal] Ends the loop, even while it waits.
 * @property {(reason: Error) => void} [onRetry] The connection is lost, and will be opened again.
 */

/**
 * @typedef {object} Pacing
 * @property {number} [prefetch] How many values may be ahead of the loop: 16, or up to `Infinity`.
 * @property {(text: string) => any} [parse] Reads a value: `JSON.parse`, unless the URL says `raw`.
 * @property {(gap: {missed: number | null, subject?: string, pipeline?: string}) => void} [onGap]
 *   Values were dropped at this place. It is a warning in the console unless you take it.
 * @property {(reset: {reason: string}) => void} [onReset] Discard what you derived. Likewise.
 * @property {(error: {code: string, message?: string}) => void} [onWarning] A value was skipped.
 * @property {(end: {status: string, error?: object, subject?: string, pipeline?: string}) => void} [onEnd]
 *   One of the streams of `/events` has ended. A failure is a warning unless you take it.
 * @property {(event: Event) => void | Promise<void>} [onEvent] Sees every event, and is waited for.
 * @property {(url: URL, init: RequestInit) => Promise<Response>} [fetchDemand] Replaces `fetch` in
 *   asking for more.
 */

/** The server refused the request, or the stream failed. */
export class WeirError extends Error {
  /** @param {{code?: string, detail?: unknown, message?: string, status?: number}} body */
  constructor(body) {
    super(body.message ?? (typeof body.detail === "string" ? body.detail : body.code));
    this.name = "WeirError";
    this.code = body.code ?? "unknown";
    /** The problem or the stream's error, with all its members. */
    this.body = body;
  }
}

/**
 * The values of a stream, through reconnects. Leaving the loop cancels the subscription.
 * @param {string | URL} url Of a subject's or a pipeline's events, `/events` or `/run`.
 * @param {StreamOptions & Pacing} [options]
 * @returns {AsyncGenerator<any, void, void>} Ends if the stream finishes, and throws if it fails.
 */
export async function* subscribe(url, options = {}) {
  const { prefetch = 16, fetchDemand = fetch } = options;
  if (!(prefetch >= 1 && (Number.isSafeInteger(prefetch) || prefetch === Infinity))) {
    throw new RangeError("prefetch must be a whole number, 1 or more, or Infinity");
  }
  const target = new URL(url, globalThis.location?.href);
  target.searchParams.set("demand", prefetch === Infinity ? "unlimited" : String(prefetch));
  const parse = options.parse ?? (target.searchParams.get("raw") === "true" ? String : JSON.parse);
  const {
    onGap = (gap) => console.warn("weir: values were missed", gap),
    onReset = (reset) => console.warn("weir: the stream was reset", reset),
    onEnd = (end) => end.error && console.warn("weir: a stream failed", end),
  } = options;

  let [subscription, taken] = ["", 0];
  for await (const [event, connection] of follow(target, options)) {
    await options.onEvent?.(event);
    if (event.type === "value") {
      yield parse(event.text);
      if (++taken < prefetch / 2 || !connection.isOpen) continue;
      const init = { method: "POST", body: String(taken) };
      // Demand that is lost would stall the stream for good. A new connection has all of it again.
      fetchDemand(demandURL(target, subscription), init).then(async (reply) => {
        await reply.text();
        if (!reply.ok) throw new Error(`Demand got the status ${reply.status}`);
      }).catch(() => connection.abandon());
      taken = 0;
    } else if (event.type === "subscription") {
      [subscription, taken] = [JSON.parse(event.text).id, 0];
    } else if (event.type === "gap") {
      onGap(JSON.parse(event.text));
    } else if (event.type === "reset") {
      onReset(JSON.parse(event.text));
    } else if (event.type === "end") {
      onEnd(JSON.parse(event.text));
    } else if (event.type === "warning") {
      options.onWarning?.(JSON.parse(event.text));
    } else if (event.type === "completion") {
      const { status, error } = JSON.parse(event.text);
      if (status === "failure") throw new WeirError(error);
    }
  }
}

/**
 * Every event of a stream up to its completion, for a page that manages demand itself.
 * @param {string | URL} url
 * @param {StreamOptions} [options]
 * @returns {AsyncGenerator<Event, void, void>}
 */
export async function* events(url, options = {}) {
  for await (const [event] of follow(new URL(url, globalThis.location?.href), options)) yield event;
}

/**
 * @param {URL} stream
 * @param {string} subscription
 * @returns {URL} Beside the stream's, since a proxy may serve Weir under a prefix.
 */
function demandURL(stream, subscription) {
  const root = stream.pathname.replace(/(\/(subjects|pipelines)\/[^/]+)?\/events$|\/run$/, "");
  return new URL(`${stream.origin}${root}/subscriptions/${subscription}/demand`);
}

/**
 * Opens the stream again whenever it breaks off, from the last event that was taken.
 * @param {URL} url
 * @param {StreamOptions} options
 * @returns {AsyncGenerator<[Event, Connection], void, void>}
 */
async function* follow(url, { token, lastEventId, body, signal, onRetry }) {
  for (let failures = 0; !signal?.aborted; failures++) {
    const bearer = typeof token === "function" ? await token() : token;
    const target = new URL(url);
    target.searchParams.delete("format");
    if (lastEventId) target.searchParams.set("lastEventId", lastEventId);
    const headers = new Headers({ Accept: "text/event-stream" });
    if (bearer) headers.set("Authorization", `Bearer ${bearer}`);
    if (signal?.aborted) return;

    const connection = new Connection(target, { method: body ? "POST" : "GET", headers, body });
    const close = () => connection.close();
    signal?.addEventListener("abort", close);
    let hasExpired = false;
    try {
      for (let event; (event = await connection.next()) && !signal?.aborted;) {
        lastEventId = event.id ?? lastEventId;
        hasExpired = event.type === "expired";
        if (event.type === "subscription") failures = 0;
        yield [event, connection];
        if (event.type === "completion") return;
      }
    } finally {
      signal?.removeEventListener("abort", close);
      close();
    }
    if (!connection.loss || signal?.aborted) return;
    if (connection.loss instanceof WeirError) throw connection.loss;
    if (!hasExpired) onRetry?.(connection.loss);
    // At random, so that a restart's subscribers do not all come back at once.
    const longest = hasExpired ? 100 : Math.min(500 * 2 ** failures, 5000);
    await sleep(longest * (1 + Math.random()) / 2, signal);
  }
}

/**
 * Ends early if the signal is aborted.
 * @param {number} milliseconds
 * @param {AbortSignal} [signal]
 * @returns {Promise<void>}
 */
export function sleep(milliseconds, signal) {
  return new Promise((resolve) => {
    if (signal?.aborted) return resolve();
    const end = () => {
      clearTimeout(timer);
      signal?.removeEventListener("abort", end);
      resolve();
    };
    const timer = setTimeout(end, milliseconds);
    signal?.addEventListener("abort", end);
  });
}

/** One response. It reads a little ahead of the loop, and so knows when the stream has ended. */
class Connection {
  static #READ_AHEAD = 1024;

  isOpen = true;
  /** @type {Error | undefined} Why it ended, unless by a 204. Only a `WeirError` is final. */
  loss;
  #abort = new AbortController();
  /** @type {Event[]} */
  #waiting = [];
  /** @type {() => void} The reader and the loop never both wait. */
  #wake = () => {};

  /**
   * @param {URL} url
   * @param {RequestInit} init
   */
  constructor(url, init) {
    this.#read(url, init).catch((error) => this.loss = error).finally(() => {
      this.isOpen = false;
      this.#wake();
    });
  }

  /** @returns {Promise<Event | undefined>} */
  async next() {
    while (this.isOpen && this.#waiting.length === 0) await this.#change();
    this.#wake();
    return this.#waiting.shift();
  }

  /** @returns {void} */
  close() {
    this.#abort.abort();
    this.#wake();
  }

  /**
   * Closes it soon. Demand also fails when the stream has just completed, which must be read first.
   * @returns {void}
   */
  abandon() {
    sleep(1000, this.#abort.signal).then(() => this.close());
  }

  /** @returns {Promise<void>} */
  #change() {
    return new Promise((resolve) => this.#wake = resolve);
  }

  /**
   * @param {URL} url
   * @param {RequestInit} init
   * @returns {Promise<void>}
   */
  async #read(url, init) {
    const { signal } = this.#abort;
    const response = await fetch(url, { ...init, signal, cache: "no-store" });
    if (response.status === 204) return;
    const isStream = response.headers.get("Content-Type")?.startsWith("text/event-stream");
    if (!response.ok || !isStream || !response.body) throw await refusal(response);

    const [reader, decoder] = [response.body.getReader(), new TextDecoder()];
    let rest = "";
    for (let piece; !(piece = await reader.read()).done;) {
      const blocks = (rest + decoder.decode(piece.value, { stream: true })).split("\n\n");
      rest = blocks.pop() ?? "";
      for (const event of blocks.map(parseEvent)) if (event) this.#waiting.push(event);
      if (this.#waiting.at(-1)?.type === "completion") this.isOpen = false;
      this.#wake();
      while (this.#waiting.length > Connection.#READ_AHEAD && !signal.aborted) await this.#change();
    }
    throw new Error("The stream broke off");
  }
}

/**
 * @param {Response} response
 * @returns {Promise<Error>} A `WeirError`, unless trying again may help.
 */
async function refusal(response) {
  const { status } = response;
  const detail = `Expected an event stream, but got the status ${status}`;
  if (status >= 500 || status === 408 || status === 429) return new Error(detail);
  const problem = await response.json().catch(() => undefined);
  return new WeirError(problem?.code ? problem : { code: "status", status, detail });
}

/**
 * @param {string} block The lines of an event, which Weir ends with LF.
 * @returns {Event | undefined} Nothing for a heartbeat.
 */
function parseEvent(block) {
  let [name, id] = ["", /** @type {string | undefined} */ (undefined)];
  const data = [];
  for (const line of block.split("\n")) {
    const [, field, value] = /^(\w*):? ?(.*)$/s.exec(line) ?? [];
    if (field === "data") data.push(value);
    else if (field === "event") name = value;
    else if (field === "id") id = value;
  }
  if (data.length === 0) return undefined;
  return { type: name.startsWith("weir-") ? name.slice(5) : "value", text: data.join("\n"), id };
}
