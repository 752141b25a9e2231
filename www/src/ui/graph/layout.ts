// Places cards, and leads the arrows between them around the other cards.

import { graphlib, layout } from "@dagrejs/dagre";

import type { Size } from "./zoom.ts";

export type Link = readonly [from: string, to: string];

interface Point {
  x: number;
  y: number;
}

export interface Layout extends Size {
  /** The middle of each card. */
  centres: Map<string, Point>;
  /** An SVG path for each link. */
  paths: string[];
}

/** Rounds the corners of a line through `points`. */
function curve(points: readonly Point[]): string {
  const parts = points.map(({ x, y }, index) => {
    const next = points[index + 1];
    if (index === 0 || !next) return `${index === 0 ? "M" : "L"}${x} ${y}`;
    return `Q${x} ${y} ${(x + next.x) / 2} ${(y + next.y) / 2}`;
  });
  return parts.join("");
}

export function layOut(sizes: ReadonlyMap<string, Size>, links: readonly Link[], direction: "TB" | "LR"): Layout {
  const graph = new graphlib.Graph<object, Size & Partial<Point>, { points?: Point[] }>();
  const whole = { rankdir: direction, nodesep: 18, ranksep: 70, marginx: 24, marginy: 24, width: 0, height: 0 };
  graph.setGraph(whole);
  // A folder may have any name, such as one that objects inherit.
  const id = (name: string) => `card ${name}`;
  for (const [name, size] of sizes) graph.setNode(id(name), { ...size });
  for (const [from, to] of links) graph.setEdge(id(from), id(to), {});
  layout(graph);
  const centre = (name: string) => ({ x: 0, y: 0, ...graph.node(id(name)) });
  return {
    width: whole.width,
    height: whole.height,
    centres: new Map(Array.from(sizes.keys(), (name) => [name, centre(name)])),
    paths: links.map(([from, to]) => curve(graph.edge(id(from), id(to)).points ?? [])),
  };
}
