// What the JavaScript tests share: scratch trees, the built command and the peer tools.

import assert from "node:assert/strict";
import { spawnSync } from "node:child_process";
import {
  cpSync,
  existsSync,
  mkdirSync,
  mkdtempSync,
  readdirSync,
  readFileSync,
  realpathSync,
  rmSync,
  writeFileSync,
} from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, relative } from "node:path";
import { fileURLToPath } from "node:url";

import { OversealError } from "overseal";

export const project = fileURLToPath(new URL("../..", import.meta.url));
export const CLI = join(project, "dist/cli.js");
export const SHOP = join(project, "examples/shop");

const PATH = [join(project, ".tools/bin"), process.env.PATH].join(delimiter);

export function findProgram(name) {
  return PATH.split(delimiter)
    .map((folder) => join(folder, name))
    .find(existsSync);
}

/** The options of a test that needs peer tools. Without one it fails in CI, and elsewhere is reported as skipped. */
export function needs(...names) {
  const missing = names.find((name) => !findProgram(name));
  assert.ok(!missing || !process.env.CI, `\`${missing}\` is not installed`);
  return { skip: missing !== undefined && `\`${missing}\` is not installed` };
}

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "overseal-")));
process.on("exit", () => rmSync(scratch, { recursive: true, force: true }));

/** A new folder that holds `files`. */
export function tree(files = {}) {
  const folder = mkdtempSync(join(scratch, "tree-"));
  for (const [path, content] of Object.entries(files)) {
    mkdirSync(dirname(join(folder, path)), { recursive: true });
    writeFileSync(join(folder, path), content);
  }
  return folder;
}

export function readTree(folder) {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
  const paths = entries.map((entry) => join(entry.parentPath, entry.name));
  return Object.fromEntries(paths.map((path) => [relative(folder, path), readFileSync(path, "utf8")]));
}

export const EMPTY_HOME = tree();

/** Runs a program with none of the caller's settings or keys. */
export function run(program, args, { env, ...options } = {}) {
  const environment = { PATH, HOME: EMPTY_HOME, ...env };
  const finished = spawnSync(program, args, {
    encoding: "utf8",
    input: "",
    maxBuffer: Infinity,
    env: environment,
    ...options,
  });
  assert.ifError(finished.error);
  return finished;
}

export function overseal(args, options) {
  return run(process.execPath, [CLI, ...args], options);
}

/** Standard output of a run that must have succeeded. */
export function success({ status, stdout, stderr }) {
  assert.equal(status, 0, `${stdout}${stderr}`);
  return stdout;
}

/** Standard error of a run that must have failed with no output. */
export function refusal({ status, stdout, stderr }, expectedStatus = 1) {
  assert.deepEqual({ status, stdout }, { status: expectedStatus, stdout: "" }, stderr);
  return stderr;
}

/** The error of a call that must fail with `code`. */
export async function rejection(call, code) {
  const error = await call.then(
    () => assert.fail("the call succeeded"),
    (error) => error,
  );
  assert.ok(error instanceof OversealError, error);
  assert.equal(error.code, code, error.message);
  return error;
}

export const OFFLINE = { npm_config_offline: "true", npm_config_update_notifier: "false" };

/** Packs the package and installs it in `cwd`, as a stranger would. */
export function installPackage(cwd) {
  // Packing a copy keeps npm from building the package again, under the feet of the other tests.
  const manifest = { ...JSON.parse(readFileSync(join(project, "package.json"), "utf8")), scripts: {} };
  const copy = tree({ "package.json": JSON.stringify(manifest) });
  for (const name of ["dist", "LICENSE", "NOTICE"]) cpSync(join(project, name), join(copy, name), { recursive: true });
  const tarball = success(run("npm", ["pack", "--silent"], { cwd: copy, env: OFFLINE })).trim();
  success(run("npm", ["install", join(copy, tarball)], { cwd, env: OFFLINE }));
}

/** Commits all of `cwd`, which becomes a repository if it is none. */
export function commit(cwd, tag) {
  const git = (...args) =>
    success(run("git", ["-c", "user.name=a", "-c", "user.email=a@example.com", ...args], { cwd }));
  git("init", "--quiet", "--initial-branch=main");
  git("add", "--all");
  git("commit", "--quiet", "--message", "Change");
  if (tag) git("tag", tag);
  return cwd;
}

/** A chart whose one ConfigMap shows its values. */
export function chart(folder) {
  return {
    [`${folder}/Chart.yaml`]: "apiVersion: v2\nname: web\nversion: 1.0.0\n",
    [`${folder}/values.yaml`]: "greeting: hello\n",
    [`${folder}/templates/map.yaml`]: configMap('"{{ .Release.Name }}"', "{{- toYaml .Values | nindent 2 }}"),
  };
}

export function configMap(name, data = "a: b") {
  return `apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: ${name}\ndata:\n  ${data}\n`;
}

const DIGEST = "0a".repeat(32);

/** A tree as `overseal vendor` leaves it. */
export const VENDORED = {
  "kustomization.yaml": "resources:\n- ssh://git@example.com/org/bases.git//web?ref=v1\n",
  "overseal.lock": `version: 1
remotes:
- {kind: git, url: "ssh://git@example.com/org/bases.git", ref: v1, resolved: "${"5f".repeat(20)}", hash: "sha256:${DIGEST}"}
`,
  [`overseal.vendor/v1/bases-${DIGEST.slice(0, 16)}/web/kustomization.yaml`]: "configMapGenerator:\n- name: vendored\n",
};

export const PASSWORD = "correct-horse-battery";
export const SECRET = `apiVersion: v1\nkind: Secret\nmetadata:\n    name: db\nstringData:\n    password: ${PASSWORD}\n`;
export const SECRET_VALUES = "^(data|stringData)$";
