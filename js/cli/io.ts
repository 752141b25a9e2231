// The standard streams and output files. Descriptors are used directly, as Node's streams are slow to start.

import { realpathSync, renameSync, rmSync, statSync, writeFileSync, writeSync } from "node:fs";
import { dirname, join } from "node:path";

import { attempt, errorCode, readDescriptor, readFile, whenReady } from "../node/disk.ts";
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

export function complain(text: string): void {
  writeAll(2, `${text}\n`);
}

export function readInput(): Uint8Array {
  const label = () => "standard input";
  return attempt("read", label, () => readDescriptor(0, label));
}

/** Nothing where the file is missing or unreadable, or is a pipe or device. */
export function earlierOutput(path: string): Uint8Array | undefined {
  try {
    return statSync(path).isFile() ? readFile(path) : undefined;
  } catch {
    return undefined;
  }
}

/** Replaces a file whole or not at all, following a link. A device or pipe is written directly. */
export function writeAtomically(path: string, content: Content, isSecret: boolean): void {
  attempt(
    "write",
    () => path,
    () => {
      const existing = statSync(path, { throwIfNoEntry: false });
      if (existing && !existing.isFile()) return writeFileSync(path, content);
      const target = existing ? realpathSync(path) : path;
      const temporary = join(dirname(target), `.overseal-${crypto.randomUUID()}`);
      try {
        writeFileSync(temporary, content, { flag: "wx", mode: isSecret ? 0o600 : (existing?.mode ?? 0o666) });
        renameSync(temporary, target);
      } finally {
        rmSync(temporary, { force: true });
      }
    },
  );
}
