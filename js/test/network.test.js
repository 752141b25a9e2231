// The ready-made hooks, against servers on loopback.

import assert from "node:assert/strict";
import { execFile, spawn } from "node:child_process";
import { createHash } from "node:crypto";
import { once } from "node:events";
import { readdirSync, readFileSync, rmSync, symlinkSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { after, test } from "node:test";
import { promisify } from "node:util";

import { build, pack, render } from "overseal";
import { git, http } from "overseal/node";

import {
  chart,
  CLI,
  commit,
  configMap,
  findProgram,
  installPackage,
  needs,
  PASSWORD,
  rejection,
  run,
  success,
  tree,
} from "./support.js";

const served = tree();
const requests = [];
const server = createServer((request, response) => {
  requests.push(request.url);
  if (request.url === "/slow.yaml") return;
  if (request.url === "/moved.yaml") return response.writeHead(302, { location: "/private/map.yaml" }).end();
  if (request.url === "/private/map.yaml") return response.end(configMap("far"));
  try {
    response.end(readFileSync(join(served, request.url.split("?")[0])));
  } catch {
    response.writeHead(404).end();
  }
}).listen(0, "127.0.0.1");
await once(server, "listening");
after(() => server.close().closeAllConnections());
const origin = `http://127.0.0.1:${server.address().port}`;

success(run("tar", ["-czf", join(served, "web-1.0.0.tgz"), "web"], { cwd: tree(chart("web")) }));
writeFileSync(
  join(served, "index.yaml"),
  "apiVersion: v1\nentries:\n  web:\n  - {name: web, version: 1.0.0, urls: [web-1.0.0.tgz]}\n",
);

const including = (entry) => ({ "kustomization.yaml": `resources: ["${entry}"]\n` });

/** Unlike `run`, it lets the server in this process answer. */
async function node(args, options) {
  const env = { PATH: process.env.PATH, HOME: tree(), ...options.env };
  return (await promisify(execFile)(process.execPath, args, { ...options, env })).stdout;
}

async function freePort() {
  const probe = createServer().listen(0, "127.0.0.1");
  await once(probe, "listening");
  const { port } = probe.address();
  await once(probe.close(), "close");
  return port;
}

async function startVault(t) {
  const address = `127.0.0.1:${await freePort()}`;
  const args = ["server", "-dev", "-dev-no-store-token", "-dev-root-token-id=root", `-dev-listen-address=${address}`];
  const vault = spawn(findProgram("vault"), args, { env: { HOME: tree() }, stdio: ["ignore", "pipe", "ignore"] });
  t.after(() => vault.kill());
  await new Promise((resolve, reject) => {
    vault.stdout.on("data", (text) => text.includes("Root Token:") && resolve());
    vault.on("exit", () => reject(new Error("Vault did not start")));
  });
  const env = { VAULT_ADDR: `http://${address}`, VAULT_TOKEN: "root" };
  success(run("vault", ["kv", "put", "secret/db", `password=${PASSWORD}`], { env }));
  return env;
}

test("the packed package renders a remote chart with values from git and Vault", needs("vault"), async (t) => {
  const env = await startVault(t);
  const values = commit(tree({ "prod.yaml": "greeting: hi\npassword: <path:secret/data/db#password>\n" }), "v1");
  const cwd = tree({
    "package.json": "{}",
    "app.yaml": `apiVersion: argoproj.io/v1alpha1
kind: Application
metadata: {name: shop}
spec:
  destination: {namespace: shop}
  sources:
  - {repoURL: "${origin}", chart: web, targetRevision: 1.0.0, helm: {valueFiles: [$values/prod.yaml]}}
  - {repoURL: "file://${values}", targetRevision: v1, ref: values}
`,
    "main.mjs": `import { render } from "overseal";
import { git, http } from "overseal/node";
process.stdout.write((await render({ path: "app.yaml", remote: git, http, vault: process.env })).yaml);`,
  });
  installPackage(cwd);
  const printed = await node(["main.mjs"], { cwd, env });
  assert.match(printed, new RegExp(`greeting: hi\n  password: ${PASSWORD}\n[^]*name: shop`));
  assert.equal(
    await node(["node_modules/.bin/overseal", "render", "app.yaml", "--placeholders"], { cwd, env }),
    printed,
  );
});

test("without the hooks, nothing is contacted", async () => {
  requests.length = 0;
  await rejection(build({ files: including(`${origin}/moved.yaml`) }), "remote-unavailable");
  const files = { "kustomization.yaml": `helmCharts: [{name: web, repo: "${origin}", version: 1.0.0}]` };
  await rejection(build({ files, remote: git }), "remote-unavailable");
  assert.deepEqual(requests, []);
  assert.match((await build({ files, http })).yaml, /greeting: hello/);
  assert.deepEqual(requests, ["/index.yaml", "/web-1.0.0.tgz"]);
});

test("pack carries a remote base and a remote chart, so that kpt needs neither", needs("kpt"), async () => {
  const base = commit(tree({ "kustomization.yaml": "resources: [map.yaml]\n", "map.yaml": configMap("far") }), "v1");
  const charts = `helmCharts: [{name: web, releaseName: shop, repo: "${origin}", version: 1.0.0}]`;
  const files = { "app/kustomization.yaml": `resources: ["file://${base}?ref=v1"]\n${charts}\n` };
  const packed = await pack({ files, remote: git, http, exec: `node ${CLI}` });
  rmSync(base, { recursive: true });
  requests.length = 0;
  const cwd = tree({ ...files, ...packed.files });
  success(run("kpt", ["fn", "render", "--allow-exec"], { cwd }));
  assert.deepEqual(readdirSync(join(cwd, "rendered/app")), ["v1_configmap_far.yaml", "v1_configmap_shop.yaml"]);
  assert.deepEqual(requests, []);
});

test("the core follows redirects, and holds them to `allowRemote`", async () => {
  const files = including(`${origin}/moved.yaml`);
  assert.equal((await build({ files, http })).resources[0].metadata.name, "far");
  await rejection(build({ files, http, allowRemote: [`${origin}/moved.yaml`] }), "remote-denied");
  await rejection(build({ files, http, allowRemote: [] }), "remote-denied");
  await rejection(build({ files: including(`${origin}/absent.yaml`), http }), "remote-not-found");
});

test("a signal ends a call that waits", async () => {
  const controller = new AbortController();
  server.once("request", () => controller.abort());
  const { signal } = controller;
  await assert.rejects(build({ files: including(`${origin}/slow.yaml`), http, signal }), { name: "AbortError" });
  await assert.rejects(build({ files: { "kustomization.yaml": "namePrefix: a" }, signal }), { name: "AbortError" });
});

test("a repository is verified against the lock file, links included", async () => {
  const repository = tree({ "web/kustomization.yaml": "resources: [link.yaml]\n", "web/map.yaml": configMap("web") });
  symlinkSync("map.yaml", join(repository, "web/link.yaml"));
  symlinkSync("../../outside", join(repository, "web/stray"));
  commit(repository, "v1");
  const files = including(`file://${repository}//web?ref=v1`);
  const resolved = success(run("git", ["rev-parse", "HEAD"], { cwd: repository })).trim();
  const locked = (hash) => ({
    ...files,
    "overseal.lock": `version: 1\nremotes:\n- {kind: git, url: "file://${repository}", ref: v1, resolved: "${resolved}", hash: "${hash}"}\n`,
  });
  const sha256 = (text) => createHash("sha256").update(text).digest("hex");
  const listing = [
    `file ${sha256("resources: [link.yaml]\n")} web/kustomization.yaml\0`,
    `link ${sha256("map.yaml")} web/link.yaml\0`,
    `file ${sha256(configMap("web"))} web/map.yaml\0`,
  ];
  const [right, wrong] = [listing.join(""), ""].map((text) => locked(`sha256:${sha256(text)}`));

  assert.match((await build({ files: right, remote: git, locked: true })).yaml, /name: web/);
  await rejection(build({ files: wrong, remote: git }), "lock-mismatch");
  await rejection(build({ files, remote: git, locked: true }), "lock-missing");
  await rejection(build({ files: including(`file://${repository}//web?ref=v2`), remote: git }), "remote-not-found");
  assert.match(await node([CLI, "build", "--locked"], { cwd: tree(right) }), /name: web/);
  await assert.rejects(node([CLI, "build", "--locked"], { cwd: tree(wrong) }), /lock-mismatch/);
});

test("a Flux source takes the newest tag in its range", async () => {
  const repository = tree();
  for (const version of ["1.0.0", "1.1.0", "2.0.0"]) {
    writeFileSync(join(repository, "map.yaml"), configMap("map", `version: ${version}`));
    commit(repository, `v${version}`);
  }
  const objects = `apiVersion: source.toolkit.fluxcd.io/v1
kind: GitRepository
metadata: {name: apps, namespace: flux-system}
spec: {url: "file://${repository}", ref: {semver: 1.x}}
---
apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: apps, namespace: flux-system}
spec: {sourceRef: {kind: GitRepository, name: apps}}
`;
  const { yaml } = await render({ files: { "apps.yaml": objects }, path: "apps.yaml", remote: git });
  assert.match(yaml, /version: 1\.1\.0/);
});
