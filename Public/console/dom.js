// Builds elements. A string only ever becomes a text node or an attribute's value, never markup.

/**
 * @typedef {Node | string | false | null | undefined} Child
 * @typedef {Record<string, string | number | boolean | undefined | ((event: any) => unknown)>} Attributes
 *   A function listens to the event that its key names, as in `onclick`.
 */

/**
 * @template {Element} E
 * @param {E} element
 * @param {Attributes} attributes
 * @param {Child[]} children
 * @returns {E}
 */
function furnish(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name.slice(2), value);
    else if (value !== false && value !== undefined) {
      element.setAttribute(name, value === true ? "" : `${value}`);
    }
  }
  fill(element, ...children);
  return element;
}

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function h(tag, attributes = {}, ...children) {
  return furnish(document.createElement(tag), attributes, children);
}

/**
 * @param {string} tag
 * @param {Attributes} [attributes]
 * @param {Child[]} children
 * @returns {SVGElement}
 */
export function svg(tag, attributes = {}, ...children) {
  return furnish(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);
}

/**
 * Replaces an element's children.
 * @param {Element} element
 * @param {Child[]} children
 * @returns {void}
 */
export function fill(element, ...children) {
  element.replaceChildren(.../** @type {(Node | string)[]} */ (children.filter(Boolean)));
}

/**
 * Leaves text that is unchanged alone, so that it can be selected and is not announced again.
 * @param {Element} element
 * @param {string} text
 * @returns {void}
 */
export function setText(element, text) {
  if (element.textContent !== text) element.textContent = text;
}

/**
 * @param {string} selector
 * @returns {HTMLElement}
 */
export function find(selector) {
  const element = document.querySelector(selector);
  if (!(element instanceof HTMLElement)) throw new Error(`The page has no ${selector}`);
  return element;
}

/**
 * @param {string} label
 * @param {() => unknown} action
 * @param {Attributes} [attributes]
 * @returns {HTMLButtonElement}
 */
export function button(label, action, attributes = {}) {
  return h("button", { type: "button", onclick: action, ...attributes }, label);
}

/**
 * A button for what cannot be undone, which has to be pressed twice.
 * @param {string} label
 * @param {() => unknown} action
 * @returns {HTMLButtonElement}
 */
export function carefulButton(label, action) {
  const disarm = () => element.textContent = label;
  const element = button(label, () => {
    if (element.textContent === label) {
      return element.textContent = `Really ${label.toLowerCase()}?`;
    }
    disarm();
    return action();
  }, { class: "danger", onblur: disarm });
  return element;
}

/**
 * @param {Attributes} attributes
 * @param {() => unknown} submit
 * @param {Child[]} children
 * @returns {HTMLFormElement}
 */
export function form(attributes, submit, ...children) {
  const onsubmit = (/** @type {Event} */ event) => {
    event.preventDefault();
    submit();
  };
  return h("form", { ...attributes, onsubmit }, ...children);
}

/**
 * @param {string} label
 * @param {HTMLElement} control
 * @returns {HTMLLabelElement}
 */
export function field(label, control) {
  return h("label", { class: "field" }, h("span", {}, label), control);
}

/**
 * @param {Record<string, string> | string[]} choices Labels by value, or values that are their own.
 * @param {Attributes} [attributes]
 * @returns {HTMLSelectElement}
 */
export function select(choices, attributes = {}) {
  const pairs = Array.isArray(choices)
    ? choices.map((each) => [each, each])
    : Object.entries(choices);
  return h("select", attributes, ...pairs.map(([value, label]) => h("option", { value }, label)));
}

/**
 * Buttons of which one is pressed, at first the one at `chosen`.
 * @param {string} label
 * @param {string[]} choices
 * @param {(choice: string) => unknown} choose
 * @param {number} [chosen]
 * @returns {HTMLElement}
 */
export function segments(label, choices, choose, chosen = 0) {
  const buttons = choices.map((choice, index) =>
    button(choice, () => {
      buttons.forEach((each, other) => each.setAttribute("aria-pressed", `${other === index}`));
      choose(choice);
    }, { "aria-pressed": `${index === chosen}` })
  );
  return h("div", { class: "segments", role: "group", "aria-label": label }, ...buttons);
}

/**
 * @param {string} title
 * @param {Child[]} tools Shown beside the title.
 * @param {Child[]} children
 * @returns {HTMLElement}
 */
export function card(title, tools, ...children) {
  const header = h("header", {}, h("h2", {}, title), ...tools);
  return h("section", { class: "card", "aria-label": title }, header, ...children);
}

/**
 * @param {"subject" | "pipeline" | "group"} kind
 * @param {string} name
 * @returns {HTMLAnchorElement}
 */
export function linkTo(kind, name) {
  return h("a", { class: `name ${kind}`, href: `#/${kind}s/${encodeURIComponent(name)}` }, name);
}
