// JSON as the console reads and writes it: with every digit of a long number, and laid out to read.

const LINE_WIDTH = 76;

/** Where a browser has them, they keep a number as it was written. */
const exact =
  /** @type {{rawJSON?: (text: string) => object, isRawJSON?: (value: unknown) => boolean}} */ (JSON);

/**
 * Like `JSON.parse`, but a number that a double would change stays opaque, to be written back.
 * @param {string} text
 * @returns {any}
 */
export function parse(text) {
  if (!/[\d.]{16}|\de[+-]?\d{3}/i.test(text)) return JSON.parse(text);
  /** @type {(key: string, value: unknown, context?: {source?: string}) => unknown} */
  const keep = (_, value, { source = "" } = {}) => {
    const isChanged = typeof value === "number" && `${value}` !== source && /.{16}|e/i.test(source);
    return isChanged ? exact.rawJSON?.(source) ?? value : value;
  };
  return JSON.parse(text, keep);
}

/**
 * @param {unknown} value
 * @returns {value is Record<string, any>}
 */
export function isObject(value) {
  return typeof value === "object" && value !== null && !Array.isArray(value) &&
    !exact.isRawJSON?.(value);
}

/**
 * Puts on one line whatever fits there.
 * @param {unknown} value
 * @param {string} [indent]
 * @param {number} [used] How much of the line is taken.
 * @returns {string}
 */
export function format(value, indent = "", used = 0) {
  if (!Array.isArray(value) && !isObject(value)) return JSON.stringify(value);
  const [open, close] = Array.isArray(value) ? "[]" : "{}";
  const members = Object.entries(value).filter(([, member]) => member !== undefined)
    .map(([key, member]) => [Array.isArray(value) ? "" : `${JSON.stringify(key)}: `, member]);
  // A lone member hugs its braces, so that an operator's name stays on its first line.
  if (members.length === 1 && isObject(value)) {
    const [[key, member]] = members;
    return `{${key}${format(member, indent, used + key.length + 2)}}`;
  }
  const inner = `${indent}  `;
  const parts = members.map(([key, member]) =>
    key + format(member, inner, inner.length + key.length)
  );
  const line = `${open}${parts.join(", ")}${close}`;
  if (parts.length === 0 || (used + line.length <= LINE_WIDTH && !line.includes("\n"))) return line;
  return `${open}\n${parts.map((part) => inner + part).join(",\n")}\n${indent}${close}`;
}

/**
 * @param {unknown} definition
 * @returns {string} On several lines, unless it is very short.
 */
export function formatDefinition(definition) {
  return format(definition, "", LINE_WIDTH / 2);
}

/**
 * @param {string} text
 * @param {number} length
 * @returns {string}
 */
export function clip(text, length) {
  return text.length > length
    ? `${text.slice(0, length - 1).replace(/[\ud800-\udbff]$/, "")}…`
    : text;
}
