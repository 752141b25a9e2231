import assert from "node:assert/strict";
import { test } from "node:test";

import { build, check, diff, encrypt, explain, generateKey } from "overseal";

import { configMap, PASSWORD, rejection, SECRET, SECRET_VALUES } from "./support.js";

const key = await generateKey();
const keys = [key.identity];
const encrypted = (content) =>
  encrypt({ content, path: "secret.yaml", recipients: [key.recipient], encryptedRegex: SECRET_VALUES });
const files = {
  "base/kustomization.yaml": "resources: [map.yaml]\n",
  "base/map.yaml": configMap("map", "level: info"),
  "dev/kustomization.yaml": "resources: [../base, secret.yaml]\n",
  "dev/secret.yaml": await encrypted(SECRET.replace(PASSWORD, "another-value")),
  "prod/kustomization.yaml": "resources: [../base, secret.yaml]\npatches: [{path: quiet.yaml}]\n",
  "prod/quiet.yaml": configMap("map", "level: error"),
  "prod/secret.yaml": await encrypted(SECRET),
};
const prod = { files, keys, path: "prod" };

test("explain gives the tree, a resource's lines and a field's history", async () => {
  const { layers } = await explain(prod);
  assert.deepEqual(
    layers.map(({ folder }) => folder),
    ["prod", "base"],
  );
  assert.deepEqual(
    layers[0].inputs.map(({ role, path, encrypted, layer }) => [role, path, encrypted, layer]),
    [
      ["resource", "base", false, 1],
      ["resource", "prod/secret.yaml", true, null],
      ["patch", "prod/quiet.yaml", false, null],
    ],
  );

  const { resources } = await explain({ ...prod, resource: "ConfigMap/map" });
  const { text, origin, step } = resources[0].lines.find(({ field }) => field === "data.level");
  assert.deepEqual([text, origin.file, origin.line, step], ["  level: error", "prod/quiet.yaml", 6, "patch"]);

  const { fields } = await explain({ ...prod, resource: "ConfigMap/map", field: "data.level" });
  assert.deepEqual(
    fields[0].writes.map(({ step, before, value }) => [step, before, value]),
    [
      ["resource", null, "info"],
      ["patch", "info", "error"],
    ],
  );
  await rejection(explain({ ...prod, resource: "ConfigMap/mop" }), "resource-not-found");
});

test("diff compares by field, and without a key names the encrypted files", async () => {
  const overlays = { files, before: "dev", after: "prod" };
  const { resources, redacted } = await diff({ ...overlays, keys });
  assert.equal(redacted, false);
  assert.deepEqual(resources[0].fields, [
    { change: "changed", field: "data.level", before: "info", after: "error", secret: false },
  ]);
  assert.equal(resources[1].fields[0].secret, true);
  assert.deepEqual((await diff(overlays)).encryptedFiles, [{ change: "changed", file: "prod/secret.yaml" }]);
});

test("secret values are masked unless they are asked for", async () => {
  const calls = [
    (showSecrets) => explain({ ...prod, resource: "Secret/db", showSecrets }),
    (showSecrets) => diff({ files, keys, before: "dev", after: "prod", showSecrets }),
    (shown) => build({ ...prod, mask: !shown }),
  ];
  for (const call of calls) {
    assert.ok(!JSON.stringify(await call(undefined)).includes(PASSWORD));
    assert.ok(JSON.stringify(await call(true)).includes(PASSWORD));
  }
});

test("check reports every fault, and needs no key", async () => {
  assert.deepEqual(await check({ files, validate: false }), {
    kustomizations: ["base", "dev", "prod"],
    clusters: [],
    units: 0,
    diagnostics: [],
    waived: 0,
    notChecked: [],
  });
  const broken = { ...files, "dev/kustomization.yaml": "resources: [absent.yaml]\n", "prod/quiet.yaml": "a: [\n" };
  const faulty = async (paths) => (await check({ files: broken, paths })).diagnostics.map(({ place }) => place.file);
  assert.deepEqual(await faulty(), ["dev/kustomization.yaml", "prod/quiet.yaml"]);
  assert.deepEqual(await faulty(["dev"]), ["dev/kustomization.yaml"]);
});
