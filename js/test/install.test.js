// Uses the package as a stranger does: packed, and installed outside the checkout.

import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { build as bundle, createServer } from "vite";

import { launch, serve } from "../../scripts/browser.ts";
import { installPackage, needs, OFFLINE, overseal, project, readTree, run, SHOP, success, tree } from "./support.js";

const keyFile = join(project, "examples/demo-key.txt");
const options = JSON.stringify({ files: readTree(SHOP), path: "overlays/prod", keys: [readFileSync(keyFile, "utf8")] });
const expected = success(overseal(["build", join(SHOP, "overlays/prod"), "--key", keyFile]));

const TYPED = `import { build, decrypt, type Diagnostic, OversealError } from "overseal";
import { git, http } from "overseal/node";
export const unset = () => build({ path: undefined, keys: undefined, signal: undefined, remote: git, http });
export async function names(): Promise<string[] | Diagnostic[] | Uint8Array> {
  try {
    // @ts-expect-error: no such mode
    await build({ secrets: "hide" });
    return (await build({ files: { a: new Uint8Array() }, remote: async ({ url }) => url })).resources.map((r) => r.metadata.name);
  } catch (error) {
    return error instanceof OversealError ? error.diagnostics : decrypt({ content: "", encoding: "bytes" });
  }
}`;

const cwd = tree({
  "package.json": "{}",
  "use.mjs": `import { build } from "overseal"; process.stdout.write((await build(${options})).yaml);`,
  "use.cjs": `require("overseal").build(${options}).then(({ yaml }) => process.stdout.write(yaml));`,
  "typed.mts": TYPED,
  "typed.cts": TYPED,
  "released.mts": readFileSync(join(project, "js/test/released.ts")),
  "index.html": '<script type="module" src="page.js"></script>',
  "page.js": `import { build } from "overseal"; build(${options}).then(({ yaml }) => (window.yaml = yaml));`,
});

installPackage(cwd);

test("it renders the example through import, require and npx", () => {
  assert.match(expected, /kind: Secret/);
  assert.doesNotMatch(expected, /ENC\[/);
  assert.equal(success(run("node", ["use.mjs"], { cwd })), expected);
  assert.equal(success(run("node", ["use.cjs"], { cwd })), expected);
  assert.equal(
    success(run("npx", ["overseal", "build", join(SHOP, "overlays/prod"), "--key", keyFile], { cwd, env: OFFLINE })),
    expected,
  );
});

test("a program that uses the whole API of the first release still runs", () => {
  const tsx = join(project, "node_modules/.bin/tsx");
  success(run(tsx, ["released.mts"], { cwd }));
});

test("it brings no other package", () => {
  const { packages } = JSON.parse(readFileSync(join(cwd, "package-lock.json"), "utf8"));
  assert.deepEqual(Object.keys(packages), ["", "node_modules/overseal"]);
});

test("a strict TypeScript consumer compiles, with no types of Node or the DOM", () => {
  const tsc = (...args) =>
    success(run(join(project, "node_modules/.bin/tsc"), ["--strict", "--noEmit", "--lib", "es2022", ...args], { cwd }));
  tsc("--module", "node16", "--exactOptionalPropertyTypes", "typed.mts", "typed.cts", "released.mts");
  tsc("--module", "preserve", "typed.mts");
});

test("it renders the example in a Vite build, and under Vite's own server", needs("chromium"), async (t) => {
  await bundle({ root: cwd, logLevel: "error" });
  const built = await serve(cwd);
  const live = await (
    await createServer({ root: cwd, logLevel: "error", server: { host: "127.0.0.1", port: 0 } })
  ).listen();
  const browser = await launch();
  t.after(() => Promise.all([browser.close(), built.close(), live.close()]));
  for (const url of [built.url, live.resolvedUrls.local[0]]) {
    const page = await browser.newPage();
    await page.goto(url);
    assert.equal(await (await page.waitForFunction("window.yaml")).jsonValue(), expected);
  }
});
