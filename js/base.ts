// The earlier version of a tree, which `diff` compares it with.

import type { Checkout } from "./hooks.ts";
import { isWithin, MemoryVolume, type Volume } from "./volume.ts";

/** The earlier version of each path lies at the same path below this folder. */
export const BASE = "/.overseal-base";

export interface Earlier extends Pick<Checkout, "files" | "links"> {
  /** The folder of the working tree whose earlier version this is. */
  top: string;
  /** What goes before the label of each file. */
  name: string;
  /** Paths that have no earlier version of their own, such as those that git ignores. */
  shared?: readonly string[];
}

/** A working tree, with its earlier version below `BASE`. What lies outside `top` is the same on both sides. */
export class VolumeWithBase implements Volume {
  readonly cwd: string;
  readonly git: Volume["git"];
  readonly #working: Volume;
  readonly #earlier: Volume;
  readonly #name: string;
  readonly #shared: readonly string[];

  constructor(working: Volume, { files, links, top, name, shared = [] }: Earlier) {
    this.cwd = working.cwd;
    this.git = working.git;
    this.#working = working;
    this.#earlier = new MemoryVolume(files, { top, links });
    this.#name = name;
    this.#shared = shared;
  }

  /** The volume that answers for `path`, the path in it, and what was taken off its start. */
  #locate(path: string): [volume: Volume, path: string, prefix: string] {
    if (!isWithin(path, BASE)) return [this.#working, path, ""];
    const inner = path.slice(BASE.length) || "/";
    const isShared =
      !isWithin(inner, this.#earlier.cwd) ||
      (this.#earlier.resolve(inner) === undefined && this.#shared.some((each) => isWithin(inner, each)));
    return [isShared ? this.#working : this.#earlier, inner, BASE];
  }

  resolve(path: string): string | undefined {
    const [volume, inner, prefix] = this.#locate(path);
    // A root that bounds the working tree bounds its earlier version too.
    if (volume !== this.#working) this.#working.resolve(inner);
    const found = volume.resolve(inner);
    return found && prefix + (prefix && found === "//" ? "/" : found);
  }

  read(path: string): Uint8Array {
    const [volume, inner] = this.#locate(path);
    return volume.read(inner);
  }

  readLink(path: string): string | undefined {
    const [volume, inner] = this.#locate(path);
    return volume.readLink(inner);
  }

  list(folder: string): string[] {
    const [volume, inner] = this.#locate(folder);
    return volume.list(inner);
  }

  label(path: string): string {
    const [, inner, prefix] = this.#locate(path);
    return (prefix && `${this.#name}:`) + this.#working.label(inner);
  }
}
