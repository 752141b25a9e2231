// What to render, and how to treat its secrets.

import { buildFailed, state, update, watch } from "../state.ts";
import { overlays } from "../workspace/workspace.ts";
import { button, h, segmented, setOptions } from "./dom.ts";

const MODES = {
  decrypt: "Secrets in clear text",
  seal: "Rendered, then encrypted again; safe to commit",
  redact: "A marker for each encrypted value; needs no key",
  keep: "Encrypted files pass as they are",
};

export function settings(): HTMLElement {
  const overlay = h("select", { "aria-label": "Overlay" });
  overlay.addEventListener("change", () => update({ overlay: overlay.value, rendering: undefined }));
  watch(["files", "overlay"], () => setOptions(overlay, overlays(state.files), state.overlay));

  const [modes, setMode] = segmented("Secrets", MODES, (secrets) => update({ secrets }));
  watch(["secrets"], () => setMode(state.secrets));

  // The last good output may be in clear text, so it goes when the masks return.
  const toggle = () => update({ revealed: !state.revealed, rendering: buildFailed() ? undefined : state.rendering });
  const reveal = button("Reveal", toggle, { icon: "eye", kind: "wide" });
  watch(["revealed"], () => reveal.setAttribute("aria-pressed", String(state.revealed)));

  const group = (caption: string, ...controls: HTMLElement[]) =>
    h("div", {}, h("span", { class: "caption" }, caption), ...controls);
  return h(
    "section",
    { class: "settings", "aria-label": "Build settings" },
    group("Overlay", overlay),
    group("Secrets", modes, reveal),
  );
}
