// The steps that wrote a field.

import type { FieldWrite } from "overseal";

import type { Trace } from "../../engine/protocol.ts";
import { state } from "../../state.ts";
import { isTemplate } from "../../workspace/workspace.ts";
import { button, h } from "../dom.ts";
import { placeLink } from "../places.ts";

function entries({ step, place, value, values = [] }: FieldWrite): HTMLElement[] {
  const row = (step: string, text: string, link: HTMLElement | false) =>
    h("li", {}, h("span", { class: "step" }, step), h("code", { class: "value" }, text), link);
  const isPrinted = step === "resource" && place !== null && isTemplate(place.file, state.files);
  // A chart's values are set before its template prints them.
  return [
    ...values.map((each) => row(step === "var" ? "variable" : "value", "", placeLink(each))),
    row(isPrinted ? "template" : step, value ?? "(removed)", place !== null && placeLink(place)),
  ];
}

/** Without a trace, `reason` says why there is none. */
export function historyOf(trace: Trace | undefined, reason: string, close: () => void): HTMLElement[] {
  const title = h("h3", { class: "path", title: trace?.field }, trace?.field);
  return [
    h("div", { class: "bar" }, title, button("Close history", close, { icon: "close", kind: "icon" })),
    trace
      ? h("ol", { class: "writes" }, ...trace.writes.flatMap(entries))
      : h("p", { class: "empty" }, reason || "No file set this line."),
  ];
}
