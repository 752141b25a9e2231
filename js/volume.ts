// Where a call's files come from. Paths here are absolute, clean and slash-separated, as in the core.

import { fault } from "./fault.ts";
import type { Content, Files } from "./types.ts";

export const MAX_FILE_BYTES = 256 << 20;

export interface Volume {
  /** The folder that relative paths start from. */
  readonly cwd: string;
  /** The path with links resolved and, for a folder, a final slash. Nothing if it does not exist. */
  resolve(path: string): string | undefined;
  read(path: string): Uint8Array;
  /** The target of a symbolic link, as it is written. Nothing for any other path. */
  readLink(path: string): string | undefined;
  list(folder: string): string[];
  /** The name that the user knows a path by. */
  label(path: string): string;
  /** What git knows of a folder on the disk. */
  readonly git?: {
    /** Those of `files`, which are relative to `folder`, that git ignores. */
    ignored(folder: string, files: string[]): string[];
    /** What git prints in the checkout whose top is `top`, if that is one. */
    ask(top: string, args: string[]): string | undefined;
  };
}

export function tooLarge(label: string): Error {
  return fault("limit", `\`${label}\` is larger than the limit of 256 MiB a file`);
}

export function isContent(value: unknown): value is Content {
  // Unlike `instanceof`, this also knows an array from another realm, as under Jest.
  return typeof value === "string" || Object.prototype.toString.call(value) === "[object Uint8Array]";
}

const encoder = new TextEncoder();

export function toBytes(content: Content): Uint8Array {
  return typeof content === "string" ? encoder.encode(content) : content;
}

export function toText(content: Content): string {
  return typeof content === "string" ? content : new TextDecoder("utf-8", { ignoreBOM: true }).decode(content);
}

export function isWithin(path: string, folder: string): boolean {
  return folder === "/" || `${path}/`.startsWith(`${folder}/`);
}

function segmentsOf(path: string): string[] {
  return path.split("/").filter((segment) => segment !== "" && segment !== ".");
}

type Folder = Map<string, Entry>;
type Entry = Folder | Content | Link;

class Link {
  readonly target: string;

  constructor(target: string) {
    this.target = target;
  }
}

/** As on Linux. */
const MAX_LINKS = 40;

/** Files in memory, below the folder `top`. Only those that a build reads are ever encoded. */
export class MemoryVolume implements Volume {
  readonly cwd: string;
  readonly #name: string;
  readonly #top: Folder = new Map();

  /** `name` goes before the label of each file. A link that leads to nothing in the tree is left out. */
  constructor(
    files: Files,
    {
      top = "/",
      name = "",
      links = {},
    }: { top?: string; name?: string; links?: Readonly<Record<string, string>> } = {},
  ) {
    this.cwd = top;
    this.#name = name;
    for (const [path, content] of Symbol.iterator in files ? files : Object.entries(files)) {
      if (!isContent(content)) throw fault("usage", `the file \`${path}\` must be a string or a Uint8Array`);
      this.#add(path, content);
    }
    for (const [path, target] of Object.entries(links)) this.#add(path, new Link(target));
    const strays = Object.keys(links)
      .map(segmentsOf)
      .filter((segments) => !this.#walk(segments));
    for (const segments of strays) (this.#walk(segments.slice(0, -1))?.entry as Folder).delete(segments.at(-1) ?? "");
  }

  #add(path: string, entry: Entry): void {
    const segments = segmentsOf(path);
    const name = segments.pop();
    if (name === undefined || name === ".." || segments.includes("..")) {
      throw fault("usage", `the path \`${path}\` must name a file, without \`..\``);
    }
    const clash = () => fault("usage", `the path \`${path}\` clashes with that of another file`);
    let folder = this.#top;
    for (const segment of segments) {
      const inner = folder.get(segment) ?? (new Map() as Folder);
      if (!(inner instanceof Map)) throw clash();
      folder.set(segment, inner);
      folder = inner;
    }
    if (folder.has(name)) throw clash();
    folder.set(name, entry);
  }

  /** Follows links, but never out of the tree. */
  #walk(segments: string[]): { entry: Folder | Content; names: string[] } | undefined {
    const ahead = segments.toReversed();
    const entries: (Folder | Content)[] = [this.#top];
    const names: string[] = [];
    for (let links = 0, name = ahead.pop(); name !== undefined; name = ahead.pop()) {
      const folder = entries.at(-1);
      if (!(folder instanceof Map)) return undefined;
      const entry = folder.get(name);
      if (name === ".." && names.pop() !== undefined) entries.pop();
      else if (entry === undefined) return undefined;
      else if (!(entry instanceof Link)) {
        entries.push(entry);
        names.push(name);
      } else if (entry.target.startsWith("/") || ++links > MAX_LINKS) return undefined;
      else ahead.push(...segmentsOf(entry.target).reverse());
    }
    return { entry: entries.at(-1) ?? this.#top, names };
  }

  #find(path: string): { entry: Folder | Content; names: string[] } | undefined {
    return isWithin(path, this.cwd) ? this.#walk(segmentsOf(path.slice(this.cwd.length))) : undefined;
  }

  resolve(path: string): string | undefined {
    const found = this.#find(path);
    if (found === undefined) return undefined;
    const resolved = [this.cwd === "/" ? "" : this.cwd, ...found.names].join("/") || "/";
    return found.entry instanceof Map ? `${resolved}/` : resolved;
  }

  read(path: string): Uint8Array {
    const found = this.#find(path)?.entry;
    if (found === undefined || found instanceof Map)
      throw fault("file-not-found", `\`${this.label(path)}\` does not exist`);
    const bytes = toBytes(found);
    if (bytes.length > MAX_FILE_BYTES) throw tooLarge(this.label(path));
    return bytes;
  }

  readLink(path: string): string | undefined {
    const slash = path.lastIndexOf("/");
    const folder = this.#find(path.slice(0, slash))?.entry;
    const entry = folder instanceof Map ? folder.get(path.slice(slash + 1)) : undefined;
    return entry instanceof Link ? entry.target : undefined;
  }

  list(folder: string): string[] {
    const found = this.#find(folder)?.entry;
    return found instanceof Map ? [...found.keys()] : [];
  }

  label(path: string): string {
    return [this.#name, ...segmentsOf(path.slice(this.cwd.length))].filter(Boolean).join("/") || ".";
  }
}

/** Files in memory that lie over a disk. A folder that both have holds the files of both. */
export class LayeredVolume implements Volume {
  readonly cwd: string;
  readonly git: Volume["git"];
  readonly #upper: Volume;
  readonly #lower: Volume;

  constructor(upper: Volume, lower: Volume) {
    this.cwd = lower.cwd;
    this.git = lower.git;
    this.#upper = upper;
    this.#lower = lower;
  }

  resolve(path: string): string | undefined {
    return this.#upper.resolve(path) ?? this.#lower.resolve(path);
  }

  /** A link on the disk may lead to a file that is replaced. */
  read(path: string): Uint8Array {
    const resolved = this.resolve(path) ?? path;
    return this.#upper.resolve(resolved) === undefined ? this.#lower.read(path) : this.#upper.read(resolved);
  }

  readLink(path: string): string | undefined {
    return this.#upper.resolve(path) === undefined ? this.#lower.readLink(path) : undefined;
  }

  list(folder: string): string[] {
    const below = this.#lower.resolve(folder)?.endsWith("/") ? this.#lower.list(folder) : [];
    return [...new Set([...this.#upper.list(folder), ...below])];
  }

  label(path: string): string {
    return this.#lower.label(path);
  }
}
