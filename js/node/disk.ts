// The local disk, as a volume.

import {
  closeSync,
  existsSync,
  fstatSync,
  lstatSync,
  openSync,
  readdirSync,
  readlinkSync,
  readSync,
  realpathSync,
  type Stats,
  statSync,
} from "node:fs";
import { posix, resolve } from "node:path";

import { OversealError } from "../error.ts";
import { fault, reason } from "../fault.ts";
import { MAX_FILE_BYTES, tooLarge, type Volume } from "../volume.ts";
import { askGit, ignoredFiles } from "./checkout.ts";

const WINDOWS = process.platform === "win32";

/** The core knows `C:\a` as `/C:/a`. */
export function toCore(path: string): string {
  return WINDOWS ? posix.join("/", resolve(path).replaceAll("\\", "/")) : resolve(path);
}

export function toLocal(path: string): string {
  return WINDOWS ? `${path.slice(1)}/`.replace(/(?<!:)\/$/, "") : path;
}

export function errorCode(error: unknown): string | undefined {
  return (error as NodeJS.ErrnoException).code;
}

/** Runs `action`, and says in the command's own words why it failed. */
export function attempt<T>(verb: string, label: () => string, action: () => T): T {
  try {
    return action();
  } catch (error) {
    if (error instanceof OversealError) throw error;
    // Node writes "EACCES: permission denied, open '/path'".
    const why = /^E[A-Z]+: ([^,]*)/.exec(reason(error))?.[1] ?? reason(error);
    if (errorCode(error) === "ENOENT")
      throw fault("file-not-found", `cannot ${verb} \`${label()}\`: no such file or folder`);
    throw fault("io", `cannot ${verb} \`${label()}\`: ${why}`);
  }
}

/** Blocks until the descriptor is ready: a parent process may have made it non-blocking. */
export function whenReady(transfer: () => number): number {
  for (;;) {
    try {
      return transfer();
    } catch (error) {
      if (errorCode(error) === "EOF") return 0;
      if (errorCode(error) !== "EAGAIN") throw error;
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    }
  }
}

/** Reads a file, pipe or device up to the size limit. */
export function readDescriptor(descriptor: number, label: () => string, status = fstatSync(descriptor)): Buffer {
  if (status.size > MAX_FILE_BYTES) throw tooLarge(label());
  // The spare byte shows if a file has grown.
  let buffer = Buffer.allocUnsafe(status.size > 0 ? status.size + 1 : 1 << 16);
  let length = 0;
  for (;;) {
    const count = whenReady(() => readSync(descriptor, buffer, length, buffer.length - length, null));
    length += count;
    if (length > MAX_FILE_BYTES) throw tooLarge(label());
    if (count === 0 || (status.isFile() && length === status.size)) return buffer.subarray(0, length);
    if (length === buffer.length) buffer = Buffer.concat([buffer], Math.min(2 * length, MAX_FILE_BYTES + 1));
  }
}

/** `status` is the file's, if the caller has it already. */
export function readFile(path: string, label = () => path, status?: Stats): Buffer {
  return attempt("read", label, () => {
    const descriptor = openSync(path, "r");
    try {
      return readDescriptor(descriptor, label, status);
    } finally {
      closeSync(descriptor);
    }
  });
}

function realFolder(folder: string): string {
  return toCore(
    attempt(
      "open",
      () => folder,
      () => realpathSync.native(folder),
    ),
  );
}

interface Found {
  /** With links resolved and, for a folder, a final slash. */
  path: string;
  status?: Stats;
}

export class Disk implements Volume {
  readonly cwd: string;
  readonly git = {
    ignored: (folder: string, files: string[]) => ignoredFiles(toLocal(folder), files),
    ask: (top: string, args: string[]) => (existsSync(toLocal(`${top}/.git`)) ? askGit(toLocal(top), args) : undefined),
  };
  readonly #root: string | undefined;
  readonly #hint: string | undefined;
  /** What each path resolved to. A name in a known folder then takes one system call. */
  readonly #resolved = new Map<string, Found | undefined>([["/", { path: "//" }]]);

  /** With a `root`, nothing outside it is read, by any route. */
  constructor(cwd: string, root?: string, hint?: string) {
    this.#hint = hint;
    this.cwd = realFolder(cwd);
    this.#root = root === undefined ? undefined : root === cwd ? this.cwd : realFolder(root);
  }

  #lookUp(path: string): Found | undefined {
    if (this.#resolved.has(path)) return this.#resolved.get(path);
    const folder = posix.dirname(path);
    const parent = this.#lookUp(folder)?.path;
    let found;
    if (parent?.endsWith("/")) {
      // Joining is slow, and only a link above the path calls for it.
      let real = parent === `${folder}/` ? path : posix.join(parent, posix.basename(path));
      let status = lstatSync(toLocal(real), { throwIfNoEntry: false });
      if (status?.isSymbolicLink()) {
        status = statSync(toLocal(real), { throwIfNoEntry: false });
        if (status) real = toCore(realpathSync.native(toLocal(real)));
      }
      found = status && { path: status.isDirectory() ? `${real}/` : real, status };
    }
    this.#resolved.set(path, found);
    return found;
  }

  #find(path: string): Found | undefined {
    const found = attempt(
      "open",
      () => this.label(path),
      () => this.#lookUp(path),
    );
    const root = this.#root;
    if (root !== undefined && root !== "/" && !`${found?.path ?? path}/`.startsWith(`${root}/`)) {
      throw fault("outside-root", `\`${this.label(path)}\` is outside the root \`${this.label(root)}\``, {
        hint: this.#hint,
      });
    }
    return found;
  }

  resolve(path: string): string | undefined {
    return this.#find(path)?.path;
  }

  read(path: string): Uint8Array {
    const found = this.#find(path);
    return readFile(toLocal(found?.path ?? path), () => this.label(path), found?.status);
  }

  readLink(path: string): string | undefined {
    const target = () => (lstatSync(toLocal(path)).isSymbolicLink() ? readlinkSync(toLocal(path)) : undefined);
    return attempt("read", () => this.label(path), target);
  }

  list(folder: string): string[] {
    return attempt(
      "list",
      () => this.label(folder),
      () => readdirSync(toLocal(this.resolve(folder) ?? folder)),
    );
  }

  label(path: string): string {
    const relative = posix.relative(this.cwd, path) || ".";
    return this.#root !== undefined || relative.length <= path.length ? relative : toLocal(path);
  }
}
