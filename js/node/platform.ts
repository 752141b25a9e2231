import { readFileSync } from "node:fs";
import { join } from "node:path";

import type { Platform } from "../platform.ts";
import { Disk } from "./disk.ts";
import { machineKeys } from "./keys.ts";

export const platform: Platform = {
  readModule: (name) => Promise.resolve(readFileSync(join(__dirname, `${name}.wasm`))),
  machine: (root) => ({ volume: new Disk(root, root), machineKeys }),
};
