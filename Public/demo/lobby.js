import { sleep } from "../weir.js";
import { call, patiently, url } from "../console/api.js";
import { fill, h, setText } from "../console/dom.js";
import { counted } from "../console/numbers.js";

const GUESTS = ["heron", "otter", "vole"];
/** In milliseconds. It is well within the five seconds for which a user stays. */
const RECONNECT_INTERVAL = 1500;

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  const you = `visitor-${100 + Math.floor(Math.random() * 900)}`;
  // The admin may subscribe in any user's name. A browser has few connections to spare, so each of
  // these subscriptions ends at once, and is opened again before its user has left.
  /** @type {(sub: string) => Promise<unknown>} */
  const connect = (sub) =>
    call("GET", url("subjects/demo.lobby.room/events", { sub, limit: 0 }), {
      signal: stage.signal,
    });

  const guests = [you, ...GUESTS].map((name, index) => {
    const plug = h("input", {
      type: "checkbox",
      checked: index < 3,
      "aria-label": `${name === you ? "you" : name} online`,
    });
    const state = h("span", { class: "state" });
    const title = h("b", {}, name === you ? `${you} (you)` : name);
    const element = h("label", { class: "sensor" }, title, state, h("span", {}, plug, " online"));
    return { name, plug, state, element };
  });
  // Unlike the console's polls, this goes on while the tab is hidden, so that another tab sees it.
  (async () => {
    while (!stage.signal.aborted) {
      for (const { name, plug } of guests) if (plug.checked) await patiently(() => connect(name));
      await sleep(RECONNECT_INTERVAL, stage.signal);
    }
  })();

  const total = h("p", { role: "status" });
  const people = h("ul", { class: "chips", "aria-label": "In the room" });
  /** @type {(present: string[]) => void} */
  const show = (present) => {
    setText(total, `In the room: ${counted(present.length, "user")}`);
    fill(people, ...present.map((name) => h("li", {}, name)));
    for (const { name, state, element } of guests) {
      setText(state, present.includes(name) ? "here" : "away");
      element.classList.toggle("away", !present.includes(name));
    }
  };
  const tab = h(
    "a",
    { href: "#/tour/lobby", target: "_blank", rel: "opener" },
    "Open the room in a new tab",
  );
  return {
    nodes: [
      h("div", { class: "house" }, ...guests.map(({ element }) => element)),
      total,
      people,
      tab,
    ],
    start: () => show([]),
    show,
  };
}
