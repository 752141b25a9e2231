import assert from "node:assert/strict";
import { test } from "node:test";
import { setImmediate } from "node:timers/promises";

import { build } from "overseal";

import { configMap, PASSWORD, rejection, tree, VENDORED } from "./support.js";

const including = (...entries) => ({
  "kustomization.yaml": `resources:\n${entries.map((entry) => `- ${entry}\n`).join("")}`,
});

const SOURCES = {
  "git https://example.com/org/apps.git v1": {
    "web/kustomization.yaml": "resources:\n- map.yaml\n- ssh://git@example.com/org/platform.git\n",
    "web/map.yaml": configMap("web"),
  },
  "git ssh://git@example.com/org/platform.git": { ...including("map.yaml"), "map.yaml": configMap("platform") },
  "file https://example.com/one.yaml": configMap("one"),
};

test("remote bases come from the hook, which is asked once for each", async () => {
  const asked = [];
  async function remote({ kind, url, ref }) {
    const name = [kind, url, ref].filter(Boolean).join(" ");
    asked.push(name);
    await setImmediate();
    return SOURCES[name];
  }
  const files = including("https://example.com/org/apps.git//web?ref=v1", "https://example.com/one.yaml");
  const { resources } = await build({ files, remote });
  assert.deepEqual(
    resources.map(({ metadata }) => metadata.name),
    ["one", "platform", "web"],
  );
  assert.deepEqual(asked.sort(), Object.keys(SOURCES).sort());
});

test("a hook may call the package, and builds may overlap", async () => {
  const remote = async ({ url }) =>
    (await build({ files: { ...including("a.yaml"), "a.yaml": configMap(/(\w+)\.yaml/.exec(url)[1]) } })).yaml;
  const names = ["x", "yy", "zzz"];
  const results = await Promise.all(
    names.map((name) => build({ files: including(`https://example.com/${name}1.yaml`), remote })),
  );
  assert.deepEqual(
    results.map(({ resources }) => resources[0].metadata.name),
    ["x1", "yy1", "zzz1"],
  );
});

test("a remote that cannot be had is reported at its entry", async () => {
  const files = including("ssh://git@example.com/org/platform.git");
  await rejection(build({ files }), "remote-unavailable");
  await rejection(build({ files, remote: () => undefined }), "remote-not-found");

  const cause = new Error("the token has expired");
  const error = await rejection(build({ files, remote: () => Promise.reject(cause) }), "remote-failed");
  assert.match(error.message, /the token has expired[^]*kustomization\.yaml:2/);
  assert.equal(error.cause, cause);
});

test("a fault in a remote base names the repository", async () => {
  const remote = () => including("absent.yaml");
  const error = await rejection(
    build({ files: including("ssh://git@example.com/org/platform.git"), remote }),
    "file-not-found",
  );
  assert.equal(error.diagnostics[0].place.file, "ssh://git@example.com/org/platform.git/kustomization.yaml");
});

test("a vendored tree needs no hook, and without its copy the hook hears the pinned commit", async () => {
  const remote = () => assert.fail("the hook was asked");
  for (const options of [{ files: VENDORED }, { root: tree(VENDORED) }, { files: VENDORED, remote }]) {
    assert.match((await build(options)).yaml, /name: vendored-/);
  }
  const files = Object.fromEntries(Object.entries(VENDORED).slice(0, 2));
  const { yaml } = await build({
    files,
    remote: ({ commit }) => ({ "web/kustomization.yaml": `configMapGenerator: [{name: at-${commit}}]` }),
  });
  assert.match(yaml, /name: at-(5f){20}-/);
});

const withPlaceholders = {
  ...including("map.yaml"),
  "map.yaml": configMap(
    "map",
    "password: <path:kv/data/db#password>\n  user: <path:kv/data/db#user>\n  old: <path:kv/data/db#user#2>",
  ),
};

test("placeholders are resolved by the hook, and otherwise stay", async () => {
  const asked = [];
  async function placeholders(request) {
    asked.push(request);
    await setImmediate();
    return request.version ? { user: "before" } : { user: "shop", password: PASSWORD };
  }
  const { resources } = await build({ files: withPlaceholders, placeholders });
  assert.deepEqual(resources[0].data, { password: PASSWORD, user: "shop", old: "before" });
  assert.deepEqual(asked, [{ path: "kv/data/db" }, { path: "kv/data/db", version: "2" }]);
  assert.match((await build({ files: withPlaceholders })).yaml, /<path:kv\/data\/db#password>/);
});

test("bytes from the hook are text, and other objects are refused", async () => {
  const giving = (value) => build({ files: withPlaceholders, placeholders: () => ({ user: value, password: value }) });
  assert.equal((await giving(Buffer.from(PASSWORD))).resources[0].data.password, PASSWORD);
  for (const value of [Uint8Array.of(255), new Map(), Promise.resolve(""), NaN])
    await rejection(giving(value), "placeholder-store");
});

test("with `locked`, a vendored tree is verified", async () => {
  await rejection(build({ files: VENDORED, locked: true }), "lock-mismatch");
});

test("a secret that the hook lacks fails the build at its placeholder", async () => {
  const error = await rejection(build({ files: withPlaceholders, placeholders: () => undefined }), "secret-not-found");
  assert.match(error.message, /kv\/data\/db[^]*map\.yaml:\d/);
});
