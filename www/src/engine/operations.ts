// What a worker does for the page, in terms of the npm package. Each operation gets its input and the files.

import * as overseal from "overseal";

import { keyFiles } from "../workspace/sensitive.ts";
import { mayHoldClusters } from "../workspace/targets.ts";
import type { Files } from "../workspace/workspace.ts";
import { check } from "./check.ts";
import { changes, compare } from "./compare.ts";
import { layers, render } from "./render.ts";
import { trace } from "./trace.ts";

/** A new file follows the `.sops.yaml` among the files. It comes with what it still shows of secrets. */
async function encryptNew(options: overseal.EncryptOptions & { path: string }, files: Files) {
  const encrypted = await overseal.encrypt({ ...options, files });
  const clear = await overseal.clearSecrets({
    files: new Map(files).set(options.path, encrypted),
    paths: [options.path],
  });
  return { encrypted, clear };
}

/** Key files are never shared, so they need no warning. */
async function clearSecrets(_: undefined, files: Files): Promise<overseal.Diagnostic[]> {
  const hidden = new Set(keyFiles(files));
  // Given a folder, the engine would pass over templates and vendored files.
  return overseal.clearSecrets({ files, paths: [...files.keys()].filter((path) => !hidden.has(path)) });
}

export const operations = {
  render,
  trace,
  compare,
  changes,
  layers,
  check,
  clusters: async (_: undefined, files: Files) => (mayHoldClusters(files) ? overseal.findClusters({ files }) : []),
  /** Has the full module loaded. */
  prepare: () => overseal.findClusters({ files: {} }),
  clearSecrets,
  encryptNew,
  decrypt: (options: overseal.DecryptOptions) => overseal.decrypt(options),
  encrypt: (options: overseal.EncryptOptions) => overseal.encrypt(options),
  generateKey: () => overseal.generateKey(),
  recipientsOf: (key: string) => overseal.recipientsOf(key),
};
