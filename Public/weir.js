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
 * @property {string | (() => string | void | Promise<string | void>)} [token] A function is called
 *   each time the stream is opened, and so also when a token has run out. It may renew a cookie instead.
 * @property {RequestCredentials} [credentials] "include" sends your cookie to a Weir of another
 *   origin. One of the page's own origin gets it anyway.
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

/** In milliseconds. A timer that is set for longer fires at once. */
const LONGEST_TIMER = 2 ** 31 - 1;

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
      const init = { method: "POST", body: String(taken), credentials: options.credentials };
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
 * @typedef {object} Delivery One attempt at one value of a group.
 * @property {string} id The same on every attempt, so it can serve as an idempotency key.
 * @property {number} attempt From 1.
 * @property {string} [subject]
 * @property {string} [pipeline]
 * @property {number} time
 * @property {any} value
 */

/**
 * @typedef {object} WorkOptions
 * @property {number} [concurrency] How many handlers may run at once: 1, or up to 1,000.
 * @property {StreamOptions["token"]} [token] A function is called for each request.
 * @property {StreamOptions["credentials"]} [credentials]
 * @property {AbortSignal} [signal] Takes no more values. Those in hand are finished.
 * @property {(reason: Error) => void} [onRetry] A request has failed, and will be made again.
 * @property {(error: unknown, delivery: Delivery) => void} [onError] The handler has thrown. It is a
 *   warning in the console unless you take it.
 */

/**
 * Works on a group's values. A value is acknowledged when its handler resolves, and is given back when
 * that throws. Its time is extended for as long as the handler runs.
 * @param {string | URL} url Of the group, such as `/groups/mailers`.
 * @param {(value: any, delivery: Delivery) => unknown} handler
 * @param {WorkOptions} [options]
 * @returns {Promise<void>} Resolves after `signal` is aborted, and rejects if Weir refuses a request.
 */
export async function work(url, handler, options = {}) {
  const { concurrency = 1, onError = (error) => console.warn("weir: a handler failed", error) } =
    options;
  if (!(Number.isInteger(concurrency) && concurrency >= 1 && concurrency <= 1000)) {
    throw new RangeError("concurrency must be a whole number from 1 to 1000");
  }
  const group = new Group(new URL(url, globalThis.location?.href), options);
  const stop = new AbortController();
  const halt = () => stop.abort();
  if (options.signal?.aborted) return;
  options.signal?.addEventListener("abort", halt);
  /** @type {unknown[]} */
  const refusals = [];
  /** @type {(error: unknown) => void} */
  const fail = (error) => {
    refusals.push(error);
    halt();
  };

  /** @type {(delivery: Delivery, ackWithin: number) => Promise<void>} */
  const handle = async (delivery, ackWithin) => {
    const { id, attempt } = delivery;
    const done = new AbortController();
    const extending = (async () => {
      while (
        await sleep(Math.min(ackWithin / 3, LONGEST_TIMER), done.signal), !done.signal.aborted
      ) {
        await group.post("extend", { attempt }, id, done.signal);
      }
    })().catch(fail);
    /** @type {string | undefined} */
    let reason;
    try {
      await handler(delivery.value, delivery);
    } catch (error) {
      reason = String(error instanceof Error ? error.message : error).slice(0, 200);
      onError(error, delivery);
    } finally {
      done.abort();
      await extending;
    }
    // After this long the value has gone to another worker, so there is no more point in trying.
    const limit = new AbortController();
    const timer = setTimeout(
      () => limit.abort(),
      Math.min(Math.max(ackWithin, 30_000), LONGEST_TIMER),
    );
    const posting = reason === undefined
      ? group.post("ack", {}, id, limit.signal)
      : group.post("nack", { attempt, reason }, id, limit.signal);
    await posting.finally(() => clearTimeout(timer));
  };

  /** @type {Set<Promise<unknown>>} */
  const running = new Set();
  while (!stop.signal.aborted) {
    if (running.size >= concurrency) {
      await Promise.race(running);
      continue;
    }
    const query = { limit: concurrency - running.size, wait: "20s" };
    const reply = await group.post("take", query, undefined, stop.signal).catch(fail);
    for (const delivery of reply?.items ?? []) {
      const job = handle(delivery, reply?.ackWithin ?? 0)
        .catch(fail)
        .finally(() => running.delete(job));
      running.add(job);
    }
  }
  await Promise.all(running);
  options.signal?.removeEventListener("abort", halt);
  if (refusals.length > 0) throw refusals[0];
}

