// The list of what can be rendered: clusters, overlays and charts.

import { state, update, watch } from "../state.ts";
import { charts, overlays } from "../workspace/targets.ts";
import type { Target } from "../workspace/workspace.ts";
import { fill, h } from "./dom.ts";

/** A folder may be of several kinds. */
function valueOf({ kind, overlay }: Target): string {
  return kind === "overlay" ? overlay : `${kind}//${overlay}`;
}

export function picker(): [caption: HTMLElement, select: HTMLElement] {
  const select = h("select", { "aria-label": "What to render" });
  const caption = h("span", { class: "caption kind" });
  let targets: Target[] = [];
  select.addEventListener("change", () => update({ ...targets[select.selectedIndex] }));

  watch(["files", "overlay", "kind", "clusters"], () => {
    const clusters = [...new Set([...state.clusters, ...(state.kind === "cluster" ? [state.overlay] : [])])].sort();
    const folders = { cluster: clusters, overlay: overlays(state.files), chart: charts(state.files) };
    const kinds = (["cluster", "overlay", "chart"] as const).filter((kind) => folders[kind].length > 0);
    const wanted = kinds.flatMap((kind) => folders[kind].map((overlay) => ({ kind, overlay })));
    // The list may be open, so it is left alone if it is the same.
    if (wanted.map(valueOf).join("\n") !== targets.map(valueOf).join("\n")) {
      const option = (kind: Target["kind"], overlay: string) =>
        new Option(overlay === "." ? "(top folder)" : overlay, valueOf({ kind, overlay }));
      fill(
        select,
        ...kinds.map((kind) =>
          h("optgroup", { label: `${kind}s` }, ...folders[kind].map((overlay) => option(kind, overlay))),
        ),
      );
      targets = wanted;
    }
    select.value = valueOf(state);
    fill(caption, state.kind);
  });
  return [caption, select];
}
