// Turns js/ into the files of the npm package.

import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";

import { build, type BuildOptions, type Plugin } from "esbuild";

import { bindingsFolder, type Feature, root } from "./wasm.ts";

const { version } = JSON.parse(readFileSync(join(root, "package.json"), "utf8")) as { version: string };

/** Serves `glue:FEATURE`: wasm-bindgen's script inside a function, whose argument is in scope for the imports. */
const glue: Plugin = {
  name: "glue",
  setup(bundler) {
    bundler.onResolve({ filter: /^glue:/ }, ({ path }) => ({ path: path.slice("glue:".length), namespace: "glue" }));
    bundler.onLoad({ filter: /./, namespace: "glue" }, ({ path }) => {
      const script = readFileSync(join(bindingsFolder(path as Feature), "overseal_wasm.js"), "utf8");
      return { contents: `export default function bind(shell) {\n${script}\nreturn wasm_bindgen;\n}` };
    });
  },
};

function bundle(entry: string, outfile: string, options: BuildOptions): Promise<unknown> {
  // Without a document, the glue does not look for the page's script.
  const define = { VERSION: JSON.stringify(version), document: "undefined" };
  return build({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile,
    bundle: true,
    target: "es2022",
    plugins: [glue],
    define,
    ...options,
  });
}

function write(path: string, text: string): void {
  writeFileSync(join(root, "dist", path), `${text}\n`);
}

export async function bundlePackage(): Promise<void> {
  // Node gets CommonJS, which starts sooner, and which `import` can share with `require`: one engine, one error class.
  await bundle("js/index.ts", "dist/node.cjs", { platform: "node" });
  await bundle("js/cli/main.ts", "dist/cli.js", { platform: "node", banner: { js: "#!/usr/bin/env node" } });
  await bundle("js/index.ts", "dist/browser.mjs", { format: "esm" });
  chmodSync(join(root, "dist/cli.js"), 0o755);
  write("package.json", JSON.stringify({ type: "commonjs", sideEffects: false }));
  write("node.mjs", 'export * from "./node.cjs";');

  rmSync(join(root, "dist/types"), { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "--project", "tsconfig.package.json"], { cwd: root, stdio: "inherit" });
  write("types/index.d.mts", 'export * from "./index.js";');
}
