import assert from "node:assert/strict";
import { copyFileSync, readFileSync, symlinkSync } from "node:fs";
import { createRequire } from "node:module";
import { join } from "node:path";
import { test } from "node:test";
import { gzipSync } from "node:zlib";

import { build, buildFiles, decrypt, encrypt, generateKey, OversealError, pack } from "overseal";

import {
  configMap,
  needs,
  PASSWORD,
  project,
  rejection,
  run,
  SECRET,
  SECRET_VALUES,
  SHOP,
  success,
  tree,
} from "./support.js";

const key = await generateKey();
const keys = [key.identity];

const plain = {
  "base/kustomization.yaml":
    "resources: [map.yaml, secret.yaml]\nconfigMapGenerator:\n- {name: logo, files: [logo.bin]}\n",
  "base/map.yaml": configMap("map", "greeting: héllo 😀"),
  "base/logo.bin": Uint8Array.of(0, 159, 146, 150),
  "base/secret.yaml": SECRET,
  "prod/kustomization.yaml": "namePrefix: prod-\nnamespace: shop\nresources: [../base]\n",
};
const secret = await encrypt({
  content: SECRET,
  path: "secret.yaml",
  recipients: [key.recipient],
  encryptedRegex: SECRET_VALUES,
});
const files = { ...plain, "base/secret.yaml": secret };
const path = "prod";

test("an encrypted tree gives what kustomize makes of the clear one", needs("kustomize"), async () => {
  const expected = success(run("kustomize", ["build", path], { cwd: tree(plain) }));
  assert.equal((await build({ files, path, keys })).yaml, expected);
  assert.equal((await build({ files: new Map(Object.entries(files)), path, keys })).yaml, expected);
  assert.equal((await build({ root: tree(files), path, keys })).yaml, expected);
});

test("`resources` behaves as any other property, though it is parsed late", async () => {
  const [result, other] = [await build({ files, path, keys }), await build({ files: plain, path: "base" })];
  assert.equal({ ...result }.resources.at(-1).metadata.name, "prod-db");
  assert.equal(result.resources, result.resources);
  assert.deepEqual(structuredClone(result), JSON.parse(JSON.stringify(result)));
  other.resources = [];
  assert.deepEqual(other.resources, []);
});

test("resources are plain objects, and warnings come with them", async () => {
  const { resources, diagnostics } = await build({ files, path, keys });
  const metadata = { name: "prod-db", namespace: "shop" };
  assert.deepEqual(resources.at(-1), {
    apiVersion: "v1",
    kind: "Secret",
    metadata,
    stringData: { password: PASSWORD },
  });
  assert.deepEqual(diagnostics, []);

  const dated = { ...plain, "prod/kustomization.yaml": "bases: [../base]\n" };
  assert.deepEqual(
    (await build({ files: dated, path })).diagnostics.map(({ severity }) => severity),
    ["warning"],
  );
  await rejection(build({ files: dated, path, strict: true }), "strict");
});

