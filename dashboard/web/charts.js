// Charts. A page gives a canvas a `drawing`, and drawCharts() makes or updates its chart once it is
// in the document. This uses only what Chart.js 3 and 4 have in common.

import { h } from "./dom.js";
import * as format from "./format.js";

const theme = (name) => getComputedStyle(document.body).getPropertyValue(`--${name}`).trim();
const colourOf = ({ colour }, index) => theme(colour ?? `series-${index % 8}`);

export function drawCharts() {
  Chart.defaults.color = theme("muted");
  Chart.defaults.font.family = getComputedStyle(document.body).fontFamily;
  for (const chart of Object.values(Chart.instances)) {
    if (!chart.canvas.isConnected || chart.config.type !== chart.canvas.drawing.type)
      chart.destroy();
  }
  for (const canvas of document.querySelectorAll("canvas")) {
    const chart = Chart.getChart(canvas);
    if (chart) update(chart, canvas.drawing);
    else new Chart(canvas, canvas.drawing);
  }
}

function update(chart, { data, options }) {
  // Chart.js knows a series by its object, and remembers with it that the reader has hidden it.
  const kept = ({ label }) =>
    (label && chart.data.datasets.find((old) => old.label === label)) || {};
  chart.data.datasets = data.datasets.map((fresh) => Object.assign(kept(fresh), fresh));
  chart.data.labels = data.labels ?? [];
  chart.options = options;
  chart.update();
}

function draw(title, type, data, { x, y, tooltip, ...options }) {
  const canvas = h("canvas", { role: "img", "aria-label": title });
  const labels = { usePointStyle: true, boxWidth: 6, boxHeight: 6, filter: (item) => item.text };
  canvas.drawing = {
    type,
    data,
    options: {
      animation: false,
      maintainAspectRatio: false,
      interaction: { mode: "nearest", axis: "x", intersect: false },
      scales: {
        x: { grid: { display: false }, ...x },
        y: {
          grid: { color: theme("line"), drawBorder: false, tickLength: 0 },
          border: { display: false },
          ...y,
        },
      },
      plugins: {
        legend: { position: "bottom", labels, display: data.datasets.some((set) => set.label) },
        tooltip: { callbacks: tooltip },
      },
      ...options,
    },
  };
  return h(".chart", canvas);
}

/** @type {(unit: Function, options?: object) => object} */
const valueAxis = (unit, { ticks, ...more } = {}) => ({
  ticks: { callback: (value) => unit(value), maxTicksLimit: 5, padding: 8, ...ticks },
  ...more,
});

const valueLabel = (unit) => (item) =>
  `${item.dataset.label ? `${item.dataset.label}: ` : ""}${unit(item.parsed.y)}`;

function timeAxis(min, max) {
  return {
    type: "linear",
    min,
    max,
    offset: false,
    afterBuildTicks: (axis) => {
      axis.ticks = format.timeTicks(min, max, Math.max(axis.chart.width / 90, 2));
      axis.labels = axis.ticks.map((tick) => tick.label);
    },
    ticks: {
      maxRotation: 0,
      callback(_, index) {
        return this.labels[index];
      },
    },
  };
}

const lines = (series, more) =>
  series.map((one, i) => ({
    label: one.label,
    data: one.points,
    borderColor: colourOf(one, i),
    backgroundColor: colourOf(one, i),
    borderWidth: 1.75,
    clip: 3, // A line or a point at the edge is drawn whole.
    pointRadius: one.points.length > 1 ? 0 : 3,
    fill: series.length <= 3 && { target: "origin", above: `${colourOf(one, i)}1c` },
    ...more,
  }));

// The server sends a long series as one text: "X Y,X Y".
export const parsePoints = (text) =>
  (text?.split(",") ?? [])
    .map((pair) => pair.split(" ").map(Number))
    .map(([x, y]) => ({ x, y }))
    .sort((a, b) => a.x - b.x);

export const pointsOf = (rows, key) => rows.map((row) => ({ x: row.at, y: row[key] }));

