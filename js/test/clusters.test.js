import assert from "node:assert/strict";
import { test } from "node:test";

import { findClusters, render, renderFiles } from "overseal";

import { configMap, overseal, PASSWORD, readTree, rejection, SECRET, success, tree } from "./support.js";

const unit = (name, path) => `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ${name}, namespace: flux-system}
spec: {path: ${path}, sourceRef: {kind: GitRepository, name: flux-system}}
`;
const files = {
  "clusters/prod/flux-system/gotk-sync.yaml": `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: flux-system, namespace: flux-system}
spec: {url: "https://example.com/org/fleet"}
---
${unit("flux-system", "clusters/prod")}`,
  "clusters/prod/apps.yaml": unit("apps", "apps"),
  "apps/map.yaml": configMap("map"),
  "apps/secret.yaml": SECRET,
};
const path = "clusters/prod";

test("render gives what the command prints, unit by unit", async () => {
  assert.deepEqual(await findClusters({ files }), [path]);
  const { yaml, resources, units } = await render({ files, path });
  assert.equal(yaml, success(overseal(["render", path], { cwd: tree(files) })));
  const apps = units.find(({ name }) => name === "apps");
  assert.deepEqual([apps.kind, apps.state, apps.place.file], ["Kustomization", "rendered", "clusters/prod/apps.yaml"]);
  assert.deepEqual(apps.resources.map(({ kind }) => kind).sort(), ["ConfigMap", "Secret"]);
  assert.equal(resources.length, 5);
  assert.ok(apps.yaml.includes(PASSWORD));
  assert.ok(!JSON.stringify(await render({ files, path, mask: true })).includes(PASSWORD));
});

test("renderFiles gives the files that `render -o` writes", async () => {
  const folder = tree();
  success(overseal(["render", path, "-o", folder], { cwd: tree(files) }));
  assert.deepEqual((await renderFiles({ files, path })).files, readTree(folder));
});

test("a unit that fails rejects the call, unless it is to keep going", async () => {
  const broken = { ...files, "clusters/prod/more.yaml": unit("more", "more"), "more/a.yaml": "kind: [" };
  await rejection(render({ files: broken, path }), "yaml-syntax");
  const { units, diagnostics } = await render({ files: broken, path, keepGoing: true });
  const states = Object.fromEntries(units.map(({ name, state }) => [name, state]));
  assert.deepEqual([states.apps, states.more, diagnostics.at(-1).place.file], ["rendered", "failed", "more/a.yaml"]);
});
