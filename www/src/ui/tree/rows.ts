// Which rows the file tree shows. The work grows with the folders that are open, not with the files.

import { fileName, type Files, folderOf, isKustomization } from "../../workspace/workspace.ts";

/** A folder shows so many entries until more are asked for, and a search so many matches. */
const PAGE = 300;
/** With more files than this, folders start closed. */
const SMALL = 100;

export interface Row {
  path: string;
  depth: number;
  kind: "file" | "open" | "closed" | "more";
  label: string;
  /** For a match of a search, which is shown outside the tree. */
  folder?: string;
}

interface Folder {
  files: string[];
  folders: Map<string, Folder>;
}

function outline(files: Files): Folder {
  const top: Folder = { files: [], folders: new Map() };
  for (const path of files.keys()) {
    const segments = path.split("/");
    const name = segments.pop() ?? "";
    let folder = top;
    for (const segment of segments) {
      const inner = folder.folders.get(segment) ?? { files: [], folders: new Map<string, Folder>() };
      folder.folders.set(segment, inner);
      folder = inner;
    }
    folder.files.push(name);
  }
  return top;
}

export class Rows {
  #files: Files;
  #top: Folder;
  readonly #startsOpen: boolean;
  readonly #isOpen = new Map<string, boolean>();
  readonly #pages = new Map<string, number>();

  constructor(files: Files) {
    this.#files = files;
    this.#top = outline(files);
    this.#startsOpen = files.size <= SMALL;
  }

  follow(files: Files): void {
    if (files === this.#files) return;
    const hasSamePaths = files.size === this.#files.size && [...files.keys()].every((path) => this.#files.has(path));
    if (!hasSamePaths) this.#top = outline(files);
    this.#files = files;
  }

  activate({ path, kind }: Row): void {
    if (kind === "more") this.#pages.set(path, (this.#pages.get(path) ?? 1) + 1);
    else this.#isOpen.set(path, kind === "closed");
  }

  reveal(path: string): void {
    for (const { index } of path.matchAll(/\//g)) this.#isOpen.set(path.slice(0, index), true);
  }

  /** Within a folder: its kustomization, its other files, then its folders. The way to `current` is never cut off. */
  list(current: string, folder = this.#top, prefix = "", depth = 0): Row[] {
    const names = folder.files.sort();
    const files = [...names.filter(isKustomization), ...names.filter((name) => !isKustomization(name))];
    const entries = [...files, ...[...folder.folders.keys()].sort()];
    const most = PAGE * (this.#pages.get(prefix) ?? 1);
    const listed = entries.filter((name, index) => index < most || `${current}/`.startsWith(`${prefix}${name}/`));
    const rows = listed.flatMap((label): Row[] => {
      const [path, inner] = [prefix + label, folder.folders.get(label)];
      if (!inner) return [{ path, depth, label, kind: "file" }];
      if (!(this.#isOpen.get(path) ?? this.#startsOpen)) return [{ path, depth, label, kind: "closed" }];
      return [{ path, depth, label, kind: "open" }, ...this.list(current, inner, `${path}/`, depth + 1)];
    });
    const rest = entries.length - listed.length;
    return rest > 0
      ? [...rows, { path: prefix, depth, kind: "more", label: `${rest.toLocaleString("en")} more…` }]
      : rows;
  }

  search(matches: (path: string) => boolean): Row[] {
    const found = [...this.#files.keys()].filter(matches).sort();
    return found
      .slice(0, PAGE)
      .map((path) => ({ path, depth: 0, label: fileName(path), folder: folderOf(path), kind: "file" }));
  }
}
