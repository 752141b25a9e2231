// The editor, with the bar above it and the problems below.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { type Diagnostic as Mark, lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, keymap } from "@codemirror/view";
import type { Diagnostic } from "overseal";

import { writeFile } from "../actions.ts";
import { state, watch } from "../state.ts";
import { holdsPrivateKey, isEncrypted } from "../workspace/sensitive.ts";
import { isKustomization } from "../workspace/workspace.ts";
import { clearMark, code, markLine, yamlSyntax } from "./code.ts";
import { button, count, fill, h } from "./dom.ts";
import { icon, type IconName } from "./icons.ts";
import { problemList, summary } from "./problems.ts";
import { editDraft, encryptFile, lock, unlock } from "./secret-file.ts";

function newState(path: string, text: string): EditorState {
  return EditorState.create({
    doc: text,
    extensions: [
      code("Editor"),
      yamlSyntax,
      // Line endings go into hash suffixes, so an edit must leave them as they are.
      EditorState.lineSeparator.of(text.includes("\r\n") && !/(^|[^\r])\n/.test(text) ? "\r\n" : "\n"),
      history(),
      highlightActiveLineGutter(),
      lintGutter(),
      keymap.of([...defaultKeymap, ...historyKeymap]),
      EditorView.updateListener.of(({ docChanged, state: edited }) => {
        if (docChanged) (state.drafts.has(path) ? editDraft : writeFile)(path, edited.sliceDoc());
      }),
    ],
  });
}

function marks(doc: Text, diagnostics: readonly Diagnostic[]): Mark[] {
  return diagnostics.flatMap((diagnostic) => {
    const { place, severity } = diagnostic;
    if (place?.file !== state.open) return [];
    const line = doc.line(Math.min(place.line ?? 1, doc.lines));
    // Columns count characters, and CodeMirror counts UTF-16 units.
    const before = [...line.text].slice(0, (place.column ?? 1) - 1).join("");
    return [{ from: line.from + before.length, to: line.to, severity, message: summary([diagnostic]) }];
  });
}

/** What is special about the open file, and what can be done about it. */
function secrecy(): { note?: [IconName, string]; action?: [string, IconName, (path: string) => unknown] } {
  const content = state.files.get(state.open);
  if (content === undefined) return {};
  if (state.drafts.has(state.open)) {
    return {
      note: ["unlock", "Decrypted in memory. Each change is encrypted again as you type."],
      action: ["Lock", "lock", lock],
    };
  }
  if (holdsPrivateKey(content)) {
    const note = "This file holds a private key, so it is never saved or shared. A reload forgets it.";
    return { note: ["key", note], action: ["Encrypt", "lock", encryptFile] };
  }
  if (isEncrypted(content)) return { action: ["Decrypt and edit", "unlock", unlock] };
  return isKustomization(state.open) ? {} : { action: ["Encrypt", "lock", encryptFile] };
}

export function editor(): HTMLElement {
  const title = h("h2", { class: "path" });
  const tools = h("div");
  const notice = h("p", { class: "notice" });
  const placeholder = h("p", { class: "empty" });
  const problems = h("div", { class: "panel", "aria-live": "polite" });
  const view = new EditorView();
  const host = h("div", { class: "code" }, view.dom);

  /** Each file keeps its caret and its undo history. */
  const parked = new Map<string, EditorState>();
  let shown = "";
  let tooling = "";

  function showFile(): void {
    const draft = state.drafts.get(state.open);
    const content = draft?.text ?? state.files.get(state.open);
    const id = JSON.stringify([state.generation, state.open, draft !== undefined]);
    fill(title, state.open);
    host.hidden = typeof content !== "string";
    placeholder.hidden = !host.hidden;
    if (content === undefined) fill(placeholder, "No files yet. Add one, or open an example.");
    else if (typeof content !== "string") {
      fill(
        placeholder,
        `This is a binary file of ${count(content.length, "byte")}. A build can use it, but it cannot be edited here.`,
      );
    }
    const text = typeof content === "string" ? content : "";
    if (id === shown && view.state.sliceDoc() === text) return;
    parked.set(shown, view.state);
    const earlier = parked.get(id);
    view.setState(earlier?.sliceDoc() === text ? earlier : newState(state.open, text));
    shown = id;
    // Clear text must not outlive its draft, nor any text its workspace.
    for (const other of parked.keys()) {
      const [generation, path, clear] = JSON.parse(other || "[]") as [number?, string?, boolean?];
      if (generation !== state.generation || (clear && !state.drafts.has(path ?? ""))) parked.delete(other);
    }
    showProblems();
  }

  function showTools(): void {
    const { note, action } = secrecy();
    notice.hidden = !note;
    if (note) fill(notice, icon(note[0]), note[1]);
    if ((action?.[0] ?? "") === tooling) return;
    tooling = action?.[0] ?? "";
    const focused = tools.contains(document.activeElement);
    const tool = action && button(action[0], () => void action[2](state.open), { icon: action[1] });
    fill(tools, tool);
    if (focused) tool?.focus();
  }

  function showProblems(): void {
    const draft = state.drafts.get(state.open);
    const all = [...(draft?.problems ?? []), ...state.diagnostics];
    problems.hidden = all.length === 0;
    fill(problems, problemList(all));
    // The build's places are in the encrypted text, whose lines are not the draft's.
    const placed = draft ? draft.problems : state.diagnostics;
    // This may run inside one of the editor's own updates, which must end first.
    queueMicrotask(() => view.dispatch(setDiagnostics(view.state, marks(view.state.doc, placed))));
  }

  watch(["files", "open", "drafts", "generation"], () => (showFile(), showTools()));
  watch(["diagnostics", "drafts"], showProblems);
  watch(["spotlight"], () => {
    if (!state.spotlight) return clearMark(view);
    markLine(view, state.spotlight.line, "center");
    if (state.spotlight.focus) view.focus();
  });

  const bar = h("div", { class: "bar" }, title, tools);
  return h("section", { class: "editor", "aria-label": "Open file" }, bar, notice, host, placeholder, problems);
}
