// What to render, and how to treat its secrets.

import { state, update, watch } from "../state.ts";
import { overlays } from "../workspace/workspace.ts";
import { button, h, segmented, setOptions } from "./dom.ts";

const MODES = {
  decrypt: "Secrets in clear text",
  seal: "Rendered, then encrypted again; safe to commit",
  redact: "A marker for each encrypted value; needs no key",
  keep: "Encrypted files pass as they are",
};

/** A rule that the user has lifted stays in sight, with a way to restore it. */
function exception(part: "loadAnywhere" | "ignoreMac", label: string): HTMLElement {
  const element = button(label, () => update({ [part]: false }), { icon: "close" });
  element.classList.add("exception");
  watch([part], () => (element.hidden = !state[part]));
  return element;
}

export function settings(): HTMLElement {
  const overlay = h("select", { "aria-label": "Overlay" });
  overlay.addEventListener("change", () => update({ overlay: overlay.value, rendering: undefined }));
  watch(["files", "overlay"], () => setOptions(overlay, overlays(state.files), state.overlay));

  const [modes, setMode] = segmented("Secrets", MODES, (secrets) => update({ secrets }));
  watch(["secrets"], () => setMode(state.secrets));

  const reveal = button("Reveal", () => update({ revealed: !state.revealed }), { icon: "eye", kind: "wide" });
  watch(["revealed"], () => reveal.setAttribute("aria-pressed", String(state.revealed)));

  const group = (caption: string, ...controls: HTMLElement[]) =>
    h("div", {}, h("span", { class: "caption" }, caption), ...controls);
  return h(
    "section",
    { class: "settings", "aria-label": "Build settings" },
    group("Overlay", overlay),
    group("Secrets", modes, reveal),
    exception("loadAnywhere", "Files outside the folder are allowed"),
    exception("ignoreMac", "The MAC check is skipped"),
  );
}
