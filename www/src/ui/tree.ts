// The file tree, with adding, renaming and deleting.

import { openFile, setFiles } from "../actions.ts";
import { state, update, watch } from "../state.ts";
import { holdsPrivateKey, isEncrypted } from "../workspace/sensitive.ts";
import { type Content, fileName, folderOf, isKustomization, pathProblem } from "../workspace/workspace.ts";
import { confirm, field } from "./dialog.ts";
import { arrowKeys, button, fill, h, onClick } from "./dom.ts";
import { icon, type IconName } from "./icons.ts";
import { toast } from "./toast.ts";

interface Row {
  path: string;
  icon: IconName;
  folder: boolean;
  /** The worst that the last build said about the file. */
  severity?: string;
}

function iconOf(path: string, content: Content): IconName {
  if (holdsPrivateKey(content)) return "key";
  if (isEncrypted(content)) return "lock";
  return isKustomization(path) ? "layers" : "file";
}

/** Remembered by path, so that a keystroke scans one file and not all. */
const looks = new Map<string, { content: Content; icon: IconName }>();

function fileRow(path: string, content: Content): Row {
  let look = looks.get(path);
  if (look?.content !== content) looks.set(path, (look = { content, icon: iconOf(path, content) }));
  const severities = state.diagnostics.filter(({ place }) => place?.file === path).map(({ severity }) => severity);
  return { path, icon: look.icon, folder: false, severity: severities.sort()[0] };
}

/** Within a folder: its kustomization, its other files, then its folders. */
function sortKey(path: string): string {
  return path
    .replace(/[^/]+\//g, (folder) => `2${folder.slice(0, -1)}\0`)
    .replace(/[^\0]*$/, (name) => (isKustomization(path) ? "0" : "1") + name);
}

function rows(collapsed: ReadonlySet<string>): Row[] {
  const found = new Map<string, Row>();
  const sorted = Array.from(state.files, ([path, content]) => ({ path, content, key: sortKey(path) }));
  for (const { path, content } of sorted.sort((a, b) => (a.key < b.key ? -1 : 1))) {
    const folders = Array.from(path.matchAll(/\//g), ({ index }) => path.slice(0, index));
    const closed = folders.findIndex((folder) => collapsed.has(folder));
    for (const folder of closed < 0 ? folders : folders.slice(0, closed + 1)) {
      found.set(`${folder}/`, { path: folder, icon: "chevron", folder: true });
    }
    if (closed < 0) found.set(path, fileRow(path, content));
  }
  return [...found.values()];
}

function askPath(title: string, verb: string, suggestion: string, taken: string[], use: (path: string) => void): void {
  const input = h("input", { value: suggestion });
  void confirm(title, [field("Path", input)], verb, () => {
    const path = input.value.trim();
    const problem = pathProblem(path, taken);
    if (problem === undefined) use(path);
    return problem;
  });
  input.setSelectionRange(suggestion.lastIndexOf("/") + 1, suggestion.length);
}

function add(): void {
  const beside = state.open.slice(0, -fileName(state.open).length);
  askPath("New file", "Create", beside, [...state.files.keys()], (path) => {
    setFiles(new Map(state.files).set(path, ""));
    openFile(path);
  });
}

function rename(old: string): void {
  const others = [...state.files.keys()].filter((path) => path !== old);
  askPath("Rename file", "Rename", old, others, (path) => {
    const renamed = <T>(map: ReadonlyMap<string, T>) =>
      new Map(Array.from(map, ([at, value]) => [at === old ? path : at, value]));
    const drafts = renamed(state.drafts);
    setFiles(renamed(state.files), path);
    update({ drafts });
  });
}

function remove(path: string): void {
  const { generation } = state;
  const content = state.files.get(path);
  if (content === undefined) return;
  setFiles(new Map([...state.files].filter(([other]) => other !== path)));
  toast(`Deleted ${path}.`, "ok", () => {
    if (state.generation === generation && !state.files.has(path))
      setFiles(new Map(state.files).set(path, content), path);
  });
}

export function tree(): HTMLElement {
  const list = arrowKeys(h("ul", { class: "list tree" }));
  const collapsed = new Set<string>();
  let drawn = "";

  function item({ path, icon: name, folder, severity }: Row): HTMLElement {
    const current = !folder && path === state.open;
    const attributes = {
      type: "button",
      title: path,
      "aria-current": current,
      tabindex: current ? 0 : -1,
      class: severity,
    };
    const element = h("button", attributes, icon(name), h("span", {}, fileName(path)));
    element.style.setProperty("--depth", String(path.split("/").length - 1));
    if (folder) element.setAttribute("aria-expanded", String(!collapsed.has(path)));
    element.addEventListener("keydown", ({ key }) => {
      if (!folder && key === "F2") rename(path);
      if (!folder && key === "Delete") remove(path);
    });
    const toggle = () => (collapsed.delete(path) || collapsed.add(path), draw());
    return h("li", {}, onClick(element, folder ? toggle : () => openFile(path)));
  }

  function draw(): void {
    const wanted = rows(collapsed);
    const signature = JSON.stringify([wanted, state.open, [...collapsed]]);
    if (signature === drawn) return;
    drawn = signature;
    const focused = list.contains(document.activeElement) ? document.activeElement?.getAttribute("title") : undefined;
    fill(list, ...wanted.map(item));
    const items = [...list.querySelectorAll("button")];
    const entry = items.find(({ tabIndex }) => tabIndex === 0) ?? items[0];
    if (entry) entry.tabIndex = 0;
    if (focused !== undefined) (items.find(({ title }) => title === focused) ?? entry)?.focus();
  }

  const renameButton = button("Rename file", () => rename(state.open), { icon: "edit", kind: "icon" });
  const deleteButton = button("Delete file", () => remove(state.open), { icon: "delete", kind: "icon" });
  watch(["generation"], () => (looks.clear(), collapsed.clear()));
  watch(["open"], () => {
    for (let folder = folderOf(state.open); folder !== "."; folder = folderOf(folder)) collapsed.delete(folder);
    renameButton.disabled = deleteButton.disabled = state.open === "";
  });
  watch(["files", "open", "diagnostics"], draw);
  watch(["open"], () => list.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" }));

  const tools = [button("New file", add, { icon: "add", kind: "icon" }), renameButton, deleteButton];
  return h(
    "section",
    { class: "files", "aria-label": "Files" },
    h("div", { class: "bar" }, h("h2", {}, "Files"), ...tools),
    list,
  );
}
