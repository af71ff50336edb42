import { sleep } from "../weir.js";
import { field, h, segments, setText } from "../console/dom.js";
import { rate, Rates } from "../console/numbers.js";
import { stillMarble } from "../console/widgets/lane.js";

const BUFFERS = new Map([["Make the producer wait", "20"], ["Drop jobs", "3"]]);
const MAX_DONE = 10;

/** @type {import("./stage.js").Mount} */
export function mount(stage) {
  const speed = h("input", { type: "range", min: 1, max: 20, value: 2 });
  const [made, waiting, taken] = [0, 1, 2].map(() => h("b", { class: "figure" }, "–"));
  const [state, fullness] = [
    h("p", { class: "state" }),
    h("progress", { max: 20, value: 0, "aria-label": "Jobs waiting" }),
  ];
  const done = h("ol", { class: "received", "aria-label": "Jobs done" });
  const rates = new Rates();
  let total = 0;

  stage.watch(["jobs"], ({ published, lag, blocked }) => {
    setText(made, rate(rates.update("made", published)));
    setText(waiting, `${lag}`);
    setText(taken, rate(rates.update("taken", total)));
    setText(state, blocked ? "Blocked: the producer waits for room" : "The producer runs freely");
    state.classList.toggle("blocked", blocked > 0);
    fullness.value = lag;
  });
  /** @type {(item: HTMLElement) => void} */
  const add = (item) => {
    done.append(item);
    if (done.childElementCount > MAX_DONE) done.firstElementChild?.remove();
  };
  const readings = Object.entries({ made, waiting, taken }).map(([title, figure]) =>
    h("p", { class: "reading" }, figure, title)
  );
  return {
    nodes: [
      segments(
        "When it falls behind",
        [...BUFFERS.keys()],
        (choice) => stage.run({ buffer: BUFFERS.get(choice) ?? "" }),
      ),
      h("div", { class: "readings" }, ...readings),
      fullness,
      state,
      field("The consumer's speed", speed),
      done,
    ],
    pacing: {
      prefetch: 1,
      onGap: ({ missed }) => add(h("li", { class: "gap" }, `${missed} missed`)),
    },
    async show({ job }) {
      total++;
      add(h("li", {}, stillMarble(job)));
      await sleep(1000 / speed.valueAsNumber, stage.signal);
    },
  };
}
