// A picture of how the overlay, its bases and its components connect, and of the files that each brings.

import type { Place } from "overseal";

import { show } from "../actions.ts";
import { call, currentTree } from "../engine/client.ts";
import type { Layer } from "../engine/protocol.ts";
import { latest } from "../latest.ts";
import { state, watch } from "../state.ts";
import { fill, h, onClick } from "./dom.ts";
import { icon, svg } from "./icons.ts";
import { problemList } from "./problems.ts";

/** Puts each layer one row past the farthest of those that include it, so that every arrow points the same way. */
function rowsOf(layers: readonly Layer[]): Layer[][] {
  const depths = new Map<Layer, number>();
  const depth = (layer: Layer): number => {
    const including = depths.has(layer) ? [] : layers.filter(({ includes }) => includes.includes(layer.folder));
    if (!depths.has(layer)) depths.set(layer, Math.max(-1, ...including.map(depth)) + 1);
    return depths.get(layer) ?? 0;
  };
  const rows: Layer[][] = [];
  for (const layer of layers) (rows[depth(layer)] ??= []).push(layer);
  return rows.reverse();
}

const ROLE_NAMES: Partial<Record<string, string>> = {
  "generator-data": "data",
  plugin: "config",
  configuration: "config",
};

function opener(place: Place, ...label: Node[]): HTMLElement {
  return onClick(h("button", { type: "button", title: place.file }, ...label), () => show(place));
}

function card({ folder, file, role, parts, includes }: Layer): HTMLElement {
  const part = ({ path, entry, role, encrypted }: Layer["parts"][number]) => {
    const name = path?.startsWith(`${folder}/`) ? path.slice(folder.length + 1) : (path ?? "inline");
    const label = [
      icon(encrypted ? "lock" : "file"),
      h("span", {}, name),
      h("small", { class: role }, ROLE_NAMES[role] ?? role),
    ];
    return h("li", {}, opener(path === null ? (entry ?? { file }) : { file: path }, ...label));
  };
  const label = `${role} ${folder}${includes.length > 0 ? `, which includes ${includes.join(", ")}` : ""}`;
  const head = opener({ file }, icon("layers"), h("span", {}, folder), h("small", {}, role));
  return h(
    "article",
    { class: `card ${role}`, "aria-label": label },
    h("h3", {}, head),
    h("ul", {}, ...parts.map(part)),
  );
}

function arrow(from: HTMLElement, to: HTMLElement, offset: number): SVGElement {
  const [x1, y1] = [from.offsetLeft + from.offsetWidth / 2, from.offsetTop + from.offsetHeight];
  const [x2, y2] = [to.offsetLeft + to.offsetWidth * offset, to.offsetTop - 2];
  const bend = y2 - 40;
  const d = `M${x1} ${y1}V${Math.max(y1, bend - 24)}C${x1} ${bend + 12} ${x2} ${bend - 8} ${x2} ${y2 - 8}V${y2}m-4 -6 4 6 4 -6`;
  return svg("path", { d, class: from.classList.contains("component") ? "component" : "base" });
}

export function graph(): HTMLElement {
  const body = h("div", { class: "scroll dotted" });
  const arrows = svg("svg", { class: "arrows", "aria-hidden": "true" });
  const picture = h("div", { class: "picture" });
  let links: [from: HTMLElement, to: HTMLElement, offset: number][] = [];
  const connect = () => fill(arrows, ...links.map((link) => arrow(...link)));
  new ResizeObserver(connect).observe(picture);

  function draw(layers: readonly Layer[]): void {
    const cards = new Map(layers.map((layer) => [layer.folder, card(layer)]));
    fill(
      picture,
      arrows,
      ...rowsOf(layers).map((row) => h("div", { class: "row" }, ...row.map(({ folder }) => cards.get(folder)))),
    );
    fill(body, picture);
    links = layers.flatMap(({ folder, includes }) => {
      const to = cards.get(folder);
      const sources = includes
        .flatMap((included) => cards.get(included) ?? [])
        .sort((a, b) => a.offsetLeft - b.offsetLeft);
      return to
        ? sources.map((from, index): (typeof links)[number] => [from, to, (index + 1) / (sources.length + 1)])
        : [];
    });
    connect();
  }

  const refresh = latest(async () => {
    if (state.view !== "graph") return;
    if (state.overlay === "")
      return fill(body, h("p", { class: "empty" }, "Add a kustomization.yaml to see its graph."));
    const { value, diagnostics } = await call("layers", currentTree());
    if (value) draw(value);
    else fill(body, problemList(diagnostics));
  });
  watch(["view", "files", "overlay", "secrets", "keys"], refresh);

  const title = h(
    "h2",
    { class: "status" },
    "From the bases down to the overlay",
    h("small", {}, "Click a file to open it"),
  );
  return h("section", { class: "graph", "aria-label": "Graph" }, h("div", { class: "bar" }, title), body);
}
