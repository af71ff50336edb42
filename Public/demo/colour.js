import { field, h, setText } from "../console/dom.js";

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  const sliders = ["Red", "Green", "Blue"].map((title) => {
    const channel = title.toLowerCase();
    /** @type {HTMLInputElement} */
    const input = h("input", {
      type: "range",
      max: 255,
      class: channel,
      oninput: () => stage.set(channel, input.valueAsNumber),
    });
    return { input, element: field(title, input) };
  });
  const [code, facts, opposite] = [
    h("b", { class: "figure" }),
    h("span"),
    h("span", { class: "opposite" }),
  ];
  const swatch = h("div", { class: "swatch" }, code, facts, opposite);
  return {
    nodes: [swatch, ...sliders.map(({ element }) => element)],
    show({ hex, rgb, opposite: other, brightness }) {
      const [light, dark] = brightness > 55 ? ["#000", "#fff"] : ["#fff", "#000"];
      [swatch.style.backgroundColor, swatch.style.color] = [hex, light];
      [opposite.style.backgroundColor, opposite.style.color] = [other, dark];
      setText(code, hex);
      setText(facts, `rgb(${rgb.join(" ")}), ${brightness}% bright`);
      setText(opposite, `opposite ${other}`);
      sliders.forEach(({ input }, index) => {
        if (input !== document.activeElement) input.value = rgb[index];
      });
    },
  };
}
