// A box that publishes to a subject, or completes it.

import { call, pathOf, report } from "../api.js";
import { button, carefulButton, form, h, setText } from "../dom.js";
import { counted } from "../numbers.js";

/**
 * @param {() => string} subject
 * @param {AbortSignal} signal
 * @param {Node} [chooser] Takes the place of the buttons that complete the subject.
 * @returns {HTMLFormElement}
 */
export function publisher(subject, signal, chooser) {
  const outcome = h("output");
  const value = h("textarea", {
    rows: chooser ? 1 : 3,
    class: "mono",
    spellcheck: "false",
    "aria-label": "Value, as JSON",
    placeholder: '{"room": "lab", "c": 21.5}',
    onkeydown(event) {
      if (event.key !== "Enter" || event.shiftKey || event.isComposing) return;
      event.preventDefault();
      publish();
    },
  });
  /** @type {AbortController | undefined} */
  let pending;
  signal.addEventListener("abort", () => pending?.abort());
  const giveUp = button("Stop waiting", () => pending?.abort(), { hidden: true });

  /** @type {(suffix: string, body: string, describe: (reply: any) => string) => Promise<void>} */
  const send = async (suffix, body, describe) => {
    if (pending) return;
    const { signal } = pending = new AbortController();
    const notice = setTimeout(() => {
      setText(outcome, "Waiting for room in the subject…");
      giveUp.hidden = false;
    }, 400);
    const path = pathOf("subject", subject()) + suffix;
    await report(
      outcome,
      async () => describe(await call("POST", path, { body, signal, mayWait: true })),
    );
    if (signal.aborted) setText(outcome, "Stopped waiting.");
    clearTimeout(notice);
    [pending, giveUp.hidden] = [undefined, true];
  };
  const publish = () => {
    if (value.value.trim()) {
      return send(
        "?wait=10m",
        value.value,
        (reply) => `Published ${counted(reply.count, "value")}.`,
      );
    }
    value.value = value.placeholder;
    return setText(outcome, "Here is an example. Publish again to send it.");
  };

  const endings = [
    carefulButton("Finish", () => send("/finish", "", () => "Finished.")),
    carefulButton(
      "Fail",
      () => send("/fail", value.value.trim() || '"Failed by hand"', () => "Failed."),
    ),
  ];
  const submit = h("button", { class: "primary" }, "Publish");
  return chooser
    ? form(
      { class: "publisher" },
      publish,
      h("div", { class: "row" }, chooser, value, submit, giveUp),
      outcome,
    )
    : form(
      { class: "publisher" },
      publish,
      value,
      h("div", { class: "row" }, submit, giveUp, ...endings),
      outcome,
    );
}
