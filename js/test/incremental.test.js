import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { decrypt, encrypt, explain, render } from "overseal";

import { configMap, project, readTree, rejection } from "./support.js";

const keys = [readFileSync(join(project, "examples/demo-key.txt"), "utf8")];
const example = readTree(join(project, "examples/flux"));
const common = { clusters: ["clusters/prod"], keys };

const replace = (path, from, to) => (files) => {
  assert.ok(files[path].includes(from), from);
  files[path] = files[path].replace(from, to);
};

const EDITS = {
  nothing: () => {},
  "a value": replace("apps/shop/release.yaml", "1.4.2", "2.0.0"),
  "a variable": replace("clusters/prod/settings.yaml", "example.com", "example.org"),
  "a default": replace("charts/web/values.yaml", "8080", "9090"),
  "a template": replace("charts/web/templates/service.yaml", "port: 80", "port: 81"),
  "a new template": (files) => (files["charts/web/templates/more.yaml"] = configMap("more")),
  "an ignore file": (files) => (files["charts/.sourceignore"] = "more.yaml\n"),
  "a new manifest": (files) => (files["infrastructure/map.yaml"] = configMap("added")),
  "a deleted manifest": (files) => delete files["infrastructure/map.yaml"],
  "lines above a patch": replace("clusters/prod/apps.yaml", "apiVersion", "# one\n# two\napiVersion"),
  "lines above a release": replace("apps/shop/release.yaml", "apiVersion", "# one\napiVersion"),
  "a mistake": replace("apps/shop/release.yaml", "interval: 1h", "interval: ["),
  "its repair": replace("apps/shop/release.yaml", "interval: [", "interval: 1h"),
  "a secret": async (files) => {
    const path = "apps/shop/database.enc.yaml";
    const content = (await decrypt({ files, path, keys })).replace(/password: .*/, "password: another-one");
    files[path] = await encrypt({ path, content, keys, previous: files[path] });
  },
  "the settings": replace("overseal.yaml", "1.34.0", "1.33.0"),
};

test("after each edit, an incremental call gives what a call by itself gives", async () => {
  const files = { ...example };
  const calls = [
    (options) => render({ ...options, keepGoing: true }),
    (options) => render({ ...options, keepGoing: true, mask: true }),
    (options) => explain({ ...options, resource: "*/*" }),
    (options) => explain({ ...options, resource: "Deployment/shop", field: "spec.replicas" }),
  ];
  for (const [name, edit] of Object.entries(EDITS)) {
    await edit(files);
    for (const call of calls) {
      const result = (incremental) => call({ ...common, files, incremental }).catch(({ diagnostics }) => diagnostics);
      assert.equal(JSON.stringify(await result(true)), JSON.stringify(await result(false)), name);
    }
  }
});

test("a unit is rendered again only when an edit reaches it", async () => {
  const files = { ...example, "charts/web/templates/random.yaml": configMap("random", "id: x{{ randAlpha 20 }}") };
  const random = async (options) =>
    /id: x\w+/.exec((await render({ ...common, files, incremental: true, ...options })).yaml)[0];
  const first = await random();
  files["infrastructure/map.yaml"] = configMap("added");
  assert.equal(await random(), first);
  EDITS["a value"](files);
  const second = await random();
  assert.notEqual(second, first);
  assert.notEqual(await random({ kubeVersion: "1.30.0" }), second);
});

test("what a key has decrypted is not given to a call without that key", async () => {
  const options = { ...common, files: example, incremental: true };
  await render(options);
  await rejection(render({ ...options, keys: [] }), "sops-no-key");
  await rejection(render({ ...options, placeholders: () => ({}) }), "usage");
});
