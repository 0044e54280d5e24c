// Every node with its devices, as they are now.

import { h } from "../dom.js";
import * as format from "../format.js";
import {
  badge,
  deviceTable,
  groupBy,
  heading,
  muted,
  noNodes,
  nodeLink,
  pager,
  searchBox,
} from "../widgets.js";

const NODES_ON_A_PAGE = 100; // as in nodes.sql

export const nodeFacts = (node, now) =>
  muted(
    [
      node.note && format.visible(node.note),
      node.ends_at && `ends in ${format.duration(node.ends_at - now)}`,
      `${format.count(node.attempts, "attempt")} running`,
      `${format.bytes(node.booked_memory_bytes)} booked`,
      node.labels && format.visible(node.labels).replaceAll(",", ", "),
    ]
      .filter(Boolean)
      .join(" · "),
  );

export function render({ nodes, devices, count: [{ count }], now }, { args }) {
  const byNode = groupBy(devices, (device) => device.node);
  const nodeCard = (node) =>
    h(
      "section.card",
      { "aria-label": node.name },
      h(".title", h("h2", nodeLink(node.name), badge(node.state)), nodeFacts(node, now)),
      deviceTable(byNode.get(node.name) ?? []),
    );
  return [
    heading("Nodes", h("form", searchBox("node", "Filter nodes"))),
    nodes.length === 0 ? h(".card", noNodes(args.node)) : nodes.map(nodeCard),
    pager(count, NODES_ON_A_PAGE),
  ];
}
