// The editor, with the bar above it and the problems below.

import { defaultKeymap, history, historyKeymap } from "@codemirror/commands";
import { type Diagnostic as Mark, lintGutter, setDiagnostics } from "@codemirror/lint";
import { EditorState, StateEffect, type Text } from "@codemirror/state";
import { EditorView, highlightActiveLineGutter, keymap } from "@codemirror/view";
import type { Diagnostic } from "overseal";

import { writeFile } from "../../actions.ts";
import { editDraft } from "../../drafts.ts";
import { summary } from "../../messages.ts";
import { allProblems, type Draft, isPressing, state, watch } from "../../state.ts";
import { isKustomization, isTemplate } from "../../workspace/workspace.ts";
import { clearMark, code, markLine, yamlSyntax } from "../code.ts";
import { count, fill, h } from "../dom.ts";
import { shortenedPath } from "../places.ts";
import { problemPanel } from "../problems.ts";
import { secrecyNotices, secrecyTool } from "./secrecy.ts";
import { templateSyntax } from "./template.ts";

function newState(path: string, text: string): EditorState {
  return EditorState.create({
    doc: text,
    extensions: [
      code("Editor"),
      isTemplate(path, state.files) ? templateSyntax : yamlSyntax,
      // Line endings go into hash suffixes, so an edit must leave them as they are, and pasted lines get the same.
      EditorState.lineSeparator.of(text.includes("\r\n") && !/(^|[^\r])\n/.test(text) ? "\r\n" : "\n"),
      EditorView.clipboardInputFilter.of((pasted, { lineBreak }) => pasted.replace(/\r\n?|\n/g, lineBreak)),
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

/** The engine may quote or space a line otherwise than the user did, so only its letters and digits count. */
function draftMarks(doc: Text, { obstacle }: Draft): Mark[] {
  if (!obstacle || "conflict" in obstacle) return [];
  if ("problems" in obstacle) return marks(doc, obstacle.problems);
  const bare = (text: string) => text.replace(/: null$|[^\p{L}\p{N}]|….*/gu, "");
  const exposed = new Set(obstacle.exposed.map(bare).filter(Boolean));
  const lines = Array.from({ length: doc.lines }, (_, index) => doc.line(index + 1));
  const found = lines.filter(({ text }) => exposed.has(bare(text)) || exposed.has(bare(text.replace(/[:=].*/, ""))));
  return found.map(({ from, to }) => ({
    from,
    to,
    severity: "error",
    message: "The file's rule leaves this in clear text.",
  }));
}

/** The code that completes is loaded when a kustomization first gets the focus. */
function completeOnFocus(view: EditorView): () => void {
  const equipped = EditorView.editorAttributes.of({ class: "cm-completing" });
  const equip = async () => {
    const isWanted = () =>
      view.hasFocus && isKustomization(state.open) && !view.dom.classList.contains("cm-completing");
    if (!isWanted()) return;
    const { completion } = await import("./completion.ts");
    if (isWanted()) view.dispatch({ effects: StateEffect.appendConfig.of([completion, equipped]) });
  };
  const offer = () => void equip().catch(console.warn);
  view.contentDOM.addEventListener("focus", offer);
  return offer;
}

export function editor(): HTMLElement {
  const title = h("h2", { class: "path" });
  const placeholder = h("p", { class: "empty" });
  const [problems, drawProblems] = problemPanel("");
  const view = new EditorView();
  const host = h("div", { class: "code" }, view.dom);
  const offerCompletion = completeOnFocus(view);

  /** Each file keeps its caret and its undo history. */
  const parked = new Map<string, EditorState>();
  let shown = "";

  function showFile(): void {
    const draft = state.drafts.get(state.open);
    const content = draft?.text ?? state.files.get(state.open);
    const id = JSON.stringify([state.generation, state.open, draft !== undefined]);
    fill(title, shortenedPath(state.open, "span"));
    title.title = state.open;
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
    if (id !== shown || view.state.sliceDoc() !== text) {
      parked.set(shown, view.state);
      const earlier = parked.get(id);
      view.setState(earlier?.sliceDoc() === text ? earlier : newState(state.open, text));
      shown = id;
      showProblems();
      offerCompletion();
    }
    // Clear text must not outlive its draft, nor any text its workspace.
    for (const other of parked.keys()) {
      const [generation, path, clear] = JSON.parse(other || "[]") as [number?, string?, boolean?];
      if (generation !== state.generation || (clear && !state.drafts.has(path ?? ""))) parked.delete(other);
    }
  }

  function showProblems(): void {
    const draft = state.drafts.get(state.open);
    const own = draft?.obstacle && "problems" in draft.obstacle ? draft.obstacle.problems : [];
    const all = allProblems();
    drawProblems([...own, ...all], (each) => each.place?.file === state.open || own.includes(each) || isPressing(each));
    // This may run inside one of the editor's own updates, which must end first.
    queueMicrotask(() => {
      const { doc } = view.state;
      // The build's places are in the encrypted text, whose lines are not the draft's.
      view.dispatch(setDiagnostics(view.state, draft ? draftMarks(doc, draft) : marks(doc, all)));
    });
  }

  watch(["files", "open", "drafts", "generation"], showFile);
  watch(["diagnostics", "findings", "drafts"], showProblems);
  watch(["spotlight"], () => {
    if (!state.spotlight) return clearMark(view);
    markLine(view, state.spotlight.line, "center");
    if (state.spotlight.focus) view.focus();
  });

  const bar = h("div", { class: "bar" }, title, secrecyTool());
  const section = h(
    "section",
    { class: "editor", "aria-label": "Open file" },
    bar,
    secrecyNotices(),
    host,
    placeholder,
    problems,
  );
  watch(["drafts", "open"], () => (section.ariaBusy = String(state.drafts.get(state.open)?.status === "pending")));
  return section;
}
