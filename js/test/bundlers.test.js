// Bundles a program that uses both modules, and runs it with node_modules removed.

import assert from "node:assert/strict";
import { cpSync, readFileSync, renameSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { promisify } from "node:util";

import * as esbuild from "esbuild";
import * as vite from "vite";
import webpack from "webpack";

import { launch, serve } from "../../scripts/browser.ts";
import { chart, installPackage, needs, project, readTree, run, SHOP, success, tree } from "./support.js";

const keys = [readFileSync(join(project, "examples/demo-key.txt"), "utf8")];
const charted = { "kustomization.yaml": "helmCharts: [{name: web, releaseName: shop}]", ...chart("charts/web") };
const RENDER = `async function render() {
  const shop = await build(${JSON.stringify({ files: readTree(SHOP), path: "overlays/prod", keys })});
  return shop.yaml + (await build({ files: ${JSON.stringify(charted)} })).yaml;
}`;
const PRINT = `${RENDER}\nrender().then((yaml) => console.log(yaml, typeof http));`;
const EXPECTED = /password: demo-prod-database-password[^]*greeting: hello/;

const cwd = tree({
  "package.json": "{}",
  "main.mjs": `import { build } from "overseal";\nimport { http } from "overseal/node";\n${PRINT}`,
  "main.cjs": `const { build } = require("overseal");\nconst { http } = require("overseal/node");\n${PRINT}`,
  "page.js": `import { build } from "overseal";\n${RENDER}\nrender().then((yaml) => (window.yaml = yaml));`,
});
installPackage(cwd);

/** `bundle` fills the folder that it is given, which lies outside the project, and names the script in it. */
async function assertRuns(bundle) {
  const folder = tree();
  const script = await bundle(folder);
  // A bundle may name the package by its absolute path.
  const [modules, aside] = [join(cwd, "node_modules"), join(tree(), "aside")];
  renameSync(modules, aside);
  try {
    assert.match(success(run("node", [script], { cwd: folder })), EXPECTED);
  } finally {
    renameSync(aside, modules);
  }
}

async function runWebpack(config) {
  const stats = await promisify(webpack)({
    context: cwd,
    mode: "production",
    optimization: { minimize: false },
    performance: false,
    ...config,
  });
  assert.deepEqual([stats.compilation.errors, stats.compilation.warnings], [[], []]);
}

for (const entry of ["main.mjs", "main.cjs"]) {
  for (const [format, script] of [
    ["esm", "out.mjs"],
    ["cjs", "out.cjs"],
  ]) {
    test(`esbuild bundles ${entry} as ${format}`, () =>
      assertRuns(async (folder) => {
        const options = { absWorkingDir: cwd, entryPoints: [entry], bundle: true, platform: "node", format };
        await esbuild.build({ ...options, outfile: join(folder, script) });
        return script;
      }));
  }

  test(`ncc bundles ${entry}`, () =>
    assertRuns((folder) => {
      success(run(join(project, "node_modules/.bin/ncc"), ["build", entry, "--no-cache", "--out", folder], { cwd }));
      return entry.replace("main", "index");
    }));
}

test("webpack bundles it for Node", () =>
  assertRuns(async (path) => {
    await runWebpack({ entry: "./main.mjs", target: "node", output: { path } });
    return "main.js";
  }));

test("Vite bundles it for Node", () =>
  assertRuns(async (outDir) => {
    await vite.build({ root: cwd, logLevel: "error", ssr: { noExternal: true }, build: { ssr: "main.mjs", outDir } });
    return "main.mjs";
  }));

test("esbuild and webpack bundle it for a browser", needs("chromium"), async (t) => {
  const browser = await launch();
  t.after(() => browser.close());
  const bundlers = [
    (path) =>
      esbuild.build({ absWorkingDir: cwd, entryPoints: ["page.js"], bundle: true, outfile: join(path, "main.js") }),
    (path) => runWebpack({ entry: "./page.js", output: { path } }),
  ];
  for (const bundle of bundlers) {
    const site = tree({ "dist/index.html": '<script src="main.js"></script>' });
    await bundle(join(site, "dist"));
    const server = await serve(site);
    t.after(() => server.close());
    const page = await browser.newPage();
    await page.goto(server.url);
    assert.match(await (await page.waitForFunction("window.yaml")).jsonValue(), EXPECTED);
  }
});

test("a caller may hand in the modules", () => {
  const lean = tree();
  for (const name of ["node.cjs", "error.cjs"]) cpSync(join(project, "dist", name), join(lean, name));
  const [small, full] = ["overseal.wasm", "overseal-full.wasm"].map(
    (name) => `require("node:fs").readFileSync(${JSON.stringify(join(cwd, "node_modules/overseal/dist", name))})`,
  );
  for (const modules of [
    `{ small: ${small}, full: async () => ${full} }`,
    `{ full: new WebAssembly.Module(${full}) }`,
  ]) {
    const script = `const { build, setModules } = require("./node.cjs"); setModules(${modules}); ${PRINT}`;
    assert.match(success(run("node", [], { cwd: lean, input: script })), EXPECTED);
  }
});
