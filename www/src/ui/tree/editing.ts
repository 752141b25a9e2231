// Adding, renaming and deleting files and folders.

import { openFile, setFiles } from "../../actions.ts";
import { type Draft, state, watch } from "../../state.ts";
import { type Content, fileName, isWithin, pathProblem } from "../../workspace/workspace.ts";
import { confirm, field } from "../dialog.ts";
import { count, h } from "../dom.ts";
import { heldDrafts, lossWarning } from "../held.ts";
import { offerUndo, toast, withdrawUndo } from "../toast.ts";

/** `use` returns why the path will not do, if it will not. */
function askPath(title: string, verb: string, suggestion: string, use: (path: string) => string | undefined): void {
  const input = h("input", { value: suggestion });
  void confirm(title, [field("Path", input)], verb, () => use(input.value.trim()));
  input.setSelectionRange(suggestion.lastIndexOf("/") + 1, suggestion.length);
}

export function add(beside: string): void {
  const folder = state.files.has(beside) ? beside.slice(0, -fileName(beside).length) : beside && `${beside}/`;
  askPath("New file", "Create", folder, (path) => {
    const problem = pathProblem(path, state.files.keys());
    if (problem !== undefined) return problem;
    setFiles(new Map(state.files).set(path, ""));
    openFile(path);
    return undefined;
  });
}

export function rename(old: string): void {
  askPath(state.files.has(old) ? "Rename file" : "Rename folder", "Rename", old, (path) => {
    const problem = pathProblem(
      path,
      [...state.files.keys()].filter((other) => !isWithin(other, old)),
    );
    if (problem !== undefined) return problem;
    const moved = (at: string) => (isWithin(at, old) ? path + at.slice(old.length) : at);
    const renamed = <T>(map: ReadonlyMap<string, T>) => new Map(Array.from(map, ([at, value]) => [moved(at), value]));
    setFiles(renamed(state.files), {
      open: moved(state.open),
      overlay: moved(state.overlay),
      drafts: renamed(state.drafts),
    });
    return undefined;
  });
}

/** All that has been deleted since Undo was last answered. */
let deleted: { files: Map<string, Content>; drafts: Map<string, Draft>; open: string; overlay: string } | undefined;

watch(["generation"], () => ((deleted = undefined), withdrawUndo()));

function undo(): void {
  if (!deleted) return;
  const { files, drafts, open, overlay } = deleted;
  deleted = undefined;
  // A file may have been made in the place of a deleted one, or of its folder.
  const made = [...state.files.keys()].filter((path) => !state.original.has(path) || files.has(path));
  const free = (path: string) => (pathProblem(path, made) === undefined ? path : `restored-${Date.now()}/${path}`);
  const places = new Map(Array.from(files.keys(), (path) => [path, free(path)]));
  const placed = <T>(map: Map<string, T>) =>
    Array.from(map, ([path, value]) => [places.get(path) ?? path, value] as const);
  setFiles(new Map([...state.files, ...placed(files)]), {
    open: places.get(open) ?? open,
    overlay,
    drafts: new Map([...state.drafts, ...placed(drafts)]),
  });
  if ([...places].some(([path, place]) => path !== place))
    toast("Files whose paths were taken are now in a folder named “restored”.", "warning");
}

export async function remove(target: string): Promise<void> {
  const paths = [...state.files.keys()].filter((path) => isWithin(path, target));
  if (paths.length === 0) return;
  const isFolder = !state.files.has(target);
  const held = await heldDrafts(paths);
  const warning = [isFolder && h("p", {}, `It holds ${count(paths.length, "file")}.`), lossWarning(held)];
  if ((isFolder || held.length > 0) && !(await confirm(`Delete ${target}?`, warning, "Delete"))) return;

  deleted ??= { files: new Map(), drafts: new Map(), open: state.open, overlay: state.overlay };
  const kept = new Map(state.files);
  for (const path of paths) {
    const [content, draft] = [kept.get(path), state.drafts.get(path)];
    if (content !== undefined) deleted.files.set(path, content);
    // A draft that is stored has nothing to restore, and its clear text must not linger.
    if (draft && held.includes(path)) deleted.drafts.set(path, draft);
    kept.delete(path);
  }
  setFiles(kept);
  const what = deleted.files.size === paths.length ? target : count(deleted.files.size, "file");
  offerUndo(`Deleted ${what}.`, undo, () => (deleted = undefined));
}
