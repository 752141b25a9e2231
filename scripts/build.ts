// Builds the parts that are named, or all of them.
//
//     npm run build -- [package] [playground] [kpt]

import { join } from "node:path";

import { bundlePackage } from "./bundle.ts";
import { buildModule, root } from "./wasm.ts";

const PARTS: Record<string, () => unknown> = {
  /** dist/ */
  async package() {
    buildModule("small");
    buildModule("full");
    await bundlePackage();
  },
  /** www/dist/, from the package */
  async playground() {
    const vite = await import("vite");
    await vite.build({ root: join(root, "www"), logLevel: "warn" });
  },
  /** functions/dist/overseal.wasm */
  kpt: () => buildModule("kpt"),
};

const named = process.argv.slice(2);
for (const name of named.length > 0 ? named : Object.keys(PARTS)) {
  const part = PARTS[name];
  if (!part) throw new Error(`unknown part \`${name}\`; the parts are ${Object.keys(PARTS).join(", ")}`);
  await part();
}
