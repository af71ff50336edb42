// Where things are in the text of a JSON document, which `JSON.parse` does not tell.

/**
 * @typedef {object} Span
 * @property {number} start For a member of an object, where its key begins.
 * @property {number} end
 * @property {Map<string, Span>} [parts]
 */

const STRING = /"(?:[^"\\\n\r\t]|\\["\\/bfnrt]|\\u[0-9a-fA-F]{4})*"/y;
const LITERAL = /true|false|null|-?(?:0|[1-9]\d*)(?:\.\d+)?(?:[eE][+-]?\d+)?/y;
const SPACE = /[ \t\n\r]*/y;
const MAX_DEPTH = 512;

export class SyntaxFault extends Error {
  /**
   * @param {string} message
   * @param {number} offset
   */
  constructor(message, offset) {
    super(message);
    this.offset = offset;
  }
}

/**
 * @param {string} text
 * @returns {Span}
 * @throws {SyntaxFault}
 */
export function spans(text) {
  let offset = 0;

  /** @type {(pattern: RegExp) => string | undefined} */
  const take = (pattern) => {
    pattern.lastIndex = offset;
    const found = pattern.exec(text)?.[0];
    offset += found?.length ?? 0;
    return found;
  };
  /** @type {(mark: string) => boolean} */
  const skip = (mark) => {
    take(SPACE);
    return text[offset] === mark && ++offset > 0;
  };
  /** @type {(expected: string) => never} */
  const fail = (expected) => {
    const found = offset < text.length
      ? `found ${JSON.stringify(text[offset])}`
      : "but the text ends";
    throw new SyntaxFault(`Expected ${expected}, ${found}.`, offset);
  };
  /** @type {() => string | undefined} */
  const string = () => {
    const found = take(STRING);
    if (found || text[offset] !== '"') return found;
    throw new SyntaxFault(
      'This string must end on its line, with \\" and \\\\ for " and \\ within it.',
      offset,
    );
  };

  /** @type {(depth: number) => Span} */
  const value = (depth) => {
    take(SPACE);
    const start = offset;
    const close = skip("{") ? "}" : skip("[") ? "]" : "";
    if (!close) return string() ?? take(LITERAL) ? { start, end: offset } : fail("a value");
    if (depth > MAX_DEPTH) throw new SyntaxFault("This is nested too deep.", start);
    const parts = new Map();
    if (skip(close)) return { start, end: offset, parts };
    do {
      take(SPACE);
      const [keyStart, key] = [
        offset,
        close === "]" ? `"${parts.size}"` : string() ?? fail("a name in double quotes"),
      ];
      if (close === "}" && !skip(":")) fail("a colon");
      parts.set(JSON.parse(key), { ...value(depth + 1), start: keyStart });
    } while (skip(","));
    return skip(close) ? { start, end: offset, parts } : fail(`a comma or ${close}`);
  };

  const root = value(0);
  take(SPACE);
  return offset < text.length ? fail("nothing more") : root;
}

/**
 * @param {Span} root
 * @param {string} pointer RFC 6901.
 * @returns {Span} What it points to, or the nearest thing around that which exists.
 */
export function spanAt(root, pointer) {
  let span = root;
  for (const key of pointer.split("/").slice(1)) {
    const part = span.parts?.get(key.replaceAll("~1", "/").replaceAll("~0", "~"));
    if (!part) break;
    span = part;
  }
  return span;
}