/** The routes of one group. */
class Group {
  #url;
  #options;

  /**
   * @param {URL} url
   * @param {WorkOptions} options
   */
  constructor(url, options) {
    this.#url = url;
    this.#options = options;
  }

  /**
   * Tries until it is answered, and throws if it is refused.
   * @param {string} route
   * @param {Record<string, string | number>} query
   * @param {string | undefined} id
   * @param {AbortSignal} signal
   * @returns {Promise<{items?: Delivery[], ackWithin: number} | undefined>} Nothing once it is aborted.
   *   `ackWithin` is in milliseconds.
   */
  async post(route, query, id, signal) {
    const { token, credentials, onRetry } = this.#options;
    const target = new URL(this.#url);
    target.pathname = `${target.pathname.replace(/\/$/, "")}/${route}`;
    for (const [key, value] of Object.entries(query)) target.searchParams.set(key, String(value));
    for (let failures = 0; !signal.aborted; failures++) {
      const headers = await authorization(token);
      try {
        const response = await fetch(target, {
          method: "POST",
          headers,
          credentials,
          body: JSON.stringify(id),
          signal,
        });
        if (!response.ok) throw await refusal(response, "an answer");
        return {
          ...await response.json(),
          ackWithin: Number(response.headers.get("Weir-Ack-Within") ?? 30_000),
        };
      } catch (error) {
        if (error instanceof WeirError) throw error;
        if (!signal.aborted) onRetry?.(/** @type {Error} */ (error));
      }
      await sleep(backoff(failures), signal);
    }
  }
}

/**
 * @param {StreamOptions["token"]} token
 * @returns {Promise<Headers>}
 */
async function authorization(token) {
  const bearer = typeof token === "function" ? await token() : token;
  return new Headers(bearer ? { Authorization: `Bearer ${bearer}` } : {});
}

/**
 * @param {number} failures
 * @returns {number} Milliseconds, at random, so that a restart's clients do not all come back at once.
 */
function backoff(failures) {
  return Math.min(500 * 2 ** failures, 5000) * (1 + Math.random()) / 2;
}

/**
 * @param {URL} stream
 * @param {string} subscription
 * @returns {URL} Beside the stream's, since a proxy may serve Weir under a prefix.
 */
function demandURL(stream, subscription) {
  const root = stream.pathname.replace(
    /(\/(subjects|pipelines)\/[^/]+(\/presence)?)?\/events$|\/run$/,
    "",
  );
  return new URL(`${stream.origin}${root}/subscriptions/${subscription}/demand`);
}

/**
 * Opens the stream again whenever it breaks off, from the last event that was taken.
 * @param {URL} url
 * @param {StreamOptions} options
 * @returns {AsyncGenerator<[Event, Connection], void, void>}
 */
async function* follow(url, { token, credentials, lastEventId, body, signal, onRetry }) {
  for (let failures = 0; !signal?.aborted; failures++) {
    const headers = await authorization(token);
    const target = new URL(url);
    target.searchParams.delete("format");
    if (lastEventId) target.searchParams.set("lastEventId", lastEventId);
    headers.set("Accept", "text/event-stream");
    if (signal?.aborted) return;

    const connection = new Connection(target, {
      method: body ? "POST" : "GET",
      headers,
      body,
      credentials,
    });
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
    await sleep(hasExpired ? 50 + 50 * Math.random() : backoff(failures), signal);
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
    if (!response.ok || !isStream || !response.body) {
      throw await refusal(response, "an event stream");
    }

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
 * @param {string} expected
 * @returns {Promise<Error>} A `WeirError`, unless trying again may help.
 */
async function refusal(response, expected) {
  const { status } = response;
  const detail = `Expected ${expected}, but got the status ${status}`;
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
