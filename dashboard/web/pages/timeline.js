// Attempts as bars, on a lane for each device.

import { parsePoints } from "../charts.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { href, hrefWith } from "../route.js";
import {
  card,
  empty,
  groupBy,
  heading,
  noNodes,
  nodeLink,
  pager,
  rangeChoice,
  searchBox,
  simulatedTag,
} from "../widgets.js";

const NODES_ON_A_PAGE = 12; // These two are as in timeline.sql.
const MOST_ATTEMPTS = 1500;
const STRIP_POINTS = 170;
const ROW_PX = 20;
const TALLEST_LANE_PX = 160;

const laneKey = (node, device) => JSON.stringify([node, device]);

export async function load(get, { args }) {
  const data = await get("timeline", args);
  if (data.attempts.length <= MOST_ATTEMPTS) return data;
  return { ...data, ...(await get("occupancy", { ...args, points: STRIP_POINTS })) };
}

function placement({ from, to }, start, end) {
  const share = (at) => (100 * (Math.min(Math.max(at, from), to) - from)) / (to - from);
  return `left: ${share(start).toFixed(3)}%; width: ${(share(end) - share(start)).toFixed(3)}%;`;
}

// Gives each attempt the first row that is free, so that those that overlap lie side by side.
function stack(attempts) {
  const ends = [];
  const rows = attempts.map(({ started_at, ended_at }) => {
    const free = ends.findIndex((end) => end <= started_at);
    const row = free < 0 ? ends.length : free;
    ends[row] = ended_at ?? Infinity;
    return row;
  });
  return { rows, count: Math.max(ends.length, 1) };
}

function bars(attempts, span, now) {
  const { rows, count } = stack(attempts);
  const pitch = Math.min(ROW_PX, TALLEST_LANE_PX / count);
  const bar = (attempt, i) => {
    const state = attempt.ending ?? "running";
    const end = attempt.ended_at ?? now;
    const label = `${attempt.job}${attempt.name ? ` ${format.visible(attempt.name)}` : ""}`;
    const took = format.duration(end - attempt.started_at);
    const isRoomy = pitch > 14 && (end - attempt.started_at) / (span.to - span.from) > 0.03;
    return h(
      `a.bar.is-${state}`,
      {
        href: href(`job/${attempt.job}`),
        title: `Job ${label}\n${format.visible(attempt.user)} · ${state} · ${took}`,
        style: `${placement(span, attempt.started_at, end)} top: ${rows[i] * pitch}px;
              height: ${0.9 * pitch}px`,
      },
      isRoomy && label,
    );
  };
  return h(".track", { style: `height: ${count * pitch}px` }, attempts.map(bar));
}

function shades(strips, window) {
  const shade = ({ x: at, y: percent }) =>
    percent > 0 &&
    h("a.shade", {
      href: hrefWith({ to: at + window.period, range: window.period }),
      title: `${format.instant(at)} · ${percent}% booked`,
      style: `${placement(window, at, at + window.period)} opacity: ${0.1 + 0.009 * percent}`,
    });
  return h(".track", { style: `height: ${ROW_PX}px` }, parsePoints(strips[0]?.points).map(shade));
}

function lanes({ devices, attempts, strips, window, now }) {
  const uses =
    strips ??
    attempts.flatMap((attempt) =>
      (attempt.devices ?? "cpu").split(",").map((device) => ({ ...attempt, device })),
    );
  const byLane = groupBy(uses, (use) => laneKey(use.node, use.device));
  const first = strips ? window.from : Math.min(...attempts.map((attempt) => attempt.started_at));
  const span = { to: window.to, from: Math.max(window.from, first - 0.02 * (window.to - first)) };
  const ticks = format.timeTicks(span.from, span.to, Math.max(innerWidth / 150, 2));
  const tick = ({ value, label }) => h("span", { style: placement(span, value, value) }, label);
  const lane = (device) => {
    const own = byLane.get(laneKey(device.node, device.name)) ?? [];
    return h(
      ".lane",
      { "data-device": device.name },
      h("span.muted", { title: device.model }, format.visible(device.name), simulatedTag(device)),
      strips ? shades(own, window) : bars(own, span, now),
    );
  };
  return h(
    ".timeline",
    h(".ticks", ticks.map(tick)),
    [...groupBy(devices, (device) => device.node)].map(([node, own]) =>
      h(".lanes", h("h3", nodeLink(node)), own.map(lane)),
    ),
  );
}

const legend = () =>
  h(
    "span.legend",
    ["running", "done", "failed", "cut", "lost"].map((state) => h(`span.is-${state}`, state)),
  );

function body(data, search) {
  if (data.devices.length === 0) return noNodes(search);
  if (data.attempts.length > 0) return lanes(data);
  return empty(
    "Nothing ran here in this time. Choose a longer one, or try:",
    "triga submit --array 1-8 -- sleep 20",
  );
}

export const render = (data, { args }) => [
  heading(
    "Timeline",
    h("form", searchBox("node", "Filter nodes")),
    rangeChoice(data.window, data.now),
  ),
  card(
    "Jobs on devices",
    data.strips
      ? "Too many to draw, so shades show how much was booked. Click one to look closer."
      : legend(),
    body(data, args.node),
    pager(data.nodes[0].count, NODES_ON_A_PAGE),
  ),
];
