// All that the core can ask of JavaScript during one call. src/wasm/npm/host.rs declares the same methods.

import { platform } from "#platform";

import { Answers } from "./answers.ts";
import { OversealError } from "./error.ts";
import { fault, reason } from "./fault.ts";
import type {
  Checkout,
  HttpHook,
  HttpRequest,
  KeyServiceHook,
  PlaceholderHook,
  RemoteHook,
  RemoteRequest,
  ServiceKey,
} from "./hooks.ts";
import type { KeySource, MachineKeys } from "./platform.ts";
import type { Content, Files } from "./types.ts";
import { isContent, isWithin, MemoryVolume, toBytes, toText, type Volume } from "./volume.ts";

export interface Surroundings {
  volume: Volume;
  keys: KeySource[];
  machineKeys?: MachineKeys;
  keyService?: KeyServiceHook;
  remote?: RemoteHook;
  placeholders?: PlaceholderHook;
  http?: HttpHook;
  signal?: AbortSignal;
  /** The files that an earlier call gave as its output. */
  previous?: Volume;
}

/** What one run of the core has handed over. */
export interface Delivery {
  /** The text that the call yields, which would be slow to pass as JSON. */
  output: Uint8Array;
  /** A build's output. */
  yaml: string;
  /** Its resources, as JSON that has not been parsed. */
  resources: Uint8Array;
  /** The files to write. */
  files: [path: string, content: Uint8Array][];
}

/** Each remote source appears as a numbered folder in here. */
const REMOTES = "/.overseal-remotes/";

export function isCheckout(given: Files | Checkout): given is Checkout {
  const { files } = given as Partial<Checkout>;
  return files !== undefined && !isContent(files);
}

function keysAsJson(sources: KeySource[]): string {
  return JSON.stringify(sources.map((each) => ("content" in each ? { ...each, content: [...each.content] } : each)));
}

/** Bytes are text, as from `readFile`. Any other object with a class would turn into a value that nobody gave. */
function secretValue(this: Record<string, unknown>, key: string): unknown {
  const value = this[key];
  if (isContent(value) && typeof value !== "string") return new TextDecoder("utf-8", { fatal: true }).decode(value);
  const kind = Object.prototype.toString.call(value).slice("[object ".length, -1);
  if (kind === "Date") return (value as Date).toJSON();
  if (["Object", "Array", "String", "Boolean", "Null", "Undefined"].includes(kind) || Number.isFinite(value))
    return value;
  throw fault("usage", `the hook must give an object of JSON values or UTF-8 bytes, and it gave a ${kind}`);
}

export class Host {
  readonly around: Surroundings;
  readonly answers = new Answers();
  readonly #remotes: Volume[] = [];
  readonly #commandKeys = new Map<string, string>();
  readonly #newSecrets = new Map<string, Uint8Array>();
  delivery: Delivery = { output: new Uint8Array(), yaml: "", resources: new Uint8Array(), files: [] };

  constructor(around: Surroundings) {
    this.around = around;
  }

