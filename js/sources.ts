// Lets a caller hand in the WebAssembly modules.

import { full, small } from "./modules.ts";
import type { ModuleSources } from "./types.ts";

/**
 * Supplies `overseal/overseal.wasm` as `small` and `overseal/overseal-full.wasm` as `full`, in place of the package's
 * own way to find them. `full` alone serves every call.
 */
export function setModules(sources: ModuleSources): void {
  small.setSource(sources.small);
  full.setSource(sources.full);
}
