// What the command asks of Node, beyond what any call does. src/wasm/npm/command/machine.rs declares the same methods.

import { spawnSync } from "node:child_process";
import { fstatSync, lstatSync, mkdirSync, mkdtempSync, rmSync, statSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";

import { BASE, VolumeWithBase } from "../base.ts";
import { fault } from "../fault.ts";
import type { Host } from "../host.ts";
import { askGit } from "../node/checkout.ts";
import { attempt, Disk, readFile, toCore, toLocal } from "../node/disk.ts";
import { readKeyFile } from "../node/keys.ts";
import { revision, topOf } from "../node/revision.ts";
import type { KeySource } from "../platform.ts";
import { MAX_FILE_BYTES } from "../volume.ts";
import { complain, print, readInput, StagedFiles } from "./io.ts";

/** `CommandLine` in src/kustomize/plugin/launch.rs. */
interface CommandLine {
  program: string;
  args: string[];
  envs: [string, string][];
  folder: string;
  config: string | null;
}

/** A run that lacks an answer is repeated, so what it prints is held back, and it changes nothing. */
export class Machine {
  readonly #host: Host;
  /** A pipe can be read only once. */
  readonly #inputs = new Map<string | undefined, Uint8Array>();
  readonly #keys = new Map<string, KeySource>();
  #printed: [write: (content: Uint8Array | string) => void, content: Uint8Array | string][] = [];
  readonly #staged = new StagedFiles();
  #output = new Uint8Array();

  constructor(host: Host) {
    this.#host = host;
  }

  /** Runs the command once. */
  attempt(run: () => number): number {
    this.#printed = [];
    this.#host.around.keys = [];
    try {
      return run();
    } finally {
      this.#staged.discard();
    }
  }

  flush(): void {
    for (const [write, content] of this.#printed) write(content);
  }

  print(bytes: Uint8Array): void {
    this.#printed.push([print, bytes.slice()]);
  }

  complain(text: string): void {
    this.#printed.push([complain, text]);
  }

  variables(): string {
    return JSON.stringify(process.env);
  }

  isTerminal(descriptor: number): boolean {
    // Asking a stream starts it, which is slow, so files and pipes are ruled out first.
    const stream = (["stdin", "stdout", "stderr"] as const)[descriptor] ?? "stdin";
    return fstatSync(descriptor).isCharacterDevice() && process[stream].isTTY === true;
  }

  /** Without a path, standard input. */
  readInput(path?: string): Uint8Array {
    const content = this.#inputs.get(path) ?? (path === undefined ? readInput() : readFile(path));
    this.#inputs.set(path, content);
    return content;
  }

  /** The key's content, for the core to check. */
  addKey(path: string): Uint8Array {
    const key = this.#keys.get(path) ?? readKeyFile("--key", path);
    if ("problem" in key) throw fault("bad-key", `cannot use ${key.label}: ${key.problem}`);
    this.#keys.set(path, key);
    this.#host.around.keys.push(key);
    return key.content;
  }

  confineTo(root: string): void {
    this.#host.around.volume = new Disk(".", root);
  }

  /** Shows the revision `name` of the repository that holds `folder` below a folder, and gives that folder. */
  showRevision(name: string, folder: string): string {
    const { around } = this.#host;
    if (!(around.volume instanceof VolumeWithBase)) {
      const top = topOf(toLocal(folder));
      const ignored = askGit(top, ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"]);
      const shared = ignored.split("\0").flatMap((path) => (path === "" ? [] : [toCore(join(top, path))]));
      around.volume = new VolumeWithBase(around.volume, { ...revision(name, top), top: toCore(top), name, shared });
    }
    return BASE;
  }

  /** Nothing if the path does not exist. A link that leads nowhere is no folder. */
  isFolder(path: string): boolean | undefined {
    try {
      lstatSync(path);
      return statSync(path, { throwIfNoEntry: false })?.isDirectory() ?? false;
    } catch {
      return undefined;
    }
  }

  /** Nothing where the file is missing or unreadable, or is a pipe or device. */
  earlierOutput(path: string): Uint8Array | undefined {
    try {
      return statSync(path).isFile() ? readFile(path) : undefined;
    } catch {
      return undefined;
    }
  }

  createFolder(path: string, isPrivate: boolean): void {
    const create = () => mkdirSync(path, { recursive: true, mode: isPrivate ? 0o700 : 0o777 });
    attempt("create", () => path, create);
  }

  stage(path: string, content: Uint8Array, isPrivate: boolean): void {
    this.#staged.add(path, content, isPrivate);
  }

  commit(): void {
    this.#staged.commit();
  }

  user(): string {
    return `${process.getuid?.()}:${process.getgid?.()}`;
  }

  /** Gives how the program failed, or else an empty string, and its standard error. */
  runProgram(json: string, input: Uint8Array): [failure: string, messages: string] {
    if (this.#host.refusals() > 0) throw fault("io", "not yet known");
    const { program, args, envs, folder, config } = JSON.parse(json) as CommandLine;
    const scratch = config === null ? undefined : mkdtempSync(join(tmpdir(), "overseal-"));
    try {
      const configs = scratch === undefined ? [] : [join(scratch, "config.yaml")];
      for (const file of configs) writeFileSync(file, config ?? "");
      const env = { ...process.env, ...Object.fromEntries(envs) };
      const options = { cwd: toLocal(folder), env, input, maxBuffer: MAX_FILE_BYTES };
      const { error, status, signal, stdout, stderr } = spawnSync(program, [...configs, ...args], options);
      // A program may exit without reading its input, which is an error with a status.
      if (error && status === null) throw fault("io", error.message);
      this.#output = stdout;
      return [status === 0 ? "" : signal ? `signal: ${signal}` : `exit status: ${status}`, stderr.toString()];
    } finally {
      if (scratch !== undefined) rmSync(scratch, { recursive: true, force: true });
    }
  }

  /** What the last program printed. */
  programOutput(): Uint8Array {
    return this.#output;
  }
}
