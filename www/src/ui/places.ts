// Files and lines, as the page names them.

import type { Place } from "overseal";

import { show } from "../actions.ts";
import { state } from "../state.ts";
import { button, h } from "./dom.ts";

export function placeName({ file, line }: Place): string {
  return line === undefined ? file : `${file}:${line}`;
}

export function placeLink(place: Place): HTMLElement {
  const label = placeName(place);
  return state.files.has(place.file) ? button(label, () => show(place), { kind: "link" }) : h("code", {}, label);
}

/** Where room is short, it loses its start: the end tells more. */
export function shortenedPath(path: string, tag: "span" | "small"): HTMLElement {
  return h(tag, { class: "shortened" }, h("bdi", { dir: "ltr" }, path));
}

export function pathList(paths: readonly string[]): HTMLElement {
  return h("ul", { class: "paths" }, ...paths.map((path) => h("li", {}, path)));
}
