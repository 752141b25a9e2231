// The resources that the output shows, and the list beside it.

import { show } from "../../actions.ts";
import type { Rendered, Rendering } from "../../engine/protocol.ts";
import { arrowKeys, fill, h, onClick } from "../dom.ts";
import { lineage, unitName, unitRow, unitWords } from "./units.ts";

export interface Shown {
  resource: Rendered;
  /** Among all the resources of the rendering. */
  index: number;
  /** Its first line in the output. */
  line: number;
}

type Matches = ((text: string) => boolean) | undefined;

function lineCount(text: string): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

/** A filter keeps the resources that match it, and all those of a unit that does. */
export function layOut(rendering: Rendering | undefined, matches: Matches): Shown[] {
  const matchingUnits = rendering?.units.map((unit) => matches?.(unitWords(unit))) ?? [];
  let next = 1;
  return (rendering?.resources ?? []).flatMap((resource, index) => {
    const { namespace = "", kind, name, unit = -1, text } = resource;
    if (matches && !matchingUnits[unit] && !matches(`${namespace}/${kind}/${name}`)) return [];
    const line = next;
    next += lineCount(text) + 1;
    return [{ resource, index, line }];
  });
}

/** Returns the list, and a function that draws it. `choose` gets the position of a resource among those shown. */
export function resourceList(
  choose: (position: number) => void,
): [HTMLElement, (rendering: Rendering | undefined, shown: readonly Shown[], matches: Matches) => void] {
  const list = arrowKeys(h("ul", { class: "list resources", "aria-label": "Resources" }));
  /** The name of the one unit whose resources are listed. */
  let openUnit = "";
  let drawn = "";
  let redraw = () => {};

  function item(element: HTMLElement, depth: number): HTMLElement {
    element.style.setProperty("--depth", String(depth));
    return h("li", {}, element);
  }

  function resourceRow({ resource: { kind, name, namespace } }: Shown, position: number): HTMLElement {
    const attributes = { type: "button", tabindex: -1, title: `${kind}/${name}` };
    const element = h("button", attributes, h("small", {}, kind, namespace && ` · ${namespace}`), h("span", {}, name));
    return onClick(element, () => choose(position));
  }

  function unitRows({ units }: Rendering, shown: readonly Shown[], matches: Matches): HTMLElement[] {
    const own = units.map((): [Shown, number][] => []);
    for (const [position, each] of shown.entries()) own[each.resource.unit ?? -1]?.push([each, position]);
    const isWanted = units.map((unit, index) => !matches || own[index]?.length || matches(unitWords(unit)));
    const listed = new Set(units.flatMap((_, index) => (isWanted[index] ? lineage(units, index) : [])));
    return units.flatMap((unit, index) => {
      if (!listed.has(index)) return [];
      const [resources = [], name] = [own[index], unitName(unit)];
      const isOpen = matches !== undefined || name === openUnit;
      const toggle = () => {
        openUnit = name === openUnit ? "" : name;
        if (resources[0]) choose(resources[0][1]);
        const place = unit.reason?.place ?? unit.place;
        if (place) show(place, false);
        redraw();
      };
      const depth = lineage(units, index).length - 1;
      return [
        item(unitRow(unit, isOpen, toggle), depth),
        ...(isOpen ? resources : []).map((each) => item(resourceRow(...each), depth + 2.5)),
      ];
    });
  }

  function draw(rendering: Rendering | undefined, shown: readonly Shown[], matches: Matches): void {
    redraw = () => draw(rendering, shown, matches);
    const units = rendering?.units ?? [];
    const names = shown.map(({ resource: { kind, name, namespace, unit } }) => `${kind}/${name}/${namespace}/${unit}`);
    const signature = JSON.stringify([
      names,
      units,
      openUnit,
      matches && units.map((unit) => matches(unitWords(unit))),
    ]);
    if (signature === drawn) return;
    drawn = signature;
    const focused = list.contains(document.activeElement) ? document.activeElement?.getAttribute("title") : undefined;
    list.classList.toggle("units", units.length > 0);
    if (rendering && units.length > 0) fill(list, ...unitRows(rendering, shown, matches));
    else fill(list, ...shown.map((each, position) => item(resourceRow(each, position), 0)));
    const buttons = [...list.querySelectorAll("button")];
    buttons[0]?.setAttribute("tabindex", "0");
    buttons.find(({ title }) => title === focused)?.focus();
  }
  return [list, draw];
}