// A series is {label, points, colour}. Time without samples is a gap, not a line across it, and a
// young cluster's history is not squeezed into a corner.
export function timeChart(title, window, series, unit, y = {}) {
  const first = Math.min(...series.map(({ points }) => points[0]?.x ?? Infinity));
  const from = Math.max(window.from, Math.min(first, window.to - 6 * window.period));
  const isAlone = ({ dataset: { data }, dataIndex: i }) =>
    [data[i - 1], data[i + 1]].every(
      (other) => !(Math.abs(other?.x - data[i]?.x) <= 2 * window.period),
    );
  const style = { spanGaps: 2 * window.period, pointRadius: (point) => (isAlone(point) ? 2.5 : 0) };
  return draw(
    title,
    "line",
    { datasets: lines(series, style) },
    {
      x: timeAxis(from, window.to),
      y: valueAxis(unit, { beginAtZero: true, ...y }),
      tooltip: { title: ([item]) => format.instant(item.parsed.x), label: valueLabel(unit) },
    },
  );
}

export const curveChart = (title, series) =>
  draw(
    title,
    "line",
    { datasets: lines(series, { fill: false }) },
    {
      x: {
        type: "linear",
        title: { display: true, text: "step" },
        ticks: { callback: (step) => format.compact(step), maxTicksLimit: 7, maxRotation: 0 },
      },
      y: valueAxis(format.compact),
      tooltip: {
        title: ([item]) => `step ${format.number(item.parsed.x)}`,
        label: valueLabel(format.compact),
      },
    },
  );

// A series is {label, values, colour}, and they are stacked.
export function barChart(title, labels, series, unit) {
  const datasets = series.map((one, i) => ({
    label: one.label,
    data: one.values,
    backgroundColor: colourOf(one, i),
    borderRadius: 2,
    maxBarThickness: 40,
    categoryPercentage: 0.92,
  }));
  return draw(
    title,
    "bar",
    { labels, datasets },
    {
      x: { stacked: true, ticks: { maxRotation: 0, autoSkipPadding: 16 } },
      y: valueAxis(unit, { stacked: true, ticks: { precision: 0 } }),
      interaction: { mode: "index", intersect: false },
      tooltip: { label: valueLabel(unit) },
    },
  );
}

// Rows of {up_to, count}, in order. `base` is the ratio of one bucket's end to the last one's.
export function histogram(title, rows, base, unit) {
  const indexOf = (row) => Math.round(Math.log(row.up_to / rows[0].up_to) / Math.log(base));
  const values = Array(indexOf(rows.at(-1)) + 1).fill(0);
  rows.forEach((row) => (values[indexOf(row)] += row.count));
  const labels = values.map((_, i) => `≤ ${unit(rows[0].up_to * base ** i)}`);
  return barChart(title, labels, [{ values }], format.compact);
}

// Points are {x, y, title, href}, both in seconds. Lines mark agreement, and a factor of two.
export function agreementChart(title, series) {
  const all = series.flatMap(({ points }) => points.flatMap(({ x, y }) => [x, y]));
  const [min, max] = [Math.min(...all) / 4, Math.max(...all) * 4];
  const guide = (ratio) => ({
    data: [
      { x: min, y: min * ratio },
      { x: max, y: max * ratio },
    ],
    showLine: true,
    borderColor: theme("faint"),
    borderWidth: 1,
    borderDash: ratio === 1 ? [] : [4, 4],
    pointRadius: 0,
    pointHitRadius: 0,
    label: "",
  });
  const dots = series.map((one, i) => ({
    label: one.label,
    data: one.points,
    backgroundColor: `${colourOf(one, i)}b0`,
    borderWidth: 0,
    pointRadius: 4,
  }));
  const round = [0.001, 0.01, 0.1, 1, 10, 60, 600, 3600, 21600, 86400, 604800];
  const inside = round.filter((value) => value >= min && value <= max);
  const axis = (text) => ({
    type: "logarithmic",
    min,
    max,
    title: { display: true, text },
    grid: { color: theme("line") },
    afterBuildTicks: (scale) =>
      (scale.ticks = (inside.length > 1 ? inside : [min, max]).map((value) => ({ value }))),
    ticks: { callback: (value) => format.duration(value), maxRotation: 0 },
  });
  const chart = draw(
    title,
    "scatter",
    { datasets: [...dots, guide(1), guide(2), guide(0.5)] },
    {
      x: axis("predicted"),
      y: axis("actual"),
      interaction: { mode: "nearest", intersect: true },
      tooltip: {
        label: ({ raw }) =>
          `${raw.title}: ${format.duration(raw.y)}, predicted ${format.duration(raw.x)}`,
      },
      onClick: (_, [hit], { data }) => {
        const link = hit && data.datasets[hit.datasetIndex].data[hit.index].href;
        if (link) location.hash = link;
      },
    },
  );
  chart.classList.add("tall");
  return chart;
}