test("only `decrypt` gives clear text", async () => {
  assert.match((await build({ files, path, secrets: "redact" })).yaml, /password: REDACTED/);
  assert.match((await build({ files, path, secrets: "keep" })).yaml, /password: ENC\[/);
  const sealed = (await build({ files, path, keys, secrets: "seal" })).yaml.split("\n---\n").at(-1);
  assert.match(sealed, /password: ENC\[/);
  assert.match(await decrypt({ content: sealed, keys }), new RegExp(`name: prod-db[^]*password: ${PASSWORD}`));
});

test("a failure carries its place and the chain of overlays", async () => {
  const broken = { ...plain, "base/kustomization.yaml": "resources:\n- map.yaml\n- absent.yaml\n" };
  const { diagnostics, message } = await rejection(build({ files: broken, path }), "file-not-found");
  const [{ place, trace }] = diagnostics;
  assert.deepEqual([place.file, place.line, trace[0].file], ["base/kustomization.yaml", 3, "prod/kustomization.yaml"]);
  assert.match(message, /absent\.yaml[^]*base\/kustomization\.yaml:3/);
});

test("wrong options are refused by name", async () => {
  const refused = async (options, expected) =>
    assert.match((await rejection(build(options), "usage")).message, expected);
  await refused(undefined, /object of options/);
  await refused({ files, key: "x" }, /no option `key`/);
  await refused({ files, secrets: "hide" }, /`secrets` must be one of decrypt/);
  await refused({ files: { "a.yaml": 1 } }, /`a.yaml` must be a string/);
  await refused({ files: { "../a.yaml": "" } }, /`..\/a.yaml`/);
  await refused({ files: { a: "", "a/b": "" } }, /clashes/);
});

test("an option that is `undefined` counts as absent", async () => {
  const unset = ["root", "signal", "secrets", "remote", "http", "vault", "allowRemote", "locked", "reorder", "mask"];
  const options = Object.fromEntries(unset.map((name) => [name, undefined]));
  assert.equal((await build({ ...options, files, path, keys })).yaml, (await build({ files, path, keys })).yaml);
});

test("`root` is left by no path or link", async () => {
  const outer = tree({
    "outside/kustomization.yaml": "resources: [map.yaml]\n",
    "outside/map.yaml": configMap("map"),
    "root/up/kustomization.yaml": "resources: [../../outside]\n",
    "root/link/kustomization.yaml": "resources: [map.yaml]\n",
  });
  symlinkSync("../../outside/map.yaml", join(outer, "root/link/map.yaml"));
  for (const path of ["up", "link", "../outside"]) {
    await rejection(build({ root: join(outer, "root"), path, loadRestrictor: "LoadRestrictionsNone" }), "outside-root");
  }
  assert.match(
    (await build({ root: outer, path: "root/link", loadRestrictor: "LoadRestrictionsNone" })).yaml,
    /name: map/,
  );
});

test("`files` lie over `root`", async () => {
  const over = { "generated/kustomization.yaml": "resources: [../base]\n", "base/map.yaml": configMap("replaced") };
  const { resources } = await build({ root: tree(plain), files: over, path: "generated" });
  assert.deepEqual(resources.map(({ metadata }) => metadata.name.slice(0, 4)).sort(), ["db", "logo", "repl"]);
});

test("without `files` or `root`, a path starts at the working folder", async (t) => {
  const before = process.cwd();
  t.after(() => process.chdir(before));
  process.chdir(join(tree(plain), "prod"));
  assert.equal((await build({ path: "." })).yaml, (await build({ files: plain, path })).yaml);
});

test("an overlay that is given as the root is told the way out", async () => {
  const error = await rejection(build({ root: join(tree(plain), "prod") }), "outside-root");
  assert.match(error.message, /`root`.*`path`/);
});

test("a sealed file keeps its bytes until its resource changes", async () => {
  const options = { files, path, keys, secrets: "seal" };
  const { files: previous } = await buildFiles(options);
  const name = "v1_secret_prod-db.yaml";
  assert.match(await decrypt({ content: previous[name], keys }), new RegExp(PASSWORD));
  assert.deepEqual((await buildFiles({ ...options, previous })).files, previous);
  const moved = { ...files, "prod/kustomization.yaml": files["prod/kustomization.yaml"].replace("shop", "mall") };
  assert.notEqual((await buildFiles({ ...options, files: moved, previous })).files[name], previous[name]);
});

test("pack gives the files of a kpt package, and then none", async () => {
  const { files: added } = await pack({ files, overlays: [path] });
  assert.match(added.Kptfile, /exec: overseal/);
  await rejection(pack({ files, check: true }), "pack-stale");
  assert.deepEqual((await pack({ files: { ...files, ...added } })).files, {});
});

test("the machine's keys go with `root`, and never with `files`", async (t) => {
  process.env.SOPS_AGE_KEY = key.identity;
  t.after(() => delete process.env.SOPS_AGE_KEY);
  assert.match((await build({ root: tree(files), path })).yaml, new RegExp(PASSWORD));
  await rejection(build({ files, path }), "sops-no-key");
  await rejection(build({ root: tree(files), files: {}, path }), "sops-no-key");
  await rejection(decrypt({ content: secret }), "sops-no-key");
});

test("`import` and `require` share one error class", () => {
  assert.equal(createRequire(import.meta.url)("overseal").OversealError, OversealError);
});

test("`import` gives Node the names that it gives a bundler", async () => {
  assert.deepEqual(Object.keys(await import("overseal")), Object.keys(await import("../../dist/node.mjs")));
});

test("a plain build loads neither the embedded module nor what unpacks it", () => {
  const entry = join(project, "dist/node.cjs");
  const script = `
    const { build } = require(${JSON.stringify(entry)});
    build({ root: ${JSON.stringify(SHOP)}, path: "overlays/prod", secrets: "keep" }).then(() => {
      const loaded = [...process.moduleLoadList, ...Object.keys(require.cache)];
      console.log(loaded.filter((name) => /wasm\\.cjs$|NativeModule (zlib|child_process)$|node\\.cjs$/.test(name)).join());
    });`;
  assert.equal(success(run("node", ["main.cjs"], { cwd: tree({ "main.cjs": script }) })), `${entry}\n`);
});

test("the example builds, seals and encrypts with the small module alone", () => {
  const lean = tree();
  for (const name of ["node.cjs", "error.cjs", "overseal.wasm.cjs"])
    copyFileSync(join(project, "dist", name), join(lean, name));
  const script = `
    const { build, encrypt, explain, generateKey } = require("./node.cjs");
    const options = { root: ${JSON.stringify(SHOP)}, path: "overlays/prod" };
    (async () => {
      await explain(options).catch((error) => console.log(error.code));
      for (const secrets of ["decrypt", "seal", "redact", "keep"]) await build({ ...options, secrets, mask: true });
      await encrypt({ content: "a: b", path: "a.yaml", recipients: [(await generateKey()).recipient] });
    })();`;
  const env = { SOPS_AGE_KEY_FILE: join(project, "examples/demo-key.txt") };
  assert.equal(success(run("node", ["--eval", script], { cwd: lean, env })), "io\n");
});

test("the small module is at most 700 KB gzipped", needs("wasm-opt"), () => {
  const { length } = gzipSync(readFileSync(join(project, "dist/overseal.wasm")));
  assert.ok(length <= 700_000, `${length} bytes`);
});
