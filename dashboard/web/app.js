// Shows the page that the address names, and keeps it up to date.
//
// A page is a module with render(data, route), which returns its elements. The data is that of
// api/PAGE with the address's arguments, unless the module has its own load(get, route).

import { drawCharts } from "./charts.js";
import { h, morph } from "./dom.js";
import * as format from "./format.js";
import * as job from "./pages/job.js";
import * as jobs from "./pages/jobs.js";
import * as node from "./pages/node.js";
import * as nodes from "./pages/nodes.js";
import * as overview from "./pages/overview.js";
import * as predictions from "./pages/predictions.js";
import * as timeline from "./pages/timeline.js";
import * as usage from "./pages/usage.js";
import { currentRoute, hrefWith } from "./route.js";
import { empty } from "./widgets.js";

/** @type {Map<string, {render: Function, load?: Function}>} */
const PAGES = new Map(
  Object.entries({ overview, timeline, nodes, node, jobs, job, predictions, usage }),
);
const REFRESH_MS = 2000;
const LONGEST_REFRESH_MS = 10000;
const REST_RATIO = 50; // A page that is costly to answer is asked for less often.
const TYPING_MS = 200;

const main = document.querySelector("main");
/** @type {HTMLElement} */
const notice = document.querySelector("#notice");
const pulse = document.querySelector("#pulse");

let request = new AbortController();
let timer;
let shownPath;

async function get(name, args, signal) {
  const address = new URL(
    `api/${name}?${new URLSearchParams(args)}`,
    location.origin + location.pathname,
  );
  const response = await fetch(address, { signal }).catch(() => {
    throw new Error("The dashboard does not answer. Trying again…");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function report(state, text) {
  pulse.className = `badge is-${state}`;
  pulse.textContent = state;
  notice.hidden = !text;
  if (notice.textContent !== text) notice.textContent = text;
}

function reportCluster({ is_running, updated_at }) {
  const since = updated_at
    ? ` This is the cluster as it was on ${format.instant(updated_at)}.`
    : "";
  if (is_running) report("live", "");
  else report("stopped", `The daemon is not running.${since}`);
}

function show(route, elements) {
  if (route.path !== shownPath) {
    main.replaceChildren();
    scrollTo(0, 0);
  }
  shownPath = route.path;
  morph(main, h("main", { "data-shows": location.hash }, elements));
  drawCharts();
  document.title = `${main.querySelector("h1")?.textContent ?? "Not found"} · triga`;
  for (const link of document.querySelector("nav").querySelectorAll("a")) {
    const page = link.hash.slice(2) || "overview";
    link.ariaCurrent = page === route.page || page === `${route.page}s` ? "page" : null;
  }
}

async function refresh() {
  clearTimeout(timer);
  request.abort();
  const { signal } = (request = new AbortController());
  const route = currentRoute();
  const page = PAGES.get(route.page);
  if (!page) return show(route, empty("There is no such page. Those that exist are listed above."));

  const started = performance.now();
  const fetchPage = (name, args) => get(name, args, signal);
  let pause = REFRESH_MS;
  try {
    const data = await (page.load?.(fetchPage, route) ?? fetchPage(route.page, route.args));
    pause = Math.min(
      Math.max(pause, REST_RATIO * (performance.now() - started)),
      LONGEST_REFRESH_MS,
    );
    show(route, page.render({ ...data, now: data.cluster[0].now, window: data.window[0] }, route));
    reportCluster(data.cluster[0]);
  } catch (error) {
    if (signal.aborted) return;
    if (route.path !== shownPath) show(route, []);
    report("failed", error.message);
  }
  if (!document.hidden) timer = setTimeout(refresh, pause);
}

// A filter replaces the address rather than add to the history, and goes back to the first rows.
function applyFilter({ target }) {
  history.replaceState(
    null,
    "",
    hrefWith({ [target.name]: target.value.trim(), skip: null, before: null }),
  );
  clearTimeout(timer);
  request.abort();
  timer = setTimeout(refresh, TYPING_MS);
}

main.addEventListener("input", applyFilter);
main.addEventListener("submit", (event) => event.preventDefault());
addEventListener("hashchange", refresh);
document.addEventListener("visibilitychange", () => document.hidden || refresh());
matchMedia("(prefers-color-scheme: dark)").addEventListener("change", refresh);
refresh();
