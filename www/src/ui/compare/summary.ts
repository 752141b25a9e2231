// What is said above a comparison.

import type { Comparison } from "../../engine/protocol.ts";
import { type Child, count, h } from "../dom.ts";
import { icon } from "../icons.ts";
import { prose } from "../problems.ts";

export function verdict({ changes, encryptedFiles, notCompared }: Comparison): Child[] {
  const differing = [
    changes.length > 0 && count(changes.length, "resource"),
    encryptedFiles.length > 0 && count(encryptedFiles.length, "encrypted file"),
  ].filter(Boolean);
  const none = notCompared.length > 0 ? "No differences in the units that were compared" : "No differences";
  return [h("span", {}, differing.length > 0 ? `${differing.join(" and ")} with differences` : none)];
}

function warningList(messages: readonly string[]): HTMLElement {
  const item = (message: string) => h("li", {}, icon("warning"), h("p", {}, ...prose(message)));
  return h("ul", { class: "problems" }, ...messages.map(item));
}

export function caveats({ warnings, notCompared }: Comparison): Child[] {
  const title = h("summary", {}, `${count(notCompared.length, "unit")} could not be compared`);
  return [
    warnings.length > 0 && h("div", { class: "caveats" }, warningList(warnings)),
    notCompared.length > 0 && h("details", { class: "caveats" }, title, warningList(notCompared)),
  ];
}
