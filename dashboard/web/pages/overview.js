// What runs, what waits and why, and whether the hardware is in use.

import { barChart, histogram, pointsOf, timeChart } from "../charts.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { href } from "../route.js";
import {
  JOB_COLUMNS,
  badge,
  card,
  columns,
  empty,
  groupBy,
  heading,
  meter,
  muted,
  nodeLink,
  rangeChoice,
  runningJobs,
  sum,
  table,
  tile,
  tiles,
} from "../widgets.js";

const MOST_BARS = 40;
const noHistory = () => empty("Nothing was recorded in this time.");

function typeTile(type) {
  const busy = type.utilisation != null && `${format.percent(type.utilisation)} busy`;
  const power = type.power_w != null && format.watts(type.power_w);
  return tile(
    `${format.typeName(type)}s booked`,
    [format.number(type.booked), muted(` / ${format.number(type.capacity)}`)],
    [meter(type.booked / type.capacity), [busy, power].filter(Boolean).join(" · ")],
    href("nodes"),
  );
}

function summary({ cluster: [cluster], nodes: [nodes], types }) {
  const jobs = (label, state) =>
    tile(
      label,
      format.number(cluster[`${state}_jobs`]),
      format.count(cluster[`${state}_tasks`], "task"),
      href("jobs", { state }),
    );
  return tiles(
    jobs("Running jobs", "running"),
    jobs("Queued jobs", "queued"),
    tile(
      "Nodes up",
      [format.number(nodes.up), muted(` / ${format.number(nodes.count)}`)],
      nodes.count === 0
        ? "triga up starts one"
        : cluster.policy && `policy ${format.visible(cluster.policy)}`,
      href("nodes"),
    ),
    types.map(typeTile),
  );
}

const troubles = (rows) =>
  h(
    ".troubles",
    rows.map((row) =>
      h(
        "span",
        nodeLink(row.node),
        row.device && ` ${format.visible(row.device)}`,
        badge(row.state),
        row.note && muted(format.visible(row.note)),
      ),
    ),
  );

function waiting({ waiting, reasons, now }) {
  const reason = (job) => h("span", { title: job.explanation }, format.words(job.reason));
  const start = ({ expected_start_at: at }) =>
    at && at <= now ? "any time" : format.duration(at && at - now);
  const counts = reasons.map((row) => `${format.words(row.reason)}: ${format.number(row.jobs)}`);
  return card(
    "Waiting",
    counts.join(" · "),
    waiting.length === 0
      ? empty("Nothing is waiting.")
      : table(
          waiting,
          ...JOB_COLUMNS,
          ["Why", reason],
          ["For", (job) => format.duration(now - job.submitted_at), "figure wide"],
          ["Starts in", start, "figure"],
        ),
  );
}

function use({ use, window }) {
  const series = [...groupBy(use, format.typeName)].map(([label, rows]) => ({
    label,
    points: pointsOf(rows, "booked"),
  }));
  return card(
    "Booked",
    "share of each type of device",
    use.length === 0
      ? noHistory()
      : timeChart("Booked", window, series, format.percent, { max: 1 }),
  );
}

function queue({ queue, window }) {
  const series = [
    { label: "running", colour: "running", points: pointsOf(queue, "running_jobs") },
    { label: "queued", colour: "queued", points: pointsOf(queue, "queued_jobs") },
  ];
  return card(
    "Queue",
    "jobs",
    queue.length === 0 ? noHistory() : timeChart("Queue", window, series, format.compact),
  );
}

function throughput({ queue, window }) {
  const states = ["done", "failed", "cancelled"];
  const counts = states.map((state) => `${format.number(sum(queue, state))} ${state}`).join(" · ");
  if (!states.some((state) => sum(queue, state) > 0)) {
    return card("Jobs ended", counts, empty("No job ended in this time."));
  }
  const first = queue[0].at;
  const width = window.period * Math.ceil((window.to - first + 1) / window.period / MOST_BARS);
  const starts = Array.from(
    { length: (window.to - first) / width + 1 },
    (_, i) => first + i * width,
  );
  const bars = groupBy(queue, (row) => Math.floor((row.at - first) / width));
  const series = states.map((state) => ({
    label: state,
    colour: state,
    values: starts.map((_, i) => sum(bars.get(i) ?? [], state)),
  }));
  const label =
    window.to - first > 2 * 86400 ? format.day : width < 60 ? format.second : format.minute;
  return card(
    "Jobs ended",
    `${counts}; a bar is ${format.duration(width)}`,
    barChart(
      "Jobs ended",
      starts.map((at) => label(at)),
      series,
      format.compact,
    ),
  );
}

function waits({ waits, scheduler: [scheduler] }) {
  if (waits.length === 0) return card("Waits", "", empty("No job started in this time."));
  const means = [
    `mean ${format.duration(sum(waits, "total") / sum(waits, "count"))}`,
    `dispatch ${format.duration(scheduler.dispatch_s)}`,
    `scheduling pass ${format.duration(scheduler.pass_s)}`,
  ];
  return card("Waits", means.join(" · "), histogram("Waits", waits, 2, format.duration));
}

export const render = (data) => [
  heading("Overview", rangeChoice(data.window, data.now)),
  summary(data),
  troubles(data.troubles),
  columns(
    card(
      "Running",
      h("a", { href: href("jobs", { state: "running" }) }, "all"),
      data.running.length === 0
        ? empty("Nothing is running. Try:", "triga submit -- sleep 60")
        : runningJobs(data.running, data.now),
    ),
    waiting(data),
    use(data),
    queue(data),
    throughput(data),
    waits(data),
  ),
];