  #volume(path: string): Volume {
    const index = path.startsWith(REMOTES) ? parseInt(path.slice(REMOTES.length), 10) : -1;
    const remote = this.#remotes[index];
    return remote && isWithin(path, remote.cwd) ? remote : this.around.volume;
  }

  workingFolder(): string {
    return this.around.volume.cwd;
  }

  resolve(path: string): string | undefined {
    return this.#volume(path).resolve(path);
  }

  read(path: string): Uint8Array {
    return this.#volume(path).read(path);
  }

  readLink(path: string): string | undefined {
    return this.#volume(path).readLink(path);
  }

  list(folder: string): string[] {
    return this.#volume(folder).list(folder);
  }

  label(path: string): string {
    return this.#volume(path).label(path);
  }

  ignoredByGit(folder: string, files: string[]): string[] {
    return this.#volume(folder).git?.ignored(folder, files) ?? [];
  }

  askGit(top: string, args: string[]): string | undefined {
    return this.#volume(top).git?.ask(top, args);
  }

  readSetting(path: string): Uint8Array {
    return platform.readSetting(path);
  }

  previousOutput(path: string): Uint8Array | undefined {
    const { previous } = this.around;
    return previous?.resolve(path) === path ? previous.read(path) : undefined;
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

  /** The bytes of this method and the next two lie in the module's memory. */
  deliver(bytes: Uint8Array): void {
    this.delivery.output = bytes.slice();
  }

  deliverBuild(yaml: Uint8Array, json: Uint8Array): void {
    this.delivery.yaml = toText(yaml);
    this.delivery.resources = json.slice();
  }

  deliverFile(path: string, content: Uint8Array): void {
    this.delivery.files.push([path, content.slice()]);
  }

  /** What another method threw: its code, its message and its hints. */
  describe(error: unknown): string[] {
    const hints = error instanceof OversealError ? error.diagnostics.flatMap((each) => each.hints) : [];
    return [error instanceof OversealError ? error.code : "", reason(error), ...hints];
  }

  refusals(): number {
    return this.answers.refusals;
  }

  keys(): string {
    return keysAsJson([...this.around.keys, ...(this.around.machineKeys?.stored() ?? [])]);
  }

  keysFromCommands(recipient: string): string {
    const sources =
      this.#commandKeys.get(recipient) ?? keysAsJson(this.around.machineKeys?.fromCommands(recipient) ?? []);
    this.#commandKeys.set(recipient, sources);
    return sources;
  }

  /** No program is started for a run that is to be repeated. */
  unwrapWithGpg(message: string): Uint8Array | undefined {
    return this.refusals() > 0 ? undefined : this.around.machineKeys?.unwrapWithGpg(message);
  }

  unwrapKey(key: string, enc: string): Uint8Array | undefined {
    const { keyService, signal } = this.around;
    return this.answers.get(`unwrap ${key} ${enc}`, async () => {
      const dataKey = (await keyService?.unwrap?.(JSON.parse(key) as ServiceKey, enc, { signal })) ?? undefined;
      if (dataKey === undefined) return undefined;
      if (typeof dataKey === "string" || !isContent(dataKey)) throw fault("usage", "`unwrap` must give a Uint8Array");
      return dataKey;
    });
  }

  wrapKey(key: string, inMemory: Uint8Array): string | undefined {
    const { keyService, signal } = this.around;
    const dataKey = inMemory.slice();
    return this.answers.get(`wrap ${key} ${dataKey.join()}`, async () => {
      const enc = (await keyService?.wrap?.(JSON.parse(key) as ServiceKey, dataKey, { signal })) ?? undefined;
      if (enc !== undefined && (typeof enc !== "string" || enc === ""))
        throw fault("usage", "`wrap` must give a string");
      return enc;
    });
  }

  /** A repeated run must use the data key that an earlier one had wrapped. */
  keepSecret(purpose: string, inMemory: Uint8Array): Uint8Array {
    const secret = this.#newSecrets.get(purpose) ?? inMemory.slice();
    this.#newSecrets.set(purpose, secret);
    return secret;
  }

  /**
   * The folder that holds the source, if the caller has it, and its commit, if the caller knows that.
   * A plain file goes in there as `fileName`.
   */
  fetch(json: string, label: string, fileName: string): [folder: string, commit: string] | [] {
    const { remote, signal } = this.around;
    return this.answers.get(`remote ${json}`, async () => {
      const request = JSON.parse(json) as RemoteRequest;
      const given = await remote?.(request, { signal });
      if (given === undefined || given === null) return [];
      if (isContent(given) !== (request.kind === "file")) {
        throw fault("usage", "`remote` must give a string or bytes for a file, and a tree of files for a repository");
      }
      const asCheckout = (tree: Files | Checkout) => (isCheckout(tree) ? tree : { files: tree, commit: "" });
      const { files, links, commit }: Checkout = asCheckout(isContent(given) ? { [fileName]: given } : given);
      const volume = new MemoryVolume(files, { top: `${REMOTES}${this.#remotes.length}`, name: label, links });
      this.#remotes.push(volume);
      return [volume.cwd, commit];
    });
  }

  tags(json: string): string[] {
    const { remote, signal } = this.around;
    return this.answers.get(`tags ${json}`, async () => {
      if (!remote?.tags) throw fault("usage", "a range of versions needs a `remote` hook with the method `tags`");
      return remote.tags(JSON.parse(json) as RemoteRequest, { signal });
    });
  }

  #exchange(json: string): { status: number; headers: [string, string][]; body: Content } {
    const { http, signal } = this.around;
    return this.answers.get(`http ${json}`, async () => {
      const { delay, ...request } = JSON.parse(json) as HttpRequest & { delay: number };
      if (delay > 0) await new Promise((resolve) => setTimeout(resolve, delay));
      signal?.throwIfAborted();
      const { status, headers = {}, body } = (await http?.(request, { signal })) ?? {};
      if (status === undefined || !isContent(body)) throw fault("usage", "`http` must give a `status` and a `body`");
      return {
        status,
        headers:
          Symbol.iterator in headers ? Array.from(headers, ([name, value]) => [name, value]) : Object.entries(headers),
        body,
      };
    });
  }

  /** The status and the headers of the answer to a request, as JSON. */
  responseHead(request: string): string {
    const { status, headers } = this.#exchange(request);
    return JSON.stringify([status, headers]);
  }

  responseBody(request: string): Uint8Array {
    return toBytes(this.#exchange(request).body);
  }

  /** The secret's keys and values, as JSON. */
  secret(path: string, version?: string): string | undefined {
    const { placeholders, signal } = this.around;
    const request = version === undefined ? { path } : { path, version };
    return this.answers.get(`secret ${JSON.stringify(request)}`, async () => {
      const values = await placeholders?.(request, { signal });
      if (values === undefined || values === null) return undefined;
      if (typeof values !== "object" || Array.isArray(values) || isContent(values))
        throw fault("usage", "the hook must give an object");
      return JSON.stringify(values, secretValue);
    });
  }
}
