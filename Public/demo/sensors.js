import { h, setText } from "../console/dom.js";

const NAMES = ["attic", "cellar", "kitchen", "shed"];
const MAX_ALERTS = 4;

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  /** @type {() => void} */
  const publish = () =>
    void stage.set(
      "unplugged",
      sensors.filter(({ plug }) => !plug.checked).map(({ name }) => name),
    );
  const sensors = NAMES.map((name) => {
    const plug = h("input", {
      type: "checkbox",
      checked: true,
      "aria-label": `${name} plugged in`,
      onchange: publish,
    });
    const state = h("span", { class: "state" });
    return {
      name,
      plug,
      state,
      element: h(
        "label",
        { class: "sensor" },
        h("b", {}, name),
        state,
        h("span", {}, plug, " plugged in"),
      ),
    };
  });
  const alerts = h("ul", { class: "headlines", role: "log", "aria-label": "Alerts" });
  return {
    nodes: [h("div", { class: "house" }, ...sensors.map(({ element }) => element)), alerts],
    start: publish,
    show({ sensor, online, c }) {
      const known = sensors.find(({ name }) => name === sensor);
      const isNews = !online || known?.element.classList.contains("offline");
      const reading = c === undefined ? "online" : `${c.toFixed(1)} °C`;
      if (known) setText(known.state, online ? reading : "offline");
      known?.element.classList.toggle("offline", !online);
      if (isNews) {
        alerts.prepend(
          h("li", {}, `The ${sensor} sensor ${online ? "is back" : "has gone quiet"}.`),
        );
      }
      if (alerts.childElementCount > MAX_ALERTS) alerts.lastElementChild?.remove();
    },
  };
}
