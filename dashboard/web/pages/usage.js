// Who has used what, and how much of the hardware's time that was.

import { pointsOf, timeChart } from "../charts.js";
import { h } from "../dom.js";
import * as format from "../format.js";
import { href } from "../route.js";
import {
  card,
  choice,
  columns,
  empty,
  gauge,
  groupBy,
  heading,
  meter,
  sum,
  table,
  tile,
  tiles,
} from "../widgets.js";

const energyOf = (rows) =>
  rows.some((row) => row.energy_j != null) ? sum(rows, "energy_j") : null;

// A simulated device's energy is a model's figure, and is never added to what was drawn.
const realEnergy = (rows) => format.energy(energyOf(rows.filter((row) => !row.simulated)));

function typeTile(name, rows, types) {
  const { booked, utilisation } = types.find((type) => format.typeName(type) === name) ?? {};
  const busy = utilisation != null && ` · ${format.percent(utilisation)} busy`;
  return tile(
    `${name} time`,
    format.duration(sum(rows, "used_s")),
    booked != null && [meter(booked), `${format.percent(booked)} booked`, busy],
  );
}

function userTable(users, byType) {
  const totals = new Map([...byType].map(([name, rows]) => [name, sum(rows, "used_s")]));
  const shareOf = (row) => row.used_s / totals.get(format.typeName(row)) || 0;
  const largestShare = ([, rows]) => Math.max(...rows.map(shareOf));
  const typeColumn = (name) => [
    name,
    ([, rows]) => {
      const row = rows.find((row) => format.typeName(row) === name);
      return row ? gauge(shareOf(row), format.duration(row.used_s)) : format.DASH;
    },
  ];
  return table(
    [...groupBy(users, (row) => row.user)].sort((a, b) => largestShare(b) - largestShare(a)),
    ["User", ([user]) => h("a", { href: href("jobs", { user }) }, format.visible(user))],
    ...[...byType.keys()].map(typeColumn),
    ["Energy", ([, rows]) => realEnergy(rows), "figure"],
  );
}

function historyCard([name, rows], { first_day, to }) {
  const series = [
    { label: "booked", points: pointsOf(rows, "booked") },
    { label: "busy", points: pointsOf(rows, "utilisation").filter(({ y }) => y != null) },
  ].filter(({ points }) => points.length > 0);
  const window = { from: first_day, to, period: rows[0].period_s };
  const title = `Use of ${name}s`;
  return card(title, "", timeChart(title, window, series, format.percent, { max: 1 }));
}

export function render(data) {
  const top = heading(
    "Usage",
    choice("days", 30, [
      ["today", 1],
      ["7d", 7],
      ["30d", 30],
      ["90d", 90],
      ["1y", 365],
    ]),
  );
  if (data.users.length === 0) {
    return [
      top,
      card("Users", "", empty("Nothing ran in this time. Try:", "triga run -- sleep 5")),
    ];
  }
  const byType = new Map(
    [...groupBy(data.users, format.typeName)].sort(([a], [b]) => (a < b ? -1 : 1)),
  );
  return [
    top,
    tiles(
      [...byType].map(([name, rows]) => typeTile(name, rows, data.types)),
      tile("Energy", realEnergy(data.users), "of real devices, where known"),
    ),
    columns(
      [...groupBy(data.history, format.typeName)].map((type) => historyCard(type, data.window)),
    ),
    card("Users", "amount times time, over whole days in UTC", userTable(data.users, byType)),
  ];
}
