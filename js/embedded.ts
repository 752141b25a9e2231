// The modules as scripts, which every bundler follows. Each is gzipped and in base64; scripts/bundle.ts writes them.

import type { ModuleName } from "./platform.ts";

export async function embedded(name: ModuleName): Promise<string> {
  return (await (name === "small" ? import("embedded:overseal") : import("embedded:overseal-full"))).default;
}
