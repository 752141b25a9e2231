import assert from "node:assert/strict";
import { join } from "node:path";
import { test } from "node:test";

import { encrypt, generateKey, runFunction } from "overseal";

import {
  CLI,
  needs,
  overseal,
  PASSWORD,
  readTree,
  rejection,
  run,
  SECRET,
  SECRET_VALUES,
  success,
  tree,
} from "./support.js";

const key = await generateKey();
const keys = [key.identity];
const env = { SOPS_AGE_KEY: key.identity };
const secret = await encrypt({
  content: SECRET,
  path: "secret.yaml",
  recipients: [key.recipient],
  encryptedRegex: SECRET_VALUES,
});

const indented = (text) => text.trimEnd().replaceAll("\n", "\n  ");
const config = (extra = "") => `apiVersion: overseal.dev/v1alpha1\nkind: Overseal\nmetadata:\n  name: app\n${extra}`;
const item = secret.replace("name: db", "name: db\n    annotations: {config.kubernetes.io/path: secret.yaml}");
const list = (functionConfig) =>
  `apiVersion: config.kubernetes.io/v1\nkind: ResourceList\nitems:\n- ${indented(item)}\nfunctionConfig:\n  ${indented(functionConfig)}\n`;

test("runFunction decrypts only when it is asked to", async () => {
  const input = list(config());
  assert.match((await runFunction({ input, keys })).output, /kind: ResourceList[^]*password: ENC\[/);
  assert.match((await runFunction({ input, keys, secrets: "decrypt" })).output, new RegExp(`password: ${PASSWORD}`));
  await rejection(runFunction({ input, secrets: "decrypt" }), "sops-no-key");
  await rejection(runFunction({ keys }), "usage");
});

test("the command is the function when it gets no arguments, and fails with results", () => {
  const input = list(config("spec:\n  secrets: decrypt\n"));
  for (const args of [[], ["fn"]]) assert.match(success(overseal(args, { input, env })), new RegExp(PASSWORD));

  const { status, stdout, stderr } = overseal([], { input });
  assert.equal(status, 1);
  assert.match(stdout, /results:[^]*no key opens/);
  assert.match(stderr, /no key opens/);
});

const app = { "app/kustomization.yaml": "namePrefix: live-\nresources: [secret.yaml]\n", "app/secret.yaml": secret };

test("kpt runs the command as an exec function", needs("kpt"), () => {
  const kptfile = `apiVersion: kpt.dev/v1\nkind: Kptfile\nmetadata:\n  name: shop\npipeline:\n  mutators:\n  - exec: ${CLI}\n    configPath: config.yaml\n`;
  const cwd = tree({ ...app, Kptfile: kptfile, "config.yaml": config("spec:\n  path: app\n") });
  const render = ["fn", "render", "--allow-exec"];
  const printed = success(
    run("kpt", [...render, "-o", "unwrap"], { cwd, env: { ...env, OVERSEAL_FN_SECRETS: "decrypt" } }),
  );
  assert.match(printed, new RegExp(`name: live-db[^]*${PASSWORD}`));

  success(run("kpt", render, { cwd, env }));
  assert.match(Object.values(readTree(join(cwd, "rendered"))).join(), /name: live-db[^]*password: ENC\[/);
  assert.ok(!JSON.stringify(readTree(cwd)).includes(PASSWORD));
});

test("kustomize runs the command as an exec generator", needs("kustomize"), () => {
  const annotation = `  annotations:\n    config.kubernetes.io/function: |\n      exec: {path: ${CLI}}\n`;
  const cwd = tree({
    ...app,
    "kustomization.yaml": "generators: [config.yaml]\n",
    "config.yaml": config(`${annotation}spec:\n  path: app\n`),
  });
  const printed = success(run("kustomize", ["build", "--enable-alpha-plugins", "--enable-exec"], { cwd, env }));
  assert.match(printed, new RegExp(`name: live-db[^]*${PASSWORD}`));
});
