// Counts, rates and times, as text.

const WHOLE = new Intl.NumberFormat("en");
const ROUGH = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

/**
 * @param {number | null | undefined} number
 * @returns {string}
 */
export function count(number) {
  return typeof number === "number" ? WHOLE.format(number) : "–";
}

/**
 * @param {number} number
 * @param {string} noun
 * @returns {string}
 */
export function counted(number, noun) {
  return `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
}

/**
 * @param {number | undefined} perSecond
 * @returns {string}
 */
export function rate(perSecond) {
  return perSecond === undefined ? "–" : `${ROUGH.format(Math.round(perSecond * 10) / 10)}/s`;
}

/**
 * @param {number} milliseconds
 * @returns {string}
 */
export function duration(milliseconds) {
  return milliseconds < 1000
    ? `${Math.round(milliseconds)} ms`
    : `${+(milliseconds / 1000).toFixed(2)} s`;
}

/**
 * @param {number} seconds
 * @returns {string} In the largest unit that suits it.
 */
export function elapsed(seconds) {
  if (seconds < 120) return `${seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  return seconds < 7200 ? `${Math.floor(seconds / 60)} min` : `${Math.floor(seconds / 3600)} h`;
}

/**
 * @param {number} bytes
 * @returns {string}
 */
export function size(bytes) {
  const units = ["B", "KiB", "MiB", "GiB"];
  const power = Math.min(Math.floor(Math.log2(Math.max(bytes, 1)) / 10), units.length - 1);
  return `${+(bytes / 1024 ** power).toFixed(1)} ${units[power]}`;
}

/** Turns counters that are read again and again into rates over the last few seconds. */
export class Rates {
  static #WINDOW = 3500;

  /** @type {Map<string, {time: number, total: number}[]>} */
  #samples = new Map();

  /**
   * @param {string} key
   * @param {number} total
   * @returns {number | undefined} Nothing at first, or after the counter has started again.
   */
  update(key, total) {
    const time = performance.now();
    const recent = (this.#samples.get(key) ?? []).filter((sample, index, all) =>
      sample.total <= total && (time - sample.time < Rates.#WINDOW || index === all.length - 1)
    );
    this.#samples.delete(key);
    this.#samples.set(key, [...recent, { time, total }]);
    // The key that was updated longest ago comes first.
    for (const [old] of this.#samples) {
      if (this.#samples.size <= 500) break;
      this.#samples.delete(old);
    }
    const [first] = recent;
    return first && time - first.time > 200
      ? (total - first.total) * 1000 / (time - first.time)
      : undefined;
  }
}
