// Loads the console. Over HTTP/1.1 a browser would fetch its files on all six connections that it
// allows to a host, so there they come one at a time, each after those that it imports.

const STYLES = ["widgets", "marbles", "views", "demos"];
const MODULES = `
  ../weir dom json json-spans numbers timing api definitions
  widgets/code widgets/chart widgets/facts widgets/list widgets/graph widgets/publisher widgets/tail
  widgets/trend widgets/snippets widgets/inspector widgets/lane widgets/marbles widgets/live-marbles widgets/editor
  widgets/catalogue widgets/timeline widgets/queue
  ../demo/stage ../demo/stops
  views/sign-in views/tour views/lists views/attention views/overview views/table views/settings
  views/subject views/group
  views/preview views/simulation views/saving views/history views/workbench views/run
  views/hand views/producer views/demand views/users`.trim().split(/\s+/);

/**
 * @param {string} name
 * @returns {Promise<unknown>}
 */
function loadStyle(name) {
  const link = document.createElement("link");
  link.rel = "stylesheet";
  link.href = new URL(`styles/${name}.css`, import.meta.url).href;
  document.head.append(link);
  return new Promise((resolve) => link.onload = link.onerror = resolve);
}

const loads = [
  ...STYLES.map((name) => () => loadStyle(name)),
  ...MODULES.map((path) => () => import(`./${path}.js`)),
];
const [page] =
  /** @type {PerformanceNavigationTiming[]} */ (performance.getEntriesByType("navigation"));
if (/^h[23]/.test(page?.nextHopProtocol)) await Promise.all(loads.map((load) => load()));
else for (const load of loads) await load();
await import("./app.js");
