// All that the core can ask of JavaScript during one call. src/wasm/npm/host.rs declares the same methods.
//
// The core cannot wait. What needs a promise is noted and refused, and the call is run again once it has settled.

import { OversealError } from "./error.ts";
import { fault, reason } from "./fault.ts";
import { pgp } from "./modules.ts";
import type { KeySource, MachineKeys } from "./platform.ts";
import type { Files, PlaceholderHook, RemoteHook, RemoteRequest } from "./types.ts";
import { isContent, MemoryVolume, type Volume } from "./volume.ts";

export interface Surroundings {
  volume: Volume;
  keys: KeySource[];
  machineKeys?: MachineKeys;
  remote?: RemoteHook;
  placeholders?: PlaceholderHook;
  /** What a file that the command is about to write holds now. It may lie outside the root. */
  earlierOutput?: (path: string) => Uint8Array | undefined;
}

/** Each remote source appears as a numbered folder in here. */
const REMOTES = "/.overseal-remotes/";

export class Host {
  readonly #around: Surroundings;
  readonly #remotes: Volume[] = [];
  readonly #answers = new Map<string, () => unknown>();
  readonly #awaited = new Map<string, Promise<unknown>>();
  /** The URLs that are being tried as plain files. */
  readonly #awaitedFiles: string[] = [];
  readonly #commandKeys = new Map<string, string>();
  /** The text that the call yields. */
  output = new Uint8Array();
  /** A build's resources, as JSON. */
  resources = new Uint8Array();
  /** The first thing that one of the caller's hooks threw. */
  cause: unknown;

  constructor(around: Surroundings) {
    this.#around = around;
  }

  /** Waits for what the last run lacked. False if it lacked nothing. */
  async catchUp(): Promise<boolean> {
    const awaited = [...this.#awaited.values()];
    this.#awaited.clear();
    this.#awaitedFiles.length = 0;
    await Promise.all(awaited);
    return awaited.length > 0;
  }

  /** What `ask` gave in an earlier run. It is called once for each `question`. */
  #answer<T>(question: string, ask: () => Promise<T>): T {
    const answer = this.#answers.get(question);
    if (answer) return answer() as T;
    if (!this.#awaited.has(question)) {
      const keep = (value: T) => this.#answers.set(question, () => value);
      const keepFailure = (cause: unknown) => {
        this.cause ??= cause;
        this.#answers.set(question, () => {
          throw fault("io", reason(cause));
        });
      };
      // The hook runs after the core has returned, so it is free to call the package.
      this.#awaited.set(question, Promise.resolve().then(ask).then(keep, keepFailure));
    }
    throw fault("io", "not yet known");
  }

  #volume(path: string): Volume {
    const index = path.startsWith(REMOTES) ? parseInt(path.slice(REMOTES.length), 10) : -1;
    const remote = this.#remotes[index];
    return remote && `${path}/`.startsWith(`${remote.cwd}/`) ? remote : this.#around.volume;
  }

  resolve(path: string): string | undefined {
    return this.#volume(path).resolve(path);
  }

  read(path: string): Uint8Array {
    return this.#volume(path).read(path);
  }

  list(folder: string): string[] {
    return this.#volume(folder).list(folder);
  }

  label(path: string): string {
    return this.#volume(path).label(path);
  }

  earlierOutput(path: string): Uint8Array | undefined {
    return this.#around.earlierOutput?.(path);
  }

  now(): number {
    return Date.now() / 1000;
  }

  random(bytes: Uint8Array<ArrayBuffer>): void {
    // It fills no more than this at a time.
    const most = 1 << 16;
    for (let start = 0; start < bytes.length; start += most)
      crypto.getRandomValues(bytes.subarray(start, start + most));
  }

  /** `bytes` lies in the module's memory. */
  deliver(bytes: Uint8Array): void {
    this.output = bytes.slice();
  }

  deliverResources(json: Uint8Array): void {
    this.resources = json.slice();
  }

  codeOf(error: unknown): string {
    return error instanceof OversealError ? error.code : "";
  }

  reasonOf(error: unknown): string {
    return reason(error);
  }

  keys(): string {
    return JSON.stringify([...this.#around.keys, ...(this.#around.machineKeys?.stored() ?? [])]);
  }

  keysFromCommands(recipient: string): string {
    const sources =
      this.#commandKeys.get(recipient) ?? JSON.stringify(this.#around.machineKeys?.fromCommands(recipient) ?? []);
    this.#commandKeys.set(recipient, sources);
    return sources;
  }

  /** No program is started for a run that is to be repeated. */
  unwrapWithGpg(message: string): Uint8Array | undefined {
    return this.#awaited.size > 0 ? undefined : this.#around.machineKeys?.unwrapWithGpg(message);
  }

  #pgp(): typeof pgp {
    if (!pgp.isLoaded) this.#answer("pgp", () => pgp.load());
    return pgp;
  }

  unwrapWithPgp(key: string, message: string): Uint8Array | undefined {
    return this.#pgp().use((module) => module.unwrap_data_key(key, message));
  }

  wrapWithPgp(key: string, fingerprint: string, dataKey: Uint8Array): string | undefined {
    return this.#pgp().use((module) => module.wrap_data_key(key, fingerprint, dataKey));
  }

  /** The folder that holds the source, if the caller has it. A plain file goes in there as `fileName`. */
  fetch(json: string, label: string, fileName: string): string | undefined {
    const request = JSON.parse(json) as RemoteRequest;
    const question = `remote ${json}`;
    if (!this.#answers.has(question)) {
      // A URL may be a file or a place in a repository. The second is asked only when the first has been denied.
      if (request.kind === "file") this.#awaitedFiles.push(request.url);
      else if (this.#awaitedFiles.some((url) => url.startsWith(request.url))) throw fault("io", "not yet known");
    }
    return this.#answer(question, async () => {
      const given = await this.#around.remote?.(request);
      if (given === undefined || given === null) return undefined;
      if (isContent(given) !== (request.kind === "file")) {
        throw fault("usage", "`remote` must give a string or bytes for a file, and a tree of files for a repository");
      }
      const files: Files = isContent(given) ? { [fileName]: given } : given;
      const volume = new MemoryVolume(files, `${REMOTES}${this.#remotes.length}`, label);
      this.#remotes.push(volume);
      return volume.cwd;
    });
  }

  /** The secret's keys and values, as JSON. */
  secret(path: string, version?: string): string | undefined {
    const request = version === undefined ? { path } : { path, version };
    return this.#answer(`secret ${JSON.stringify(request)}`, async () => {
      const values = await this.#around.placeholders?.(request);
      if (values === undefined || values === null) return undefined;
      if (typeof values !== "object" || Array.isArray(values)) throw fault("usage", "the hook must give an object");
      return JSON.stringify(values);
    });
  }
}
