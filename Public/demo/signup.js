import { field, form, h, setText } from "../console/dom.js";

const FIELDS = {
  name: ["Name", "Three letters or more, and not admin"],
  password: ["A made-up password", "Eight characters or more. Others on this server can see it"],
  repeat: ["The same again", "It must match"],
};

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  const fields = Object.entries(FIELDS).map(([key, [title, rule]]) => {
    const publish = () => stage.set(key, input.value);
    /** @type {HTMLInputElement} */
    const input = h("input", {
      autocomplete: "off",
      "aria-describedby": `rule-${key}`,
      oninput: publish,
    });
    const check = h("p", { class: "rule", id: `rule-${key}` }, rule);
    return { key, input, check, publish, element: h("div", {}, field(title, input), check) };
  });
  const [submit, outcome] = [
    h("button", { class: "primary", disabled: true }, "Sign up"),
    h("output"),
  ];
  const signUp = () => setText(outcome, `Welcome, ${fields[0].input.value}.`);
  return {
    nodes: [
      form(
        { class: "stack" },
        signUp,
        ...fields.map(({ element }) => element),
        h("div", { class: "row" }, submit, outcome),
      ),
    ],
    start: () => fields.forEach(({ publish }) => publish()),
    show(verdict) {
      for (const { key, input, check } of fields) {
        check.classList.toggle("met", verdict[key]);
        input.setAttribute("aria-invalid", `${!verdict[key]}`);
      }
      submit.disabled = !fields.every(({ key }) => verdict[key]);
    },
  };
}
