// The units of a cluster, as a tree with their resources.

import type { Unit } from "../../engine/protocol.ts";
import { h, onClick } from "../dom.ts";
import { icon, type IconName } from "../icons.ts";

const STATES: Record<Unit["state"], [IconName, string | undefined]> = {
  rendered: ["ok", undefined],
  suspended: ["pause", "suspended"],
  skipped: ["pause", "skipped"],
  missing: ["warning", "lacks a source"],
  "needs-key": ["key", "needs a key"],
  failed: ["error", "failed"],
};

export function unitName({ kind, namespace, name }: Unit): string {
  return [namespace, kind, name].filter(Boolean).join("/");
}

/** What a filter looks at. */
export function unitWords(unit: Unit): string {
  return `${unitName(unit)} ${STATES[unit.state][1] ?? ""}`;
}

/** The unit at `index` and those that made it, innermost first. */
export function lineage(units: readonly Unit[], index: number | undefined): number[] {
  const found = [];
  for (let at = index; at !== undefined && found.length < units.length; at = units[at]?.owner) found.push(at);
  return found;
}

export function unitRow(unit: Unit, isOpen: boolean, choose: () => void): HTMLElement {
  const [glyph, trouble] = STATES[unit.state];
  const attributes = { type: "button", class: "unit", tabindex: -1, title: unitName(unit), "aria-expanded": isOpen };
  const detail = h("small", {}, trouble && `${trouble} · `, unit.kind, unit.namespace && ` · ${unit.namespace}`);
  return onClick(h("button", attributes, icon(glyph), h("span", {}, unit.name), detail), choose);
}
