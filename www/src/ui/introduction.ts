// The line that tells a newcomer what the page does, and what to try.

import { FIRST_EXAMPLE } from "../examples.ts";
import { state, watch } from "../state.ts";
import { button, h } from "./dom.ts";

export function introduction(): HTMLElement {
  const text = h(
    "p",
    {},
    h("strong", {}, "See what a Kubernetes repository deploys. "),
    "Change ",
    h("code", {}, "count: 3"),
    " to 5 and watch the output, or drop in a zip of your own. Nothing leaves your browser.",
  );
  const element = h("aside", { class: "introduction", "aria-label": "Introduction" }, text);
  element.append(button("Close the introduction", () => element.remove(), { icon: "close", kind: "icon" }));
  const { files, open } = FIRST_EXAMPLE;
  watch(["generation", "open"], () => (element.hidden = state.original !== files || state.open !== open));
  return element;
}
