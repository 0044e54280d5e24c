// Predicted against actual run times.

import { agreementChart, histogram, pointsOf, timeChart } from "../charts.js";
import * as format from "../format.js";
import { href } from "../route.js";
import {
  card,
  columns,
  empty,
  gauge,
  groupBy,
  heading,
  rangeChoice,
  simulatedTag,
  sum,
  table,
  tile,
  tiles,
} from "../widgets.js";

// Errors are logarithms, so these are geometric means.
const closeShare = (rows) => sum(rows, "within_2x") / sum(rows, "attempts");
const typicalError = (rows) => 2 ** (sum(rows, "total_abs_error") / sum(rows, "attempts"));
const bias = (rows) => 2 ** (sum(rows, "total_error") / sum(rows, "attempts"));

function scatter(latest) {
  const point = (row) => ({
    x: row.predicted_s,
    y: row.actual_s,
    title: `Job ${row.job}${row.name ? ` ${format.visible(row.name)}` : ""}`,
    href: href(`job/${row.job}`),
  });
  const series = [...groupBy(latest, (row) => format.typeName({ ...row, type: row.device }))]
    .sort(([a], [b]) => a.localeCompare(b))
    .map(([label, rows]) => ({ label, points: rows.map(point) }));
  return card(
    "Predicted against actual",
    `for one task, in the last ${format.count(latest.length, "attempt")}; dashes mark a factor of two`,
    latest.length === 0
      ? empty("Those attempts have expired.")
      : agreementChart("Predicted against actual", series),
  );
}

const byModel = (models) =>
  card(
    "By model of device",
    "",
    table(
      models,
      ["Model", (row) => [format.visible(row.model), simulatedTag(row)], "model"],
      ["Attempts", (row) => format.number(row.attempts), "figure"],
      ["Within 2×", (row) => gauge(closeShare([row]), format.percent(closeShare([row])))],
      ["Typical error", (row) => format.factor(typicalError([row])), "figure wide"],
      ["Bias", (row) => format.factor(bias([row])), "figure wide"],
    ),
  );

export function render({ models, history, ratios, latest, window, now }) {
  const top = heading("Predictions", rangeChoice(window, now));
  if (models.length === 0) {
    return [
      top,
      card(
        "Predicted against actual",
        "",
        empty(
          "No predicted job finished in this time. triga learns from what has run, so run this twice:",
          "triga run -- sleep 1",
        ),
      ),
    ];
  }
  const shares = [{ points: pointsOf(history, "within_2x") }];
  return [
    top,
    tiles(
      tile("Attempts", format.number(sum(models, "attempts")), "done, with a prediction"),
      tile("Within 2×", format.percent(closeShare(models)), "of the actual time"),
      tile("Typical error", format.factor(typicalError(models)), "either way; 1× is exact"),
      tile("Bias", format.factor(bias(models)), "actual over predicted"),
    ),
    scatter(latest),
    columns(
      ratios.length > 0 &&
        card(
          "Actual over predicted",
          "attempts",
          histogram("Actual over predicted", ratios, Math.SQRT2, format.factor),
        ),
      card(
        "Within a factor of two",
        "",
        timeChart("Within a factor of two", window, shares, format.percent, { max: 1 }),
      ),
    ),
    byModel(models),
  ];
}
