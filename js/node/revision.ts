// The files of an earlier commit of a working tree on this machine.

import { existsSync, mkdirSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { fault } from "../fault.ts";
import type { Checkout } from "../hooks.ts";
import { askGit } from "./checkout.ts";
import { readCheckout } from "./git.ts";

/** Writes the files of `commit` below `target`, and those of each submodule that is checked out. */
function writeFiles(top: string, commit: string, index: string, target: string): void {
  const ask = (...args: string[]) => askGit(top, args, "", { GIT_INDEX_FILE: index });
  ask("read-tree", "--no-sparse-checkout", commit);
  ask("checkout-index", "--all", "--force", `--prefix=${target}/`);
  const submodules = ask("ls-files", "-z", "--stage").matchAll(/(?:^|\0)160000 (\w+) 0\t([^\0]+)/g);
  rmSync(index);
  for (const [, pinned = "", folder = ""] of submodules) {
    if (existsSync(join(top, folder, ".git"))) writeFiles(join(top, folder), pinned, index, join(target, folder));
  }
}

export function topOf(folder: string): string {
  return askGit(folder, ["rev-parse", "--show-toplevel"]).slice(0, -1);
}

/** What `folder` held in the git revision `name`, for the option `baseFiles` of `diff`. It changes no file of git's. */
export function revision(name: string, folder = "."): Checkout {
  const commit = askGit(folder, ["rev-parse", "--verify", "--quiet", "--end-of-options", `${name}^{commit}`]).trim();
  if (commit === "") {
    const hint = "a shallow clone may lack it; `git fetch` brings it";
    throw fault("unknown-revision", `git knows no revision \`${name}\``, { hint });
  }
  const scratch = mkdtempSync(join(tmpdir(), "overseal-"));
  try {
    writeFiles(topOf(folder), commit, join(scratch, "index"), join(scratch, "files"));
    const earlier = join(scratch, "files", askGit(folder, ["rev-parse", "--show-prefix"]).slice(0, -1));
    mkdirSync(earlier, { recursive: true });
    return readCheckout(earlier, commit);
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
