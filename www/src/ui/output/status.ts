// The line that says how the build went.

import { allProblems, buildFailed, state, watch } from "../../state.ts";
import { type Child, count, fill, h } from "../dom.ts";
import { icon } from "../icons.ts";
import { tally } from "../problems.ts";

function verdict(): Child[] {
  const { rendering, overlay } = state;
  if (overlay === "") return [h("span", {}, "Add a kustomization.yaml or a chart to render something")];
  if (buildFailed() && (!rendering || rendering.diagnostics !== state.diagnostics))
    return [icon("error"), h("span", {}, rendering ? "Build failed; this is the last good output" : "Build failed")];
  if (!rendering) return [icon("busy"), h("span", {}, "Rendering…")];
  const units = rendering.units.length > 0 ? ` in ${count(rendering.units.length, "unit")}` : "";
  const resources = count(rendering.resources.length, "resource") + units;
  const problems = allProblems();
  if (problems.length === 0)
    return [icon("ok"), h("span", {}, resources), h("small", {}, "Click a line to see what set it")];
  // A tick would vouch for files that this build does not read.
  return [
    icon(buildFailed() ? "error" : "warning"),
    h("span", {}, resources),
    h("small", {}, `${tally(problems)} in the files`),
  ];
}

export function status(): HTMLElement {
  const element = h("h2", { class: "status" });
  watch(["rendering", "diagnostics", "findings", "overlay"], () => fill(element, ...verdict()));
  return element;
}
