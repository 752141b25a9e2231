// A picture of how the overlay, its bases and its components connect, and of the files that each brings.

import type { Place } from "overseal";

import { show } from "../../actions.ts";
import { call, currentTree } from "../../engine/client.ts";
import type { Layer } from "../../engine/protocol.ts";
import { latest } from "../../latest.ts";
import { SETTINGS, state, watch } from "../../state.ts";
import { fill, h, onClick } from "../dom.ts";
import { icon, svg } from "../icons.ts";
import { problemList } from "../problems.ts";
import { layOut, type Link } from "./layout.ts";
import { Zoom } from "./zoom.ts";

const MOST_PARTS = 8;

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
  const listed = parts.length > MOST_PARTS ? parts.slice(0, MOST_PARTS - 1) : parts;
  const rest = parts.length - listed.length;
  const label = `${role} ${folder}${includes.length > 0 ? `, which includes ${includes.join(", ")}` : ""}`;
  const head = opener({ file }, icon("layers"), h("span", {}, folder), h("small", {}, role));
  return h(
    "article",
    { class: `card ${role}`, "aria-label": label },
    h("h3", {}, head),
    h("ul", {}, ...listed.map(part), rest > 0 && h("li", {}, opener({ file }, h("small", {}, `and ${rest} more`)))),
  );
}

function arrowhead(): SVGElement {
  const shape = { viewBox: "0 0 8 8", refX: "7", refY: "4", markerWidth: "6", markerHeight: "6", orient: "auto" };
  return svg("marker", { id: "arrowhead", ...shape }, svg("polyline", { points: "1,1 7,4 1,7" }));
}

export function graph(): HTMLElement {
  const picture = h("div", { class: "picture" });
  const zoom = new Zoom(picture);

  function draw(layers: readonly Layer[]): void {
    const cards = new Map(layers.map((layer) => [layer.folder, card(layer)]));
    fill(picture, ...cards.values());
    fill(zoom.window, zoom.frame);
    const sizes = new Map(
      Array.from(cards, ([folder, card]) => [folder, { width: card.offsetWidth, height: card.offsetHeight }]),
    );
    const links = layers.flatMap(({ folder, includes }) => includes.map((included): Link => [included, folder]));
    // Many bases side by side make a wide picture, which reads better turned.
    const [down, across] = [layOut(sizes, links, "TB"), layOut(sizes, links, "LR")];
    const layout = zoom.fitting(across) > zoom.fitting(down) ? across : down;
    for (const [folder, { x, y }] of layout.centres)
      cards.get(folder)?.setAttribute("style", `left: ${x}px; top: ${y}px`);
    const arrows = layout.paths.map((d) => svg("path", { d, "marker-end": "url(#arrowhead)" }));
    const size = { width: String(layout.width), height: String(layout.height) };
    picture.prepend(svg("svg", { class: "arrows", "aria-hidden": "true", ...size }, arrowhead(), ...arrows));
    zoom.fit(layout);
  }

  const refresh = latest(async () => {
    if (state.view !== "graph") return;
    if (state.overlay === "" || state.kind !== "overlay")
      return fill(
        zoom.window,
        h(
          "p",
          { class: "empty" },
          "Pick an overlay to see its graph. The units of a cluster are listed beside its output.",
        ),
      );
    const { value, diagnostics } = await call("layers", currentTree());
    if (value) draw(value);
    else fill(zoom.window, problemList(diagnostics));
  });
  watch(["view", "files", ...SETTINGS], refresh);

  const title = h(
    "h2",
    { class: "status" },
    h("span", {}, "From the bases to the overlay"),
    h("small", {}, "Click a file to open it"),
  );
  return h(
    "section",
    { class: "graph", "aria-label": "Graph" },
    h("div", { class: "bar" }, title, ...zoom.controls),
    zoom.window,
  );
}
