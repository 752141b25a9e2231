// The resources that the output shows, and the list beside it.

import type { Rendered } from "../../engine/protocol.ts";
import { arrowKeys, fill, h, onClick } from "../dom.ts";

export interface Shown {
  resource: Rendered;
  /** Among all the resources of the rendering. */
  index: number;
  /** Its first line in the output. */
  line: number;
}

function lineCount(text: string): number {
  let lines = 0;
  for (let at = text.indexOf("\n"); at >= 0; at = text.indexOf("\n", at + 1)) lines++;
  return lines;
}

export function layOut(resources: readonly Rendered[], matches?: (text: string) => boolean): Shown[] {
  let next = 1;
  return resources.flatMap((resource, index) => {
    if (matches && !matches(`${resource.namespace ?? ""}/${resource.kind}/${resource.name}`)) return [];
    const line = next;
    next += lineCount(resource.text) + 1;
    return [{ resource, index, line }];
  });
}

/** Returns the list, and a function that draws it. `choose` gets the position of a resource among those shown. */
export function resourceList(choose: (position: number) => void): [HTMLElement, (shown: readonly Shown[]) => void] {
  const list = arrowKeys(h("ul", { class: "list resources", "aria-label": "Resources" }));
  let drawn = "";

  function item({ resource: { kind, name, namespace } }: Shown, position: number): HTMLElement {
    const attributes = { type: "button", tabindex: position === 0 ? 0 : -1, title: `${kind}/${name}` };
    const element = h("button", attributes, h("small", {}, kind, namespace && ` · ${namespace}`), h("span", {}, name));
    return h(
      "li",
      {},
      onClick(element, () => choose(position)),
    );
  }

  function draw(shown: readonly Shown[]): void {
    const signature = shown.map(({ resource: { kind, name, namespace } }) => `${kind}/${name}/${namespace}`).join();
    if (signature !== drawn) fill(list, ...shown.map(item));
    drawn = signature;
  }
  return [list, draw];
}
