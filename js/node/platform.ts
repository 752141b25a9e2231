import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { gunzipSync } from "node:zlib";

import { embedded } from "../embedded.ts";
import type { ModuleName, Platform } from "../platform.ts";
import { Disk, readFile } from "./disk.ts";
import { machineKeys } from "./keys.ts";

const WIDER_ROOT = "give a `root` that holds the bases too, and name the overlay in `path`";

/** The package's own folder, unless a bundler has moved this script. scripts/bundle.ts defines it. */
declare const PACKAGE_FOLDER: string | undefined;

/** A module's file loads far sooner than the script that holds it, but bundlers leave the file behind. */
async function readModule(name: ModuleName): Promise<Uint8Array<ArrayBuffer>> {
  const fileName = name === "small" ? "overseal.wasm" : "overseal-full.wasm";
  const file = typeof PACKAGE_FOLDER === "string" && join(PACKAGE_FOLDER, fileName);
  if (file && existsSync(file)) return readFileSync(file);
  return gunzipSync(Buffer.from(await embedded(name), "base64"), { chunkSize: 1 << 20 });
}

export const platform: Platform = {
  readModule,
  disk: (root) => new Disk(root ?? ".", root, WIDER_ROOT),
  keys: machineKeys,
  readSetting: (path) => readFile(path),
};
