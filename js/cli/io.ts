// The standard streams and output files. Descriptors are used directly, as Node's streams are slow to start.

import { accessSync, constants, realpathSync, renameSync, rmSync, statSync, writeFileSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";

import { attempt, errorCode, readDescriptor, whenReady } from "../node/disk.ts";
import type { Content } from "../types.ts";
import { toBytes } from "../volume.ts";

/** A reader that has seen enough, such as `head`, is no failure. */
function writeAll(descriptor: number, content: Content): void {
  const bytes = toBytes(content);
  try {
    for (let done = 0; done < bytes.length;) done += whenReady(() => writeSync(descriptor, bytes, done));
  } catch (error) {
    if (errorCode(error) !== "EPIPE") throw error;
  }
}

export function print(content: Content): void {
  attempt(
    "write to",
    () => "standard output",
    () => writeAll(1, content),
  );
}

export function complain(text: Content): void {
  writeAll(2, text);
}

export function readInput(): Uint8Array {
  const label = () => "standard input";
  return attempt("read", label, () => readDescriptor(0, label));
}

/** Replaces several files: each is first written beside its place, so a failure leaves all of them as they were. */
export class StagedFiles {
  #steps: [path: string, finish: () => void][] = [];
  #temporaries: string[] = [];

  /** It follows a link. A device or pipe is written directly. */
  add(path: string, content: Uint8Array, isPrivate: boolean): void {
    const stage = () => {
      const existing = statSync(path, { throwIfNoEntry: false });
      if (existing?.isDirectory()) throw new Error("it is a folder");
      if (existing && !existing.isFile()) return writeFileSync.bind(undefined, path, content.slice());
      if (existing) accessSync(path, constants.W_OK);
      const target = existing ? realpathSync(path) : path;
      const temporary = join(dirname(target), `.overseal-${crypto.randomUUID()}`);
      this.#temporaries.push(temporary);
      const mode = isPrivate ? 0o600 : (existing?.mode ?? 0o666);
      writeFileSync(temporary, content, { flag: "wx", mode, flush: existing !== undefined });
      return () => renameSync(temporary, target);
    };
    this.#steps.push([path, attempt("write", () => path, stage)]);
  }

  commit(): void {
    for (const [path, finish] of this.#steps.splice(0)) attempt("write", () => path, finish);
    this.#temporaries = [];
  }

  discard(): void {
    this.#steps = [];
    for (const temporary of this.#temporaries.splice(0)) rmSync(temporary, { force: true });
  }
}
