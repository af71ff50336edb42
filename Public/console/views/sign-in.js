// Asks for the admin token.

import { access, report, token } from "../api.js";
import { card, field, form, h } from "../dom.js";
import { WeirError } from "../../weir.js";

/**
 * @param {() => void} didSignIn
 * @returns {Node[]}
 */
export function signIn(didSignIn) {
  const input = h("input", {
    type: "password",
    autocomplete: "current-password",
    required: true,
    "data-focus": true,
  });
  const outcome = h(
    "output",
    { class: "bad" },
    token.get() && "The token that this tab had is not accepted.",
  );
  token.set("");

  const submit = () =>
    report(outcome, async () => {
      token.set(input.value.trim());
      if (!token.get()) {
        throw new WeirError({ detail: "A token is printable ASCII without spaces." });
      }
      const { admin, problem } = await access();
      if (admin) return didSignIn();
      token.set("");
      throw new WeirError(
        problem ?? { detail: "That token has some rights, but the console needs the admin's." },
      );
    });

  const advice =
    "It is the value of --token or WEIR_TOKEN. Without one, Weir prints its own when it starts.";
  const content = form(
    {},
    submit,
    field("Admin token", input),
    h("button", { class: "primary" }, "Sign in"),
    outcome,
  );
  return [
    h(
      "div",
      { class: "sign-in" },
      h("h1", {}, "Sign in"),
      card("This server needs a token", [], h("p", { class: "faint" }, advice), content),
    ),
  ];
}
