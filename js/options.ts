// Checks a caller's options, and splits them into what the core is asked and what surrounds the call.

import { platform } from "#platform";

import type { Call } from "./engine.ts";
import { fault } from "./fault.ts";
import type { Files, RenderOptions } from "./types.ts";
import { isContent, LayeredVolume, MemoryVolume, toBytes, type Volume } from "./volume.ts";

type Expectation = readonly [words: string, test: (value: unknown) => boolean, isRequired?: true];
export type Schema<Options> = Record<keyof Options, Expectation>;

export const SECRET_MODES = ["decrypt", "seal", "redact", "keep"];
export const STORES = ["yaml", "json", "dotenv", "ini", "binary"];
const LOAD_RESTRICTORS = ["LoadRestrictionsRootOnly", "LoadRestrictionsNone"];
const ORDERS = ["legacy", "none"];

export const TEXT: Expectation = ["a string", (value) => typeof value === "string"];
export const FLAG: Expectation = ["true or false", (value) => typeof value === "boolean"];
export const CONTENT: Expectation = ["a string or a Uint8Array", isContent];
export const OBJECT: Expectation = [
  "an object",
  (value) => typeof value === "object" && value !== null && !Array.isArray(value),
];
const HOOK: Expectation = ["a function", (value) => typeof value === "function"];

export function oneOf(choices: readonly string[]): Expectation {
  return [`one of ${choices.join(", ")}`, (value) => choices.some((choice) => choice === value)];
}

export function required([words, test]: Expectation): Expectation {
  return [words, test, true];
}

export function listOf([words, test]: Expectation): Expectation {
  return [`an array, each item ${words}`, (value) => Array.isArray(value) && value.every(test)];
}

export function recordOf([words, test]: Expectation): Expectation {
  return [`an object, each value ${words}`, (value) => OBJECT[1](value) && Object.values(value as object).every(test)];
}

export const SIGNAL: Expectation = [
  "an AbortSignal",
  (value) => OBJECT[1](value) && "throwIfAborted" in (value as object),
];

const KEY_SERVICE: Expectation = [
  "an object with the function `unwrap`, `wrap` or both",
  (value) => {
    const { unwrap, wrap } = (value ?? {}) as Record<string, unknown>;
    const given = [unwrap, wrap].filter((method) => method !== undefined);
    return given.length > 0 && given.every(HOOK[1]);
  },
];

export const SOURCE = { files: OBJECT, root: TEXT, keys: listOf(CONTENT), keyService: KEY_SERVICE, signal: SIGNAL };

export const RENDER: Schema<RenderOptions> = {
  ...SOURCE,
  secrets: oneOf(SECRET_MODES),
  ignoreMac: FLAG,
  strict: FLAG,
  loadRestrictor: oneOf(LOAD_RESTRICTORS),
  reorder: oneOf(ORDERS),
  kubeVersion: TEXT,
  apiVersions: listOf(TEXT),
  locked: FLAG,
  allowRemote: listOf(TEXT),
  remote: HOOK,
  placeholders: HOOK,
  http: HOOK,
  vault: recordOf(["a string", (value) => value === undefined || typeof value === "string"]),
};

/** No message quotes a value: it may be a key in the wrong place. */
function checkOptions(operation: string, options: object, schema: Record<string, Expectation>): void {
  if (!OBJECT[1](options)) throw fault("usage", `\`${operation}\` takes an object of options`);
  const names = Object.keys(schema);
  const stray = Object.keys(options).find((name) => !names.includes(name));
  if (stray !== undefined)
    throw fault("usage", `\`${operation}\` has no option \`${stray}\``, {
      hint: `the options are ${names.join(", ")}`,
    });
  for (const [name, [words, test, isRequired]] of Object.entries(schema)) {
    const value = (options as Record<string, unknown>)[name];
    if ((isRequired || value !== undefined) && !test(value)) throw fault("usage", `\`${name}\` must be ${words}`);
  }
}

/** A call that brings its own content, or names only URLs, has no use for the working folder. */
function readsWorkingFolder(operation: string, settings: Record<string, unknown>): boolean {
  if (["runFunction", "generateKey", "recipientsOf"].includes(operation) || settings.content !== undefined)
    return false;
  const isUrl = (path: unknown) => typeof path === "string" && /^([\w+.-]{2,}[:@]|github\.com\/)/i.test(path);
  return ![settings.path, settings.before, settings.after].some(isUrl);
}

export function volumeOf(files: Files | undefined, root: string | undefined): Volume {
  if (root === undefined) return new MemoryVolume(files ?? {});
  const disk = platform.disk(root);
  return files === undefined ? disk : new LayeredVolume(new MemoryVolume(files, { top: disk.cwd }), disk);
}

export function prepare<Options extends object>(operation: string, options: Options, schema: Schema<Options>): Call {
  checkOptions(operation, options, schema);
  const {
    files,
    root,
    keys = [],
    keyService,
    remote,
    placeholders,
    http,
    signal,
    ...settings
  }: RenderOptions = options;
  if (settings.vault && !http) throw fault("usage", "`vault` needs the hook `http`");
  const isHere = files === undefined && root === undefined && readsWorkingFolder(operation, settings);
  const volume = isHere ? platform.disk() : volumeOf(files, root);
  // The machine's keys go only with its own files: a server that renders a stranger's decrypts nothing by accident.
  const machineKeys = files === undefined && (isHere || root !== undefined) ? platform.keys : undefined;
  const given = keys.map((key, index) => ({ label: `keys[${index}]`, content: toBytes(key) }));
  return {
    operation,
    settings,
    around: { volume, keys: given, machineKeys, keyService, remote, placeholders, http, signal },
  };
}
