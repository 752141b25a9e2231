import assert from "node:assert/strict";
import { mkdirSync, readFileSync, rmSync, statSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { encrypt, generateKey } from "overseal";

import {
  CLI,
  configMap,
  needs,
  overseal,
  PASSWORD,
  readTree,
  refusal,
  run,
  SECRET,
  SECRET_VALUES,
  success,
  tree,
} from "./support.js";

const key = await generateKey();
const secret = await encrypt({
  content: SECRET,
  path: "secret.yaml",
  recipients: [key.recipient],
  encryptedRegex: SECRET_VALUES,
});
const plain = {
  "app/kustomization.yaml": "resources: [secret.yaml, ../map.yaml]\n",
  "app/secret.yaml": SECRET,
  "map.yaml": configMap("map"),
};
const cwd = tree({ ...plain, "app/secret.yaml": secret, "key.txt": key.identity });
const BUILD = ["build", "app", "--load-restrictor", "LoadRestrictionsNone"];
const mode = (path) => statSync(path).mode & 0o777;

test("build takes kustomize's flags, and prints its bytes", needs("kustomize"), () => {
  for (const flags of [[], ["--reorder=none"], ["--enable-alpha-plugins", "--enable-exec=true"]]) {
    const expected = success(run("kustomize", [...BUILD, ...flags], { cwd: tree(plain) }));
    assert.equal(success(overseal([...BUILD, ...flags, "--key", "key.txt"], { cwd })), expected);
  }
});

test("-o writes kustomize's files, and keeps clear secrets to their owner", needs("kustomize"), () => {
  const [ours, theirs] = [tree(), tree()];
  success(run("kustomize", [...BUILD, "-o", theirs], { cwd: tree(plain) }));
  assert.equal(success(overseal([...BUILD, "--key", "key.txt", "-o", ours], { cwd })), "");
  assert.deepEqual(readTree(ours), readTree(theirs));
  assert.equal(mode(join(ours, "v1_secret_db.yaml")), 0o600);
  assert.equal(mode(join(ours, "v1_configmap_map.yaml")), mode(join(theirs, "v1_configmap_map.yaml")));

  success(overseal([...BUILD, "--key", "key.txt", "-o", join(ours, "all.yaml")], { cwd }));
  assert.equal(mode(join(ours, "all.yaml")), 0o600);
});

test("sealing into a folder twice changes no byte", () => {
  const folder = join(tree(), "rendered/prod");
  const seal = () => (
    success(overseal([...BUILD, "--key", "key.txt", "--secrets", "seal", "-o", folder], { cwd })),
    readTree(folder)
  );
  const first = seal();
  assert.match(first["v1_secret_db.yaml"], /password: ENC\[/);
  assert.deepEqual(seal(), first);
});

test("keys are found where sops finds them", () => {
  const places = [
    { SOPS_AGE_KEY: key.identity },
    { SOPS_AGE_KEY_FILE: "key.txt" },
    { SOPS_AGE_KEY_CMD: `sh -c 'test "$SOPS_AGE_RECIPIENT" = ${key.recipient} && cat "key".txt'` },
    { XDG_CONFIG_HOME: tree({ "sops/age/keys.txt": key.identity }) },
  ];
  for (const env of places) assert.match(success(overseal(BUILD, { cwd, env })), new RegExp(PASSWORD));
  assert.match(refusal(overseal(BUILD, { cwd })), /app\/secret\.yaml[^]*SOPS_AGE_KEY_FILE[^]*--key/);
});

test("a key given in place of its path is not printed", () => {
  const [privateKey] = /AGE-SECRET-KEY-\w+/.exec(key.identity);
  const attempts = [
    overseal([...BUILD, "--key", privateKey], { cwd }),
    overseal(BUILD, { cwd, env: { SOPS_AGE_KEY_FILE: privateKey } }),
  ];
  for (const told of attempts.map((attempt) => refusal(attempt))) {
    assert.match(told, /must name a file/);
    assert.ok(!told.includes(privateKey));
  }
});

test("--root confines the build", () => {
  assert.match(refusal(overseal([...BUILD, "--secrets=keep", "--root", "app"], { cwd })), /outside-root/);
});

test("--error-format json prints one diagnostic a line", () => {
  const { code, place } = JSON.parse(refusal(overseal([...BUILD, "--error-format", "json"], { cwd })));
  assert.deepEqual([code, place.file], ["sops-no-key", "app/secret.yaml"]);
});

test("what only the native command can do is said so, with status 2", () => {
  for (const args of [
    ["build", "--helm-command=helm"],
    ["build", "--git-credentials", "x"],
    ["decrypt", "--sops-command=sops"],
    ["edit", "a.yaml"],
    ["link", "bin"],
  ]) {
    assert.match(refusal(overseal(args), 2), /is not in the npm package[^]*native/);
  }
  for (const args of [["build", "--nonsense"], ["build", "a", "b"], ["build", "--secrets=hide"], ["nonsense"]]) {
    assert.match(refusal(overseal(args), 2), /^error: [^]*--help/);
  }
  assert.match(success(overseal(["build", "--help"])), /Usage: overseal build[^]*--secrets <MODE>/);
});

test("create and edit write a kustomization, and keep its comments", () => {
  const cwd = tree({ "a.yaml": configMap("a"), "notes.txt": "text" });
  success(overseal(["create", "--autodetect"], { cwd }));
  assert.match(readTree(cwd)["kustomization.yaml"], /^resources:\n- a\.yaml\n$/m);

  const app = tree({ "a.yaml": configMap("a"), "kustomization.yaml": "resources: [] # all\n" });
  success(overseal(["edit", "add", "resource", "*.yaml"], { cwd: app }));
  assert.equal(readTree(app)["kustomization.yaml"], "resources: # all\n- a.yaml\n");
  assert.match(refusal(overseal(["edit", "add", "resource", "none.yaml"], { cwd: app })), /file-not-found/);
});

test("keygen, encrypt and decrypt work together, with flags from variables too", () => {
  const cwd = tree({ "secret.yaml": SECRET });
  const recipient = success(overseal(["keygen", "-o", "keys/key.txt"], { cwd })).trim();
  assert.deepEqual([mode(join(cwd, "keys")), mode(join(cwd, "keys/key.txt"))], [0o700, 0o600]);
  assert.match(refusal(overseal(["keygen", "-o", "keys/key.txt"], { cwd })), /never replaced/);
  success(overseal(["encrypt", "-i", "secret.yaml"], { cwd, env: { SOPS_AGE_RECIPIENTS: recipient } }));
  assert.doesNotMatch(readTree(cwd)["secret.yaml"], new RegExp(PASSWORD));
  assert.equal(success(overseal(["decrypt", "secret.yaml", "--key", "keys/key.txt"], { cwd })), SECRET);
});

test("a user with no home folder decrypts", () => {
  const env = { HOME: undefined, SOPS_AGE_KEY: key.identity };
  assert.equal(success(overseal(["decrypt", "app/secret.yaml"], { cwd, env })), SECRET);
});

test("check, explain and diff run, with their exit statuses", () => {
  const overlay = (prefix) => `resources: [../base]\nnamePrefix: ${prefix}-\n`;
  const cwd = tree({
    "base/kustomization.yaml": "resources: [map.yaml]\n",
    "base/map.yaml": configMap("map"),
    "dev/kustomization.yaml": overlay("dev"),
    "prod/kustomization.yaml": overlay("prod"),
  });
  assert.match(success(overseal(["check"], { cwd })), /0 errors/);
  assert.match(success(overseal(["explain", "prod", "ConfigMap/prod-map"], { cwd })), /base\/map\.yaml/);
  const { status, stdout } = overseal(["diff", "dev", "prod"], { cwd });
  assert.equal(status, 1);
  assert.match(stdout, /prod-map/);
});

test("pack leaves out what git ignores", () => {
  const cwd = tree({
    "app/kustomization.yaml": "secretGenerator: [{name: db, envs: [db.env]}]\n",
    "app/db.env": `password=${PASSWORD}\n`,
    ".gitignore": "*.env\n",
  });
  overseal(["pack", "."], { cwd });
  assert.deepEqual(Object.entries(readTree(cwd)).filter(([, text]) => text.includes(PASSWORD)).length, 1);
  rmSync(join(cwd, ".gitignore"));
  assert.match(success(overseal(["pack", "."], { cwd })), /\.yaml/);
});

test("an exec function runs, once it is enabled", () => {
  const annotation = "{config.kubernetes.io/function: 'exec: {path: sed, args: [s/info$/debug/]}'}";
  const cwd = tree({
    "kustomization.yaml": "resources: [map.yaml]\ntransformers: [sed.yaml]\n",
    "map.yaml": configMap("map", "level: info"),
    "sed.yaml": `apiVersion: example.com/v1\nkind: Sed\nmetadata: {name: sed, annotations: ${annotation}}\n`,
  });
  assert.match(refusal(overseal(["build"], { cwd })), /plugins-disabled/);
  assert.match(success(overseal(["build", "--enable-alpha-plugins", "--enable-exec"], { cwd })), /level: debug/);
});

test("decrypt reads a file or standard input, and writes in place", () => {
  const env = { SOPS_AGE_KEY: key.identity };
  assert.equal(success(overseal(["decrypt", "app/secret.yaml"], { cwd, env })), SECRET);
  assert.equal(
    success(overseal(["decrypt", "--extract", '["stringData"]["password"]'], { input: secret, env })),
    PASSWORD,
  );

  const file = join(tree({ "secret.yaml": secret }), "secret.yaml");
  refusal(overseal(["decrypt", "-i", file]));
  assert.equal(readFileSync(file, "utf8"), secret);
  success(overseal(["decrypt", "-i", file], { env }));
  assert.deepEqual([readFileSync(file, "utf8"), mode(file)], [SECRET, 0o600]);
});

test("output larger than a pipe arrives whole, and a reader may stop early", () => {
  const maps = Array.from({ length: 5000 }, (_, index) => configMap(`map-${index}`)).join("---\n");
  const cwd = tree({ "kustomization.yaml": "resources: [maps.yaml]\n", "maps.yaml": maps });
  assert.equal(success(overseal(["build"], { cwd })).length, maps.length);
  assert.equal(
    success(run("bash", ["-o", "pipefail", "-c", `"$0" build | head -n 1`, CLI], { cwd })),
    "apiVersion: v1\n",
  );
});

test("an output that cannot be written is a plain failure", () => {
  const folder = tree();
  mkdirSync(join(folder, "v1_secret_db.yaml"));
  assert.match(
    refusal(overseal([...BUILD, "--secrets=keep", "-o", folder], { cwd })),
    /cannot write `.*v1_secret_db\.yaml`/,
  );
  assert.deepEqual(readTree(folder), {});
});
