// The steps that wrote a field.

import type { Trace } from "../../engine/protocol.ts";
import { button, h } from "../dom.ts";
import { placeLink } from "../places.ts";

/** Without a trace, `reason` says why there is none. */
export function historyOf(trace: Trace | undefined, reason: string, close: () => void): HTMLElement[] {
  const entries = trace?.writes.map(({ step, place, value }) =>
    h(
      "li",
      {},
      h("span", { class: "step" }, step),
      h("code", { class: "value" }, value ?? "(removed)"),
      place !== null && placeLink(place),
    ),
  );
  const title = h("h3", { class: "path", title: trace?.field }, trace?.field);
  return [
    h("div", { class: "bar" }, title, button("Close history", close, { icon: "close", kind: "icon" })),
    entries ? h("ol", { class: "writes" }, ...entries) : h("p", { class: "empty" }, reason || "No file set this line."),
  ];
}
