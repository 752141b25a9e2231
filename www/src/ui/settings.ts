// What to render, and how to treat its secrets.

import { state, update, watch } from "../state.ts";
import { button, h, segmented } from "./dom.ts";
import { picker } from "./picker.ts";

const MODES = {
  decrypt: "Secrets in clear text",
  seal: "Rendered, then encrypted again; safe to commit",
  redact: "A marker for each encrypted value; needs no key",
  keep: "Encrypted files pass as they are",
};

/** A rule that the user has lifted stays in sight, with a way to restore it. */
function exception(part: "loadAnywhere" | "ignoreMac" | "emptyVariables", label: string): HTMLElement {
  const element = button(label, () => update({ [part]: false }), { icon: "close" });
  element.classList.add("exception");
  watch([part], () => (element.hidden = !state[part]));
  return element;
}

export function settings(): HTMLElement {
  const [modes, setMode] = segmented("Secrets", MODES, (secrets) => update({ secrets }));
  watch(["secrets"], () => setMode(state.secrets));

  const reveal = button("Reveal", () => update({ revealed: !state.revealed }), { icon: "eye", kind: "wide" });
  watch(["revealed"], () => reveal.setAttribute("aria-pressed", String(state.revealed)));

  return h(
    "section",
    { class: "settings", "aria-label": "Build settings" },
    h("div", {}, ...picker()),
    h("div", {}, h("span", { class: "caption" }, "Secrets"), modes, reveal),
    exception("loadAnywhere", "Files outside the folder are allowed"),
    exception("emptyVariables", "Unset variables are empty"),
    exception("ignoreMac", "The MAC check is skipped"),
  );
}
