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
  list(folder: string): string[];
  /** The name that the user knows a path by. */
  label(path: string): string;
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

function segmentsOf(path: string): string[] {
  return path.split("/").filter((segment) => segment !== "" && segment !== ".");
}

type Folder = Map<string, Folder | Content>;

/** Files in memory, below the folder `top`. Only those that a build reads are ever encoded. */
export class MemoryVolume implements Volume {
  readonly cwd: string;
  readonly #name: string;
  readonly #top: Folder = new Map();

  /** `name` goes before the label of each file. */
  constructor(files: Files, top = "/", name = "") {
    this.cwd = top;
    this.#name = name;
    const entries = Symbol.iterator in files ? files : Object.entries(files);
    for (const [path, content] of entries) this.#add(path, content);
  }

  #add(path: string, content: unknown): void {
    if (!isContent(content)) throw fault("usage", `the file \`${path}\` must be a string or a Uint8Array`);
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
    folder.set(name, content);
  }

  #find(path: string): Folder | Content | undefined {
    let found: Folder | Content | undefined = this.#top;
    for (const segment of segmentsOf(path.slice(this.cwd.length)))
      found = found instanceof Map ? found.get(segment) : undefined;
    return found;
  }

  resolve(path: string): string | undefined {
    const found = this.#find(path);
    if (found === undefined) return undefined;
    return found instanceof Map ? `${path}/` : path;
  }

  read(path: string): Uint8Array {
    const found = this.#find(path);
    if (found === undefined || found instanceof Map)
      throw fault("file-not-found", `\`${this.label(path)}\` does not exist`);
    const bytes = toBytes(found);
    if (bytes.length > MAX_FILE_BYTES) throw tooLarge(this.label(path));
    return bytes;
  }

  list(folder: string): string[] {
    const found = this.#find(folder);
    return found instanceof Map ? [...found.keys()] : [];
  }

  label(path: string): string {
    return [this.#name, ...segmentsOf(path.slice(this.cwd.length))].filter(Boolean).join("/") || ".";
  }
}
