// The file tree.

import { openFile } from "../../actions.ts";
import { allProblems, state, watch } from "../../state.ts";
import { holdsPrivateKey, isEncrypted } from "../../workspace/sensitive.ts";
import { type Content, isKustomization } from "../../workspace/workspace.ts";
import { arrowKeys, button, fill, filterBox, h, onClick } from "../dom.ts";
import { icon, type IconName } from "../icons.ts";
import { shortenedPath } from "../places.ts";
import { add, remove, rename } from "./editing.ts";
import { type Row, Rows } from "./rows.ts";

/** With so many files, the tree gets a box to search them. */
const MANY = 30;

/** Remembered by path, so that a keystroke scans one file and not all. */
const looks = new Map<string, { content: Content; icon: IconName }>();

function iconOf({ path, kind }: Row): IconName {
  const content = state.files.get(path);
  if (content === undefined) return kind === "more" ? "add" : "chevron";
  if (state.drafts.has(path)) return "unlock";
  let look = looks.get(path);
  if (look?.content !== content) {
    const plain = isKustomization(path) ? "layers" : "file";
    looks.set(
      path,
      (look = { content, icon: holdsPrivateKey(content) ? "key" : isEncrypted(content) ? "lock" : plain }),
    );
  }
  return look.icon;
}

/** The worst that is known about each file, and about what each folder holds. */
function severities(): Map<string, string> {
  const held = [...state.drafts]
    .filter(([, { obstacle }]) => obstacle)
    .map(([file]) => ({ severity: "error", place: { file } }));
  const worst = new Map<string, string>();
  for (const { severity, place } of [...allProblems(), ...held]) {
    for (const { index } of `${place?.file}/`.matchAll(/\//g)) {
      const path = place?.file.slice(0, index) ?? "";
      if (worst.get(path) !== "error") worst.set(path, severity);
    }
  }
  return worst;
}

export function tree(): HTMLElement {
  const list = arrowKeys(h("ul", { class: "list tree" }));
  let rows = new Rows(state.files);
  let matches: ((path: string) => boolean) | undefined;
  /** The buttons act on this folder, or else on the open file. */
  let folder: string | undefined;
  let drawn = "";

  function activate(row: Row): void {
    folder = row.kind === "open" || row.kind === "closed" ? row.path : undefined;
    if (row.kind === "file") openFile(row.path);
    else rows.activate(row);
    draw();
  }

  function item(row: Row & { icon: IconName; severity?: string }): HTMLElement {
    const { path, kind } = row;
    const current = kind !== "more" && path === (folder ?? state.open);
    const attributes = {
      type: "button",
      title: path,
      "aria-current": current,
      tabindex: current ? 0 : -1,
      class: row.severity,
    };
    const element = h("button", attributes, icon(row.icon), h("span", {}, row.label));
    if (row.folder !== undefined) {
      element.classList.add("found");
      element.append(shortenedPath(row.folder, "small"));
    }
    element.style.setProperty("--depth", String(row.depth));
    if (kind !== "file") element.setAttribute("aria-expanded", String(kind === "open"));
    element.addEventListener("keydown", ({ key, repeat }) => {
      if (kind === "more" || repeat) return;
      if (key === "F2") rename(path);
      if (key === "Delete") void remove(path);
    });
    return h(
      "li",
      {},
      onClick(element, () => activate(row)),
    );
  }

  function draw(): void {
    rows.follow(state.files);
    const worst = severities();
    const wanted = (matches ? rows.search(matches) : rows.list(state.open)).map((row) => {
      return { ...row, icon: iconOf(row), severity: row.kind === "open" ? undefined : worst.get(row.path) };
    });
    if (!wanted.some(({ path }) => path === folder)) folder = undefined;
    filter.hidden = state.files.size < MANY && !matches;
    const signature = JSON.stringify([wanted, state.open, folder]);
    if (signature === drawn) return;
    drawn = signature;
    const focused = list.contains(document.activeElement) ? document.activeElement?.getAttribute("title") : undefined;
    fill(list, ...wanted.map(item));
    const items = [...list.querySelectorAll("button")];
    const entry = items.find(({ tabIndex }) => tabIndex === 0) ?? items[0];
    if (entry) entry.tabIndex = 0;
    if (focused !== undefined) (items.find(({ title }) => title === focused) ?? entry)?.focus();
    for (const [verb, tool] of Object.entries(tools)) {
      tool.title = tool.ariaLabel = `${verb} ${folder === undefined ? "file" : "folder"}`;
      tool.disabled = state.open === "";
    }
  }

  const tools = {
    Rename: button("Rename", () => rename(folder ?? state.open), { icon: "edit", kind: "icon" }),
    Delete: button("Delete", () => void remove(folder ?? state.open), { icon: "delete", kind: "icon" }),
  };
  const filter = filterBox("Find a file", "Find a file", (test) => ((matches = test), draw()));
  watch(["generation"], () => {
    looks.clear();
    rows = new Rows(state.files);
    [filter.value, matches] = ["", undefined];
  });
  watch(["open", "generation"], () => ((folder = undefined), rows.reveal(state.open)));
  watch(["files", "open", "diagnostics", "findings", "drafts", "generation"], draw);
  watch(["open"], () => list.querySelector('[aria-current="true"]')?.scrollIntoView({ block: "nearest" }));

  const create = button("New file", () => add(folder ?? state.open), { icon: "add", kind: "icon" });
  const bar = h("div", { class: "bar" }, h("h2", {}, "Files"), create, tools.Rename, tools.Delete);
  return h("section", { class: "files", "aria-label": "Files" }, bar, filter, list);
}
