// One node: its devices, its jobs, and the history of each reading.

import { parsePoints, timeChart } from "../charts.js";
import * as format from "../format.js";
import {
  badge,
  card,
  columns,
  deviceTable,
  empty,
  heading,
  rangeChoice,
  runningJobs,
} from "../widgets.js";
import { nodeFacts } from "./nodes.js";

const GIB = 2 ** 30;

// Memory is drawn in GiB, so that its ticks fall on round figures.
/** @type {[title: string, key: string, unit: Function, axis?: object][]} */
const READINGS = [
  ["Booked", "booked", format.percent, { max: 1 }],
  ["Busy", "utilisation", format.percent, { max: 1 }],
  ["Memory in use", "used_memory_gib", (gib) => format.bytes(gib * GIB)],
  ["Power", "power_w", format.watts],
  ["Temperature", "temperature_c", format.celsius, { beginAtZero: false }],
];

function historyCard({ history, window }, [title, key, unit, axis = {}]) {
  const series = history
    .map((row, i) => ({
      label: `${format.visible(row.device)}${row.simulated ? " (simulated)" : ""}`,
      colour: `series-${i % 8}`,
      points: parsePoints(row[key]),
    }))
    .filter(({ points }) => points.length > 0);
  return series.length > 0 && card(title, "", timeChart(title, window, series, unit, axis));
}

export function render(data) {
  const [node] = data.node;
  if (!node) return [heading("No such node"), empty("It has been removed, or has never joined.")];
  return [
    heading([format.visible(node.name), badge(node.state)], rangeChoice(data.window, data.now)),
    card("Devices", nodeFacts(node, data.now), deviceTable(data.devices)),
    card(
      "Running",
      "",
      data.running.length === 0 ? empty("Nothing runs here.") : runningJobs(data.running, data.now),
    ),
    data.history.length === 0
      ? card("History", "", empty("Nothing was recorded in this time."))
      : columns(READINGS.map((reading) => historyCard(data, reading))),
  ];
}
