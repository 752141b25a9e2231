// Asks git about a working tree on this machine.

import { spawnSync } from "node:child_process";
import { existsSync, mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";

import { fault } from "../fault.ts";

/** A git that runs this program as a hook sets these for its own repository. */
const OF_ANOTHER_REPOSITORY =
  /^GIT_(DIR|WORK_TREE|INDEX_FILE|COMMON_DIR|NAMESPACE|PREFIX|(ALTERNATE_)?OBJECT_DIRECTOR.*)$/;

/** Nothing that is asked here needs a hook or a daemon. */
export const SETTINGS = ["-c", "core.fsmonitor=false", "-c", "core.hooksPath=/dev/null"];

export function gitEnvironment(added: NodeJS.ProcessEnv = {}): NodeJS.ProcessEnv {
  const inherited = Object.entries(process.env).filter(([name]) => !OF_ANOTHER_REPOSITORY.test(name));
  return { ...Object.fromEntries(inherited), LC_ALL: "C", ...added };
}

/** What git prints. The status 1 with no complaint is how it says that it found nothing. */
export function askGit(cwd: string, args: string[], input = "", added?: NodeJS.ProcessEnv): string {
  const options = { cwd, input, env: gitEnvironment(added), encoding: "utf8", maxBuffer: Infinity } as const;
  const { error, status, stdout, stderr } = spawnSync("git", [...SETTINGS, ...args], options);
  if (status === null) throw fault("git", `this needs git, which cannot be run: ${error?.message}`);
  const complaint = stderr.split("\n").find((line) => line !== "" && !line.startsWith("warning:"));
  if (status === 0 || (status === 1 && complaint === undefined)) return stdout;
  throw fault("git", `\`git ${args[0]}\` failed: ${complaint}`);
}

function ancestors(path: string): string[] {
  return dirname(path) === path ? [path] : [path, ...ancestors(dirname(path))];
}

function isInRepository(folder: string): boolean {
  return ancestors(folder).some((each) => existsSync(join(each, ".git")));
}

/** Those of `files`, which are relative to `root`, that git ignores, or would if `root` became a repository. */
export function ignoredFiles(root: string, files: string[]): string[] {
  const check = (added?: NodeJS.ProcessEnv) =>
    askGit(root, ["check-ignore", "-z", "--stdin"], files.join("\0"), added).split("\0").slice(0, -1);
  if (files.length > 0 && isInRepository(root)) return check();
  const folders = new Set(files.flatMap((file) => ancestors(dirname(file))));
  if (![...folders].some((folder) => existsSync(join(root, folder, ".gitignore")))) return [];
  const scratch = mkdtempSync(join(tmpdir(), "overseal-"));
  try {
    askGit(root, ["init", "--bare", "--template="], "", { GIT_DIR: scratch });
    return check({ GIT_DIR: scratch, GIT_WORK_TREE: root });
  } finally {
    rmSync(scratch, { recursive: true, force: true });
  }
}
