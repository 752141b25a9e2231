// The rendered resources, their list, and the history of the chosen line.

import { standardKeymap } from "@codemirror/commands";
import { drawSelection, EditorView, keymap } from "@codemirror/view";

import { show } from "../actions.ts";
import { call, currentTree } from "../engine/client.ts";
import type { Listed, Trace } from "../engine/protocol.ts";
import { buildFailed, state, watch } from "../state.ts";
import { clearMark, code, difference, markLine, readOnly } from "./code.ts";
import { arrowKeys, button, count, fill, h, onClick } from "./dom.ts";
import { icon } from "./icons.ts";
import { placeLink, summary } from "./problems.ts";

function historyList({ field, writes }: Trace, close: () => void): HTMLElement[] {
  const entries = writes.map(({ step, place, value }) =>
    h(
      "li",
      {},
      h("span", { class: "step" }, step),
      h("code", { class: "value" }, value ?? "(removed)"),
      place !== null && placeLink(place),
    ),
  );
  const bar = h(
    "div",
    { class: "bar" },
    h("h3", { class: "path", title: field }, field),
    button("Close history", close, { icon: "close", kind: "icon" }),
  );
  return [bar, h("ol", { class: "writes" }, ...entries)];
}

function resourceList(choose: (resource: Listed) => void): HTMLElement {
  const list = arrowKeys(h("ul", { class: "list resources", "aria-label": "Resources" }));
  let drawn: string | undefined;
  watch(["rendering"], () => {
    const resources = state.rendering?.resources ?? [];
    const signature = resources.map(({ kind, name, namespace }) => `${kind}/${name}/${namespace}`).join();
    if (signature === drawn) return;
    drawn = signature;
    const item = ({ kind, name, namespace }: Listed, index: number) => {
      const attributes = { type: "button", tabindex: index === 0 ? 0 : -1, title: `${kind}/${name}` };
      const element = h(
        "button",
        attributes,
        h("small", {}, kind, namespace && ` · ${namespace}`),
        h("span", {}, name),
      );
      // Lines move with each edit, so the resource is looked up afresh.
      return h(
        "li",
        {},
        onClick(element, () => state.rendering?.resources.slice(index, index + 1).forEach(choose)),
      );
    };
    fill(list, ...resources.map(item));
  });
  return list;
}

function status(): HTMLElement {
  const element = h("h2", { class: "status" });
  watch(["rendering", "diagnostics", "overlay"], () => {
    const { rendering, overlay } = state;
    if (overlay === "") fill(element, "Add a kustomization.yaml to render something");
    else if (buildFailed())
      fill(element, icon("error"), rendering ? "Build failed; this is the last good output" : "Build failed");
    else if (!rendering) fill(element, "Rendering…");
    else
      fill(
        element,
        icon("ok"),
        count(rendering.resources.length, "resource"),
        h("small", {}, "Click a line to see what set it"),
      );
  });
  return element;
}

export function output(): HTMLElement {
  const history = h("aside", { class: "panel history", "aria-label": "History", "aria-live": "polite", hidden: true });
  let traced = 0;

  function closeHistory(): void {
    traced++;
    if (history.hidden) return;
    history.hidden = true;
    fill(history);
    clearMark(view);
  }

  async function trace(position: number): Promise<void> {
    const { number } = view.state.doc.lineAt(position);
    const resources = state.rendering?.resources ?? [];
    const index = resources.findLastIndex(({ line }) => line <= number);
    const resource = resources[index];
    if (buildFailed() || !resource) return;
    const turn = ++traced;
    markLine(view, number, "nearest");
    const { value, diagnostics } = await call("trace", { ...currentTree(), index, offset: number - resource.line });
    if (turn !== traced) return;
    history.hidden = false;
    if (value) fill(history, ...historyList(value, () => (closeHistory(), view.focus())));
    else fill(history, h("p", { class: "empty" }, summary(diagnostics) || "No file set this line."));
    if (value?.origin) show(value.origin, false);
    markLine(view, number, "nearest");
  }

  const view = new EditorView({
    extensions: [
      code("Output"),
      readOnly,
      drawSelection(),
      keymap.of([
        { key: "Enter", run: ({ state }) => (void trace(state.selection.main.head), true) },
        ...standardKeymap,
      ]),
      EditorView.domEventHandlers({
        // A drag selects text to copy, and is no question.
        click: ({ clientX: x, clientY: y }, view) => {
          if (view.state.selection.main.empty) void trace(view.posAtCoords({ x, y }, false));
        },
      }),
    ],
  });
  const host = h("div", { class: "code" }, view.dom);

  let shown = "";
  watch(["rendering"], () => {
    const yaml = state.rendering?.yaml.trimEnd() ?? "";
    if (yaml === shown) return;
    const fresh = shown === "";
    view.dispatch({ changes: difference(shown, yaml) });
    shown = yaml;
    if (fresh) view.scrollDOM.scrollTop = 0;
    closeHistory();
  });
  watch(["diagnostics"], () => host.classList.toggle("stale", buildFailed()));

  const body = h(
    "div",
    { class: "output-body" },
    resourceList(({ line }) => markLine(view, line, "start")),
    host,
  );
  return h(
    "section",
    { class: "output", "aria-label": "Rendered output" },
    h("div", { class: "bar" }, status()),
    body,
    history,
  );
}
