// Two overlays side by side, by field or as text.

import { MergeView } from "@codemirror/merge";
import type { ResourceChange } from "overseal";

import { call, currentTree } from "../engine/client.ts";
import type { Comparison } from "../engine/protocol.ts";
import { latest } from "../latest.ts";
import { state, watch } from "../state.ts";
import { overlays } from "../workspace/workspace.ts";
import { code, readOnly } from "./code.ts";
import { count, fill, h, segmented, setOptions } from "./dom.ts";
import { problemList } from "./problems.ts";

const LAYOUTS = { fields: "Resources matched by identity, changes by field", text: "The two outputs, line by line" };

function fieldTable(left: string, right: string, changes: readonly ResourceChange[]): HTMLElement {
  const cell = (side: string, value: string | null) =>
    value === null ? h("td", { class: "absent" }, "not set") : h("td", { class: side }, h("pre", {}, value));
  const onlyIn = { added: `only in ${right}`, removed: `only in ${left}`, changed: "" };
  const section = ({ resource: { kind, name }, change, fields }: ResourceChange) =>
    h(
      "tbody",
      {},
      h(
        "tr",
        {},
        h(
          "th",
          { colspan: 3, scope: "rowgroup" },
          `${kind}/${name}`,
          change !== "changed" && h("span", { class: `tag ${change}` }, onlyIn[change]),
        ),
      ),
      ...fields.map((row) =>
        h("tr", {}, h("th", { scope: "row" }, row.field), cell("removed", row.before), cell("added", row.after)),
      ),
    );
  const head = h("thead", {}, h("tr", {}, ...["Field", left, right].map((title) => h("th", { scope: "col" }, title))));
  return h("table", { class: "changes" }, head, ...changes.map(section));
}

export function compare(): HTMLElement {
  const other = h("select", { "aria-label": "Compare with" });
  const status = h("h2", { class: "status" });
  const body = h("div", { class: "scroll", tabindex: 0 });
  let layout: keyof typeof LAYOUTS = "fields";
  let merge: MergeView | undefined;

  function draw({ left, right, changes }: Comparison): void {
    fill(status, changes.length === 0 ? "No differences" : `${count(changes.length, "resource")} with differences`);
    if (layout === "fields") return fill(body, changes.length > 0 && fieldTable(state.overlay, other.value, changes));
    const side = (label: string, doc: string) => ({ doc, extensions: [code(label), readOnly] });
    merge = new MergeView({
      a: side(state.overlay, left),
      b: side(other.value, right),
      collapseUnchanged: {},
      parent: body,
    });
  }

  const refresh = latest(async () => {
    const folders = overlays(state.files).filter((folder) => folder !== state.overlay);
    setOptions(other, folders, folders.includes(other.value) ? other.value : (folders.at(-1) ?? ""));
    const wanted = state.view === "compare" && other.value !== "";
    const outcome = wanted ? await call("compare", { ...currentTree(), other: other.value }) : undefined;
    merge?.destroy();
    merge = undefined;
    fill(status);
    fill(body);
    if (outcome?.value) draw(outcome.value);
    else if (outcome) fill(body, problemList(outcome.diagnostics));
    else fill(body, h("p", { class: "empty" }, "Comparing takes a second folder with a kustomization.yaml."));
  });

  const [layouts, setLayout] = segmented("Layout", LAYOUTS, (chosen) => ((layout = chosen), refresh()));
  setLayout(layout);
  other.addEventListener("change", refresh);
  watch(["view"], refresh);
  watch(["files", "overlay", "secrets", "keys", "revealed"], () => state.view === "compare" && refresh());

  const bar = h("div", { class: "bar" }, h("span", { class: "caption" }, "Compare with"), other, status, layouts);
  return h("section", { class: "compare", "aria-label": "Comparison" }, bar, body);
}
