import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { check, diff, explain, findClusters, list, render, renderFiles } from "overseal";
import { revision } from "overseal/node";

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

test("list gives the units, and check works on them", async () => {
  const { units, clusters } = await list({ files });
  assert.deepEqual([clusters, units.at(-1).name, units.at(-1).objects], [[path], "apps", 2]);
  const waiting = unit("apps", "apps").replace("spec: {", "spec: {dependsOn: [{name: absent}], ");
  const { diagnostics } = await check({ files: { ...files, "clusters/prod/apps.yaml": waiting } });
  assert.ok(diagnostics.some(({ code }) => code === "missing-dependency"));
});

test("explain finds a field in a cluster", async () => {
  const { fields } = await explain({ files, clusters: [path], resource: "ConfigMap/map", field: "metadata.name" });
  assert.equal(fields[0].writes[0].place.file, "apps/map.yaml");
});

test("diff compares every cluster with its earlier files, or with a git revision", async () => {
  const changed = { ...files, "apps/map.yaml": configMap("other") };
  const { comparisons, notCompared } = await diff({ files: changed, baseFiles: files });
  const [{ unit, resources }] = comparisons;
  assert.deepEqual([comparisons.length, notCompared, unit.cluster, unit.name], [1, [], path, "apps"]);
  assert.deepEqual(resources.map(({ change, resource }) => `${change} ${resource.name}`).sort(), [
    "added other",
    "removed map",
  ]);

  const root = tree(files);
  const git = (...args) =>
    execFileSync("git", ["-c", "user.name=T", "-c", "user.email=t@example.com", ...args], { cwd: root });
  git("init", "--quiet");
  git("add", "--all");
  git("commit", "--quiet", "--message=state");
  writeFileSync(join(root, "apps/map.yaml"), changed["apps/map.yaml"]);
  assert.deepEqual((await diff({ root, baseFiles: revision("HEAD", root) })).comparisons, comparisons);
  const { status, stdout } = overseal(["diff", "--base", "HEAD", "--format", "json"], { cwd: root });
  assert.deepEqual([status, JSON.parse(stdout).comparisons], [1, comparisons]);
  assert.throws(() => revision("absent", root), { code: "unknown-revision" });
});
