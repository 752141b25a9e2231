// Checks a caller's options, and splits them into what the core is asked and what surrounds the call.

import { platform } from "#platform";

import type { Request } from "./engine.ts";
import { fault } from "./fault.ts";
import type { Surroundings } from "./host.ts";
import type { RenderOptions } from "./types.ts";
import { isContent, MemoryVolume, toText } from "./volume.ts";

type Expectation = readonly [words: string, test: (value: unknown) => boolean, isRequired?: true];
export type Schema<Options> = Record<keyof Options, Expectation>;

export const SECRET_MODES = ["decrypt", "seal", "redact", "keep"];
export const STORES = ["yaml", "json", "dotenv", "ini", "binary"];
export const LOAD_RESTRICTORS = ["LoadRestrictionsRootOnly", "LoadRestrictionsNone"];
export const ORDERS = ["legacy", "none"];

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

export const SOURCE = { files: OBJECT, root: TEXT, keys: listOf(CONTENT) };

export const RENDER: Schema<RenderOptions> = {
  ...SOURCE,
  secrets: oneOf(SECRET_MODES),
  ignoreMac: FLAG,
  strict: FLAG,
  loadRestrictor: oneOf(LOAD_RESTRICTORS),
  reorder: oneOf(ORDERS),
  remote: HOOK,
  placeholders: HOOK,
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

/** The machine's keys go only with its files: a server that renders a stranger's `files` decrypts nothing by accident. */
export function prepare<Options extends object>(
  operation: string,
  options: Options,
  schema: Schema<Options>,
): [Request, Surroundings] {
  checkOptions(operation, options, schema);
  const { files, root, keys = [], remote, placeholders, ...settings }: RenderOptions = options;
  if (files !== undefined && root !== undefined) throw fault("usage", "give `files` or `root`, not both");
  const place = root === undefined ? { volume: new MemoryVolume(files ?? {}) } : platform.machine(root);
  const given = keys.map((key, index) => ({ label: `keys[${index}]`, text: toText(key) }));
  return [
    { ...settings, operation },
    { ...place, keys: given, remote, placeholders },
  ];
}
