// One job: why it waits, its times, its curves and its attempts.

import { curveChart, parsePoints } from "../charts.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { href, hrefWith } from "../route.js";
import {
  badge,
  card,
  columns,
  empty,
  groupBy,
  heading,
  jobName,
  meter,
  muted,
  nodeLink,
  pager,
  placeOf,
  progressOf,
  simulatedTag,
  table,
  tile,
  tiles,
} from "../widgets.js";

const ATTEMPTS_ON_A_PAGE = 50; // These two are as in job.sql.
const TASKS_ON_A_PAGE = 8;

export const load = (get, { subject, args }) => get("job", { ...args, id: subject ?? "" });

function whyItWaits(job, now) {
  const facts = [
    job.position && `number ${format.number(job.position)} in the queue`,
    job.expected_start_at > now &&
      `should start in about ${format.duration(job.expected_start_at - now)}`,
  ];
  return card(
    "Why it waits",
    facts.filter(Boolean).join(" · "),
    h(
      "p.why",
      job.reason && h("strong", format.words(job.reason)),
      job.explanation
        ? h("span", format.visible(job.explanation))
        : h("span", h("code", `triga why ${job.id}`), " explains it."),
    ),
  );
}

function summary(job, now) {
  const progress = job.state === "running" ? progressOf(job) : null;
  const left =
    job.expected_end_at > now && `about ${format.duration(job.expected_end_at - now)} left`;
  const others = ["failed", "cancelled"].filter((state) => job[state] > 0);
  const ratio = job.state === "done" && job.predicted_s > 0 && job.runtime_s / job.predicted_s;
  const inAll = job.tasks > 1 && "in all tasks";
  return tiles(
    progress != null && tile("Progress", format.percent(progress), [meter(progress), left]),
    tile(
      "Tasks done",
      [format.number(job.done), muted(` / ${format.number(job.tasks)}`)],
      others.map((state) => `${format.number(job[state])} ${state}`).join(" · "),
    ),
    tile("Waited", format.duration((job.started_at ?? job.ended_at ?? now) - job.submitted_at)),
    job.state === "running"
      ? tile("Running for", format.duration(now - job.started_at), progress == null && left)
      : tile(
          "Ran",
          format.duration(job.runtime_s),
          ratio ? `${format.factor(ratio)} the prediction` : inAll,
        ),
    tile("Predicted", format.duration(job.predicted_s), inAll),
    tile("Energy", format.energy(job.energy_j), simulatedTag(job)),
  );
}

function details(job) {
  const facts = [
    ["User", h("a", { href: href("jobs", { user: job.user }) }, format.visible(job.user))],
    ["Kind", job.kind],
    [
      "Accepts",
      job.shapes
        ?.trim()
        .split("\n")
        .map((shape) => h("code", format.visible(shape))),
    ],
    ["Priority", format.number(job.priority)],
    ["On", placeOf(job)],
    ["Submitted", format.instant(job.submitted_at)],
    ["Started", format.instant(job.started_at)],
    [
      "Ended",
      [
        format.instant(job.ended_at),
        job.ended_at && job.reason && ` (${format.words(job.reason)})`,
      ],
    ],
  ];
  return card(
    "Details",
    "",
    h(
      "dl",
      facts.map(([name, value]) => h("", h("dt", name), h("dd", value))),
    ),
  );
}

function curves(job, { curves, tasks }, { task }) {
  const chart = ([name, rows]) =>
    card(
      format.visible(name),
      "",
      curveChart(
        format.visible(name),
        rows.map((row) => ({
          label: job.tasks > 1 ? `task ${row.task}` : "",
          points: parsePoints(row.points),
        })),
      ),
    );
  const next = tasks[TASKS_ON_A_PAGE];
  return [
    columns([...groupBy(curves, (row) => row.name)].map(chart)),
    (task || next) &&
      h(
        ".pager",
        h(
          ".choice",
          task && h("a", { href: hrefWith({ task: null }) }, "First tasks"),
          next && h("a", { href: hrefWith({ task: next.task }) }, "More tasks"),
        ),
      ),
  ];
}

function attempts({ attempts, attempt_count: [{ count }], now }) {
  if (count === 0) return card("Attempts", "", empty("It has not started."));
  const tasks = ({ first_task: first, task_count: n }) =>
    n > 1 ? `${first}–${first + n - 1}` : first;
  const place = (row) => [
    nodeLink(row.node),
    " ",
    muted(format.visible(row.devices ?? format.count(row.cpus, "CPU"))),
    simulatedTag(row),
  ];
  const ending = (row) => [
    badge(row.ending ?? "running"),
    row.evicted && [" ", muted(format.words(row.evicted))],
  ];
  const setUp = (row) => (row.ended_at ? (row.staging_s ?? 0) + (row.load_s ?? 0) : null);
  return card(
    "Attempts",
    format.number(count),
    table(
      attempts,
      ["Tasks", tasks],
      ["On", place, "wraps"],
      ["Ending", ending, "wraps"],
      ["Started", (row) => format.instant(row.started_at), "figure wide"],
      ["Set-up", (row) => format.duration(setUp(row)), "figure wide"],
      [
        "Predicted",
        (row) => format.duration(row.predicted_s && row.predicted_s * row.task_count),
        "figure wide",
      ],
      ["Took", (row) => format.duration((row.ended_at ?? now) - row.started_at), "figure"],
      ["Energy", (row) => format.energy(row.energy_j), "figure wide"],
    ),
    pager(count, ATTEMPTS_ON_A_PAGE),
  );
}

export function render(data, { args }) {
  const [job] = data.job;
  if (!job)
    return [heading("No such job"), empty("It has expired, or has not been submitted yet.")];
  const waits = job.state === "queued" || (job.state === "running" && job.explanation);
  return [
    heading([`Job ${job.id} `, jobName(job), badge(job.state)]),
    waits && whyItWaits(job, data.now),
    summary(job, data.now),
    curves(job, data, args),
    details(job),
    attempts(data),
  ];
}
