// The parts that pages are made of.

import { h } from "./dom.js";
import * as format from "./format.js";
import { currentRoute, href, hrefWith } from "./route.js";

export const sum = (rows, key) => rows.reduce((total, row) => total + (row[key] ?? 0), 0);

export function groupBy(rows, keyOf) {
  const groups = new Map();
  for (const row of rows) {
    const key = keyOf(row);
    if (!groups.has(key)) groups.set(key, []);
    groups.get(key).push(row);
  }
  return groups;
}

export const heading = (title, ...controls) => h(".heading", h("h1", title), controls);
export const columns = (...cards) => h(".columns", cards);
export const muted = (...text) => h("span.muted", text);
export const badge = (state) => h(`span.badge.is-${state}`, format.words(state));
export const simulatedTag = (row) => (row.simulated ? [" ", h("span.tag", "simulated")] : null);
export const nodeLink = (name) =>
  name == null ? format.DASH : h("a", { href: href("node", { node: name }) }, format.visible(name));

export const card = (title, aside, ...body) =>
  h("section.card", { "aria-label": title }, h(".title", h("h2", title), muted(aside)), body);

export const empty = (text, command) => h(".empty", h("p", text), command && h("code", command));

export const tiles = (...list) => h(".tiles", list);

export const tile = (label, value, note, link) =>
  h(
    link ? "a.tile" : ".tile",
    { href: link, "aria-label": label },
    h("span.label", label),
    h("strong", value),
    h("span.note", note),
  );

export const meter = (share) =>
  h("span.meter", h("span", { style: `width: ${100 * Math.min(share || 0, 1)}%` }));

export const gauge = (share, text) => h("span.gauge", meter(share), h("span", text));

// A column is [heading, cell(row), classes]. The class "wide" is left out on narrow screens.
export function table(rows, ...list) {
  const head = list.map(([title, , style]) => h("th", { class: style }, title));
  const line = (row) =>
    h(
      "tr",
      list.map(([, cell, style]) => h("td", { class: style }, cell(row))),
    );
  return h(".scroll", h("table", h("thead", h("tr", head)), h("tbody", rows.map(line))));
}

export const jobName = ({ name, kind }) =>
  name ? h("span.name", { title: format.visible(name) }, format.visible(name)) : muted(kind);

const jobLink = (job) =>
  h("a.job", { href: href(`job/${job.id}`) }, h("span", job.id), " ", jobName(job));

export const JOB_COLUMNS = [
  ["Job", jobLink, "shrinks"],
  ["User", (job) => format.visible(job.user), "wide"],
];

export const placeOf = (job) =>
  job.started_at == null
    ? format.DASH
    : [job.node ? nodeLink(job.node) : "several nodes", " ", muted(job.device), simulatedTag(job)];

// What the job says of itself, or else the share of its tasks that have ended.
export const progressOf = (job) =>
  job.progress ?? (job.tasks > 1 ? (job.done + job.failed + job.cancelled) / job.tasks : null);

export const runningJobs = (jobs, now) =>
  table(
    jobs,
    ...JOB_COLUMNS,
    ["On", placeOf, "wide"],
    [
      "Progress",
      (job) =>
        progressOf(job) == null
          ? format.DASH
          : gauge(progressOf(job), format.percent(progressOf(job))),
    ],
    ["For", (job) => format.duration(now - job.started_at), "figure"],
  );

export function deviceTable(devices) {
  const name = (device) => [
    format.visible(device.name),
    simulatedTag(device),
    device.fault && h(".fault", format.visible(device.fault)),
  ];
  const booked = ({ booked, capacity }) =>
    gauge(booked / capacity, `${format.number(booked)} / ${format.number(capacity)}`);
  const busy = ({ utilisation }) =>
    utilisation == null ? format.DASH : gauge(utilisation, format.percent(utilisation));
  const memory = ({ used_memory_bytes: used, memory_bytes: size }) =>
    used == null ? format.bytes(size) : `${format.bytes(used)} / ${format.bytes(size)}`;
  return h(
    ".devices",
    table(
      devices,
      ["Device", name],
      ["Model", (device) => format.visible(device.model), "wide model"],
      ["Booked", booked],
      ["Busy", busy],
      ["Memory", memory, "figure wide"],
      ["Power", (device) => format.watts(device.power_w), "figure wide"],
      ["Temp.", (device) => format.celsius(device.temperature_c), "figure wide"],
    ),
  );
}

// Links that set one argument. An option is [label, value].
export function choice(key, fallback, options, alsoChange = {}) {
  const chosen = currentRoute().args[key] ?? fallback;
  const option = ([label, value]) =>
    h(
      "a",
      {
        href: hrefWith({ [key]: value, ...alsoChange }),
        "aria-current": value == chosen && "true",
      },
      label,
    );
  return h(".choice", options.map(option));
}

export function rangeChoice({ from, to }, now) {
  const half = Math.round((to - from) / 2);
  const step = (label, title, end) =>
    h("a", { href: hrefWith({ to: end < now ? Math.round(end) : null }), title }, label);
  return h(
    ".controls",
    to < now && muted(`until ${format.instant(to)}`),
    h(
      ".choice",
      step("‹", "Earlier", to - half),
      step("›", "Later", to + half),
      to < now && step("Now", "Follow the present", now),
    ),
    choice("range", 3600, [
      ["5m", 300],
      ["1h", 3600],
      ["6h", 21600],
      ["24h", 86400],
      ["7d", 604800],
      ["30d", 2592000],
    ]),
  );
}

// app.js turns a form's fields into arguments as they change.
export const searchBox = (name, label) =>
  h("input", {
    type: "search",
    name,
    value: currentRoute().args[name],
    placeholder: label,
    "aria-label": label,
    autocomplete: "off",
    maxlength: 256,
  });

export function pager(total, size) {
  const skip = Number(currentRoute().args.skip ?? 0);
  return (
    (total > size || skip > 0) &&
    h(
      ".pager",
      muted(
        `${format.number(Math.min(skip + 1, total))} to ${format.number(Math.min(skip + size, total))}`,
        ` of ${format.number(total)}`,
      ),
      h(
        ".choice",
        skip > 0 &&
          h("a", { href: hrefWith({ skip: Math.max(skip - size, 0) || null }) }, "Previous"),
        skip + size < total && h("a", { href: hrefWith({ skip: skip + size }) }, "Next"),
      ),
    )
  );
}

export const noNodes = (search) =>
  search ? empty("No node has such a name.") : empty("No node has joined yet.", "triga up");
