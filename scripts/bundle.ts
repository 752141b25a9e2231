// Turns js/ into the files of the npm package.

import { execFileSync } from "node:child_process";
import { chmodSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { build, type BuildOptions, type Plugin } from "esbuild";

import { bindingsFolder, type Feature, MODULES, root } from "./wasm.ts";

/** Serves `glue:FEATURE`: wasm-bindgen's script inside a function, whose argument is in scope for the imports. */
const glue: Plugin = {
  name: "glue",
  setup(bundler) {
    bundler.onResolve({ filter: /^glue:/ }, ({ path }) => ({ path: path.slice("glue:".length), namespace: "glue" }));
    bundler.onLoad({ filter: /./, namespace: "glue" }, ({ path }) => {
      const script = readFileSync(join(bindingsFolder(path as Feature), "overseal_wasm.js"), "utf8");
      // It must not look for the page's script, nor touch the globals for which Node loads its own HTTP client.
      return {
        contents: `export default function bind(shell, document, Request, Response) {\n${script}\nreturn wasm_bindgen;\n}`,
      };
    });
  },
};

/** Serves `embedded:NAME` as the script that holds NAME.wasm, and keeps it a file of its own, to be loaded on demand. */
const embedded: Plugin = {
  name: "embedded",
  setup(bundler) {
    bundler.onResolve({ filter: /^embedded:/ }, ({ path }) => ({
      path: `./${path.slice("embedded:".length)}.wasm.cjs`,
      external: true,
    }));
  },
};

/** Makes all of Node's entries share one error class, so that `instanceof` holds across `import` and `require`. */
const sharedError: Plugin = {
  name: "shared-error",
  setup(bundler) {
    bundler.onResolve({ filter: /\/error\.ts$/ }, () => ({ path: "./error.cjs", external: true }));
  },
};

/** The functions that js/ takes from those of Node's modules that need milliseconds to load. */
const SELDOM_USED: Record<string, string[]> = {
  "node:child_process": ["execFile", "spawnSync"],
  "node:fs/promises": ["mkdtemp", "readFile", "rm"],
  "node:zlib": ["gunzipSync"],
};

/** Loads each of those modules at its first call, which only CommonJS can do. */
const lazyModules: Plugin = {
  name: "lazy-modules",
  setup(bundler) {
    bundler.onResolve({ filter: /^node:/ }, ({ path, namespace }) =>
      path in SELDOM_USED && namespace !== "lazy" ? { path, namespace: "lazy" } : { path, external: true },
    );
    bundler.onLoad({ filter: /./, namespace: "lazy" }, ({ path }) => {
      const forward = (name: string) => `export const ${name} = (...args) => require("${path}").${name}(...args);`;
      return { contents: SELDOM_USED[path]?.map(forward).join("\n") };
    });
  },
};

function bundle(entry: string, outfile: string, { plugins = [], ...options }: BuildOptions): Promise<unknown> {
  return build({
    absWorkingDir: root,
    entryPoints: [entry],
    outfile: `dist/${outfile}`,
    bundle: true,
    target: "es2022",
    plugins: [glue, embedded, ...plugins],
    ...options,
  });
}

function write(path: string, text: string): void {
  writeFileSync(join(root, "dist", path), `${text}\n`);
}

/**
 * What Node imports: the CommonJS entry, which starts sooner than node.mjs. Node would scan all of that for its exports,
 * so a script of one line stands between them.
 */
function writeImportEntry(): void {
  const names = Object.keys(createRequire(import.meta.url)(join(root, "dist/node.cjs")) as object);
  write("node-import.cjs", 'exports.api = require("./node.cjs");');
  write("node-import.mjs", `import { api } from "./node-import.cjs";\nexport const { ${names.join(", ")} } = api;`);
}

export async function bundlePackage(): Promise<void> {
  // Jest runs CommonJS where `import()` does not work.
  const supported = { "dynamic-import": false };
  // Only the `module` that Node itself makes has a `path`.
  const commonJs = { platform: "node", supported, define: { PACKAGE_FOLDER: "module.path" } } as const;
  await bundle("js/error.ts", "error.cjs", commonJs);
  for (const [entry, name] of [
    ["js/index.ts", "node"],
    ["js/node/index.ts", "hooks"],
  ] as const) {
    await bundle(entry, `${name}.cjs`, { ...commonJs, plugins: [sharedError, lazyModules] });
    await bundle(entry, `${name}.mjs`, { platform: "node", format: "esm", plugins: [sharedError] });
  }
  writeImportEntry();
  const banner = { js: "#!/usr/bin/env node" };
  await bundle("js/cli/main.ts", "cli.js", { ...commonJs, banner, plugins: [lazyModules] });
  await bundle("js/index.ts", "browser.mjs", { format: "esm" });
  await bundle("js/browser/embedded.ts", "browser-embedded.mjs", { format: "esm" });
  for (const { output } of [MODULES.small, MODULES.full]) {
    const base64 = gzipSync(readFileSync(join(root, output))).toString("base64");
    writeFileSync(join(root, `${output}.cjs`), `module.exports = "${base64}";\n`);
  }
  chmodSync(join(root, "dist/cli.js"), 0o755);
  write("package.json", JSON.stringify({ type: "commonjs", sideEffects: false }));

  rmSync(join(root, "dist/types"), { recursive: true, force: true });
  const tsc = createRequire(import.meta.url).resolve("typescript/bin/tsc");
  execFileSync(process.execPath, [tsc, "--project", "tsconfig.package.json"], { cwd: root, stdio: "inherit" });
  for (const folder of ["types", "types/node"]) write(`${folder}/index.d.mts`, 'export * from "./index.js";');
}
