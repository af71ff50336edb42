// When work is done, and when it is given up.

import { sleep } from "../weir.js";

/**
 * Puts a call off until none has followed it for a while.
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @param {() => unknown} action
 * @returns {() => void}
 */
export function debounced(milliseconds, signal, action) {
  let timer = 0;
  return () => {
    clearTimeout(timer);
    timer = setTimeout(() => signal.aborted || action(), milliseconds);
  };
}

/**
 * For work of which only the latest matters. Each call aborts the signal that the last one returned.
 * @param {AbortSignal} parent Aborts them all.
 * @returns {() => AbortSignal}
 */
export function latest(parent) {
  let current = new AbortController();
  parent.addEventListener("abort", () => current.abort());
  return () => {
    current.abort();
    if (!parent.aborted) current = new AbortController();
    return current.signal;
  };
}

/**
 * @param {number} calls
 * @param {number} milliseconds
 * @param {AbortSignal} signal
 * @returns {() => Promise<void> | undefined} After that many calls, it waits out the rest of that time.
 */
export function pacer(calls, milliseconds, signal) {
  let [made, end] = [0, 0];
  return () => {
    const now = performance.now();
    if (now >= end) [made, end] = [0, now + milliseconds];
    return ++made >= calls ? sleep(end - now + 1, signal) : undefined;
  };
}
