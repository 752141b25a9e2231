import { gunzipSync } from "node:zlib";

import { embedded } from "../embedded.ts";
import type { Platform } from "../platform.ts";
import { Disk, readFile } from "./disk.ts";
import { machineKeys } from "./keys.ts";

const WIDER_ROOT = "give a `root` that holds the bases too, and name the overlay in `path`";

export const platform: Platform = {
  readModule: async (name) => gunzipSync(Buffer.from(await embedded(name), "base64"), { chunkSize: 1 << 20 }),
  disk: (root) => new Disk(root ?? ".", root, WIDER_ROOT),
  keys: machineKeys,
  readSetting: (path) => readFile(path),
};
