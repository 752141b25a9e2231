// Changes to the workspace that several parts of the page can ask for.

import type { Place } from "overseal";

import { FRESH, type State, state, update } from "./state.ts";
import { settle } from "./workspace/targets.ts";
import type { Content, Files, Workspace } from "./workspace/workspace.ts";

/** A draft goes with its file. */
export function setFiles(files: Files, wanted: Partial<Pick<State, "open" | "overlay" | "drafts">> = {}): void {
  const { open, overlay, kind, drafts } = { ...state, ...wanted };
  const kept = new Map([...drafts].filter(([path]) => files.has(path)));
  update({
    ...settle(files, { open, overlay, kind }),
    drafts: kept.size === drafts.size ? drafts : kept,
    edited: true,
  });
}

export function writeFile(path: string, content: Content): void {
  setFiles(new Map(state.files).set(path, content));
}

export function openFile(path: string): void {
  update({ open: path, spotlight: undefined, view: "editor" });
}

/** Shows a place in the editor. Without `focus`, the keyboard and a narrow screen stay where they are. */
export function show({ file, line = 1 }: Place, focus = true): void {
  if (state.files.has(file)) update({ open: file, spotlight: { line, focus }, view: focus ? "editor" : state.view });
}

export function openWorkspace(workspace: Workspace, drafts: State["drafts"] = FRESH.drafts): void {
  update({ ...workspace, ...FRESH, drafts, original: workspace.files, generation: state.generation + 1 });
}
