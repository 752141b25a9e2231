// Two outputs side by side, by field or as text: those of two overlays, or of one before and after the user's edits.

import { MergeView } from "@codemirror/merge";
import { EditorView } from "@codemirror/view";

import { call, currentTree } from "../../engine/client.ts";
import type { Comparison, Outcome } from "../../engine/protocol.ts";
import { latest } from "../../latest.ts";
import { SETTINGS, state, watch } from "../../state.ts";
import { changesBetween } from "../../workspace/changes.ts";
import { charts, exists, overlays } from "../../workspace/targets.ts";
import { code, readOnly } from "../code.ts";
import { fill, h, segmented, setOptions } from "../dom.ts";
import { icon } from "../icons.ts";
import { problemList } from "../problems.ts";
import { fieldTable } from "./fields.ts";
import { diffTexts } from "./lines.ts";
import { caveats, verdict } from "./summary.ts";

const LAYOUTS = { fields: "Resources matched by identity, changes by field", text: "The two outputs, line by line" };

/** What to compare, or the reason why there is nothing. */
type Subject = { sides: [string, string]; outcome: Promise<Outcome<Comparison>> } | string;

function comparison(
  view: "compare" | "changes",
  label: string,
  controls: HTMLElement[],
  subject: () => Subject,
): HTMLElement {
  const status = h("h2", { class: "status" });
  const body = h("div", { class: "scroll", tabindex: 0 });
  let layout: keyof typeof LAYOUTS = "fields";
  let merge: MergeView | undefined;
  let redraw = () => {};
  let turn = 0;

  function clear(): void {
    merge?.destroy();
    merge = undefined;
    fill(body);
  }

  function draw(sides: [string, string], found: Comparison): void {
    const { left, right, changes } = found;
    clear();
    fill(status, ...verdict(found));
    if (layout === "fields") return fill(body, ...caveats(found), changes.length > 0 && fieldTable(sides, changes));
    fill(body, ...caveats(found), h("div", { class: "sides" }, ...sides.map((side) => h("span", {}, side))));
    const side = (label: string, doc: string) => ({
      doc,
      extensions: [code(label), readOnly, EditorView.lineWrapping],
    });
    merge = new MergeView({
      a: side(sides[0], left),
      b: side(sides[1], right),
      collapseUnchanged: {},
      diffConfig: { override: diffTexts },
      parent: body,
    });
  }

  const load = latest(async () => {
    if (state.view !== view) return;
    const [asked, wanted] = [turn, subject()];
    if (typeof wanted === "string") return (fill(status), fill(body, h("p", { class: "empty" }, wanted)));
    const { value, diagnostics } = await wanted.outcome;
    if (asked !== turn) return;
    if (!value) return (fill(status), fill(body, problemList(diagnostics)));
    redraw = () => draw(wanted.sides, value);
    redraw();
  });

  /** What is on screen goes at once: it may be about other overlays, or show secrets. */
  function refresh(): void {
    turn++;
    redraw = () => {};
    clear();
    fill(status, icon("busy"), h("span", {}, "Comparing…"));
    void load();
  }

  const [layouts, setLayout] = segmented("Layout", LAYOUTS, (chosen) => ((layout = chosen), redraw()));
  setLayout(layout);
  for (const control of controls) control.addEventListener("change", refresh);
  watch(["view", "files", ...SETTINGS], refresh);
  return h(
    "section",
    { class: `comparison ${view}`, "aria-label": label },
    h("div", { class: "bar" }, ...controls, status, layouts),
    body,
  );
}

/** The folder whose path starts most like that of `folder`: a sibling, if there is one. */
function nearest(folder: string, others: readonly string[]): string {
  const parent = (path: string) => path.slice(0, path.lastIndexOf("/") + 1);
  const shared = (other: string) => [...`${folder}\0`].findIndex((letter, index) => letter !== other[index]);
  const rank = (other: string) =>
    (parent(other) === parent(folder) ? 2000 : 0) + (/(^|\/)bases?$/.test(other) ? 0 : 1000) + shared(other);
  return others.toSorted((a, b) => rank(b) - rank(a))[0] ?? "";
}

export function compare(): HTMLElement {
  const select = h("select", { "aria-label": "Compare with" });
  const caption = h("span", { class: "caption" }, "Compare with");
  let chosen = "";
  select.addEventListener("change", () => (chosen = select.value));
  watch(["generation"], () => (chosen = ""));
  return comparison("compare", "Comparison", [caption, select], () => {
    const folders = { overlay: overlays(state.files), chart: charts(state.files), cluster: [] }[state.kind];
    const others = folders.filter((folder) => folder !== state.overlay);
    const other = others.includes(chosen) ? chosen : nearest(state.overlay, others);
    setOptions(select, others, other);
    caption.hidden = select.hidden = other === "";
    if (other === "") return "Comparing takes two overlays, or two charts.";
    return { sides: [state.overlay, other], outcome: call("compare", { ...currentTree(), other }) };
  });
}

export function changes(): HTMLElement {
  return comparison("changes", "Changes", [], () => {
    const undo = changesBetween(state.files, state.original);
    if (undo.length === 0) return "Edit a file, and this shows what your edits do to the output.";
    if (!exists(state, state.original))
      return "This folder was not there when the files were opened, so all of its output is new.";
    return { sides: ["the original", "your version"], outcome: call("changes", { ...currentTree(), undo }) };
  });
}
