// Changes to the workspace that several parts of the page can ask for.

import type { Place } from "overseal";

import { state, update } from "./state.ts";
import { button, h } from "./ui/dom.ts";
import { confirm } from "./ui/dialog.ts";
import { downloadFiles } from "./ui/download.ts";
import { type Content, type Files, settle, type Workspace } from "./workspace/workspace.ts";

export function setFiles(files: Files, open = state.open): void {
  const drafts = new Map([...state.drafts].filter(([path]) => files.has(path)));
  const kept = drafts.size === state.drafts.size ? state.drafts : drafts;
  update({ ...settle(files, { open, overlay: state.overlay }), drafts: kept, edited: true });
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

export function openWorkspace(workspace: Workspace): void {
  const fresh = { drafts: new Map(), revealed: false, spotlight: undefined, rendering: undefined, diagnostics: [] };
  update({ ...workspace, ...fresh, generation: state.generation + 1 });
}

/** Asks first if that would lose work. */
export async function replaceWorkspace(workspace: Workspace, what: string): Promise<boolean> {
  const warning = h("p", {}, `Opening ${what} replaces the files that you have changed.`);
  const keep = button("Download them first", () => void downloadFiles(), { icon: "download" });
  if (state.edited && !(await confirm("Replace your files?", [warning, keep], "Replace"))) return false;
  openWorkspace(workspace);
  return true;
}
