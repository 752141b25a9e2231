// The rendered resources, their list, and the history of the chosen line.

import { standardKeymap } from "@codemirror/commands";
import { openSearchPanel } from "@codemirror/search";
import { drawSelection, EditorView, keymap } from "@codemirror/view";

import { show } from "../../actions.ts";
import { call, currentTree } from "../../engine/client.ts";
import { identityOf, type Question } from "../../engine/protocol.ts";
import { latest } from "../../latest.ts";
import { summary } from "../../messages.ts";
import { allProblems, isPressing, sameSettings, SETTINGS, state, watch } from "../../state.ts";
import { clearMark, code, difference, markLine, pointAt, readOnly } from "../code.ts";
import { button, fill, filterBox, h } from "../dom.ts";
import { problemPanel } from "../problems.ts";
import { historyOf } from "./history.ts";
import { layOut, resourceList, type Shown } from "./listing.ts";
import { status } from "./status.ts";

/** Whether the files have changed in a way that gave no new output. */
function isStale(): boolean {
  return state.rendering !== undefined && state.rendering.diagnostics !== state.diagnostics;
}

export function output(): HTMLElement {
  const history = h("aside", { class: "panel history", "aria-label": "History", "aria-live": "polite", hidden: true });
  let shown: Shown[] = [];
  let text = "";
  let matches: ((text: string) => boolean) | undefined;
  /** The line whose history is open. Only a question that the user has just put moves the editor. */
  let asked: { index: number; kind: string; line: Question["line"]; isNew: boolean } | undefined;

  function closeHistory(): void {
    if (asked) clearMark(view);
    asked = undefined;
    history.hidden = true;
    fill(history);
  }

  const answer = latest(async () => {
    const question = asked;
    if (!question) return;
    const { index, line, isNew } = question;
    const resources = state.rendering?.resources ?? [];
    const resource = resources[index];
    if (resource?.kind !== question.kind) return closeHistory();
    const twins = resources.slice(0, index).filter((other) => identityOf(other) === identityOf(resource)).length;
    const { value, diagnostics } = await call("trace", { ...currentTree(), resource, twins, line });
    const start = shown.find((each) => each.index === index)?.line;
    if (asked !== question) return;
    if (start === undefined || (!value && !isNew)) return closeHistory();
    history.hidden = false;
    fill(history, ...historyOf(value, summary(diagnostics), () => (closeHistory(), view.focus())));
    if (!value) return;
    asked = { ...question, line: value.field, isNew: false };
    if (isNew && value.origin) show(value.origin, false);
    markLine(view, start + value.offset, "nearest");
  });

  function ask(position: number): void {
    const { number } = view.state.doc.lineAt(position);
    const found = shown.findLast(({ line }) => line <= number);
    if (isStale() || !found) return;
    asked = { index: found.index, line: number - found.line, isNew: true, kind: found.resource.kind };
    markLine(view, number, "nearest");
    // A cluster takes long enough to need a sign.
    if (state.kind === "cluster") {
      history.hidden = false;
      fill(history, ...historyOf(undefined, "Tracing the line…", closeHistory));
    }
    void answer();
  }

  const view = new EditorView({
    extensions: [
      code("Output"),
      readOnly,
      drawSelection(),
      keymap.of([{ key: "Enter", run: ({ state }) => (ask(state.selection.main.head), true) }, ...standardKeymap]),
      EditorView.domEventHandlers({
        // A drag selects text to copy, and is no question.
        click: ({ clientX: x, clientY: y }, view) => {
          if (view.state.selection.main.empty) ask(view.posAtCoords({ x, y }, false));
        },
      }),
    ],
  });
  const host = h("div", { class: "code" }, view.dom);
  const [list, drawList] = resourceList((position) => markLine(view, shown[position]?.line ?? 1, "start"));
  const nothing = h("p", { class: "empty", hidden: true }, "No resource matches the filter.");

  /** Returns where the text first differs from what was shown. */
  function draw(): number | undefined {
    shown = layOut(state.rendering, matches);
    drawList(state.rendering, shown, matches);
    host.hidden = matches !== undefined && state.rendering !== undefined && shown.length === 0;
    nothing.hidden = !host.hidden;
    const before = text;
    text = shown
      .map(({ resource }) => resource.text)
      .join("---\n")
      .trimEnd();
    if (text === before) return undefined;
    const changes = difference(before, text);
    view.dispatch({ changes });
    if (before === "") view.scrollDOM.scrollTop = 0;
    return before === "" || text === "" ? undefined : changes.from;
  }

  let isEdit = () => false;
  watch(SETTINGS, closeHistory);
  watch(["rendering"], () => {
    const changed = draw();
    // An edit should show its effect, wherever in the output that is.
    if (changed !== undefined && isEdit() && !asked) pointAt(view, changed);
    isEdit = sameSettings();
    if (state.rendering) void answer();
  });
  watch(["diagnostics", "rendering"], () => {
    host.classList.toggle("stale", isStale());
    if (isStale() || !state.rendering) closeHistory();
  });
  addEventListener("keydown", ({ key, defaultPrevented }) => {
    if (key !== "Escape" || defaultPrevented || document.querySelector("dialog, :popover-open")) return;
    if (history.contains(document.activeElement)) view.focus();
    closeHistory();
  });

  const filter = filterBox("Filter resources", "Filter", (test) => {
    matches = test;
    closeHistory();
    draw();
    view.scrollDOM.scrollTop = 0;
  });
  watch(
    ["generation", "overlay", "kind"],
    () => filter.value !== "" && ((filter.value = ""), filter.dispatchEvent(new Event("input"))),
  );

  filter.title = "Parts of a name, kind or namespace, or the state of a unit";

  // On a wide screen the editor, which lists them too, is in sight.
  const [problems, drawProblems] = problemPanel("narrow");
  watch(["diagnostics", "findings"], () => drawProblems(allProblems(), isPressing));

  const search = button("Search the output", () => openSearchPanel(view), { icon: "search", kind: "icon" });
  return h(
    "section",
    { class: "output", "aria-label": "Rendered output" },
    h("div", { class: "bar" }, status(), filter, search),
    h("div", { class: "output-body" }, list, host, nothing),
    problems,
    history,
  );
}
