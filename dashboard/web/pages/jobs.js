// The jobs, newest first, with a search.

import { h } from "../dom.js";
import * as format from "../format.js";
import { hrefWith } from "../route.js";
import {
  JOB_COLUMNS,
  badge,
  choice,
  empty,
  heading,
  muted,
  placeOf,
  searchBox,
  table,
} from "../widgets.js";

const JOBS_ON_A_PAGE = 50; // as in jobs.sql
const STATES = ["running", "queued", "done", "failed", "cancelled"];

function filters(users, { user }) {
  const names = new Set([...users.map(({ name }) => name), user].filter(Boolean));
  const option = (name) =>
    h("option", { value: name, selected: name === user }, format.visible(name));
  return [
    h(
      "form",
      searchBox("q", "Name or id"),
      h(
        "select",
        { name: "user", "aria-label": "User" },
        h("option", { value: "" }, "All users"),
        [...names].map(option),
      ),
    ),
    choice("state", "", [["all", ""], ...STATES.map((state) => [state, state])], { before: null }),
  ];
}

const list = (jobs) =>
  table(
    jobs,
    ...JOB_COLUMNS,
    [
      "State",
      (job) => [badge(job.state), job.reason && [" ", muted(format.words(job.reason))]],
      "wraps",
    ],
    [
      "Tasks done",
      (job) => `${format.number(job.done)} / ${format.number(job.tasks)}`,
      "figure wide",
    ],
    ["On", placeOf, "wide"],
    ["Submitted", (job) => format.instant(job.submitted_at), "figure wide"],
    ["Predicted", (job) => format.duration(job.predicted_s), "figure wide"],
    ["Ran", (job) => format.duration(job.runtime_s), "figure"],
  );

export function render({ jobs, numbered, users }, { args }) {
  const page = jobs.slice(0, JOBS_ON_A_PAGE);
  const shown = args.before
    ? page
    : [...numbered, ...page.filter(({ id }) => id !== numbered[0]?.id)];
  const nothing =
    users.length > 0
      ? empty("No job matches.")
      : empty("No job has been submitted yet. Try:", "triga run -- echo hello");
  return [
    heading("Jobs", filters(users, args)),
    h("section.card", { "aria-label": "Jobs" }, shown.length === 0 ? nothing : list(shown)),
    (args.before || jobs.length > page.length) &&
      h(
        ".pager",
        h(
          ".choice",
          args.before && h("a", { href: hrefWith({ before: null }) }, "Newest"),
          jobs.length > page.length &&
            h("a", { href: hrefWith({ before: page.at(-1).id }) }, "Older"),
        ),
      ),
  ];
}
