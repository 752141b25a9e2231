// Packs trees of a conformance suite, renders each twice with kpt's wasm mode, and compares the rendered resources
// with what `overseal build` gave before.
//
//     npx tsx functions/check-suite.ts OVERSEAL SUITE [--all] [--exec FUNCTION] [-k TEXT]

import { execFileSync, spawnSync } from "node:child_process";
import { createHash } from "node:crypto";
import { cpSync, existsSync, mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join, relative, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { parseArgs } from "node:util";

interface Case {
  name: string;
  root: string;
  dir?: string;
  flags?: string[];
  needs?: string;
  error?: boolean;
}

const SAMPLE = 20;
/** What the sample must hold: how a kustomization shows it, and how the packed configuration does. */
const FEATURES = {
  "env files": { source: /^[ -]+envs:/m, packed: /^ {4}\S+\.env: /m },
  "JSON patches": { source: /^patchesJson6902:[^]*^\s+(- )?path: \S+\.(ya?ml|json)$/m, packed: /\bop"?: "?(add|replace|remove)/ },
};
/** Lists resources in one order, and gives all of them the same mark. */
const NORMALIZE = "resources: [resources.yaml]\ncommonAnnotations: {overseal.dev/rendered-by: any}\n";

const { values, positionals } = parseArgs({
  allowPositionals: true,
  options: {
    all: { type: "boolean" },
    exec: { type: "string", default: fileURLToPath(new URL("dist/overseal.wasm", import.meta.url)) },
    only: { type: "string", short: "k" },
  },
});
const [overseal = "", suite = ""] = positionals.map((path) => resolve(path));

function run(cwd: string, program: string, ...args: string[]): string {
  const env = { ...process.env, KPT_FN_WASM_RUNTIME: "nodejs" };
  return execFileSync(program, args, { cwd, env, encoding: "utf8", stdio: "pipe", maxBuffer: 1 << 28 });
}

function filesBelow(folder: string): string[] {
  const entries = readdirSync(folder, { recursive: true, withFileTypes: true });
  return entries.flatMap((entry) => (entry.isFile() ? [join(entry.parentPath, entry.name)] : [])).sort();
}

function digest(folder: string): string {
  const hash = createHash("sha256");
  for (const file of filesBelow(folder)) hash.update(file).update(readFileSync(file));
  return hash.digest("hex");
}

function normalize(scratch: string, resources: string): string {
  writeFileSync(join(scratch, "kustomization.yaml"), NORMALIZE);
  writeFileSync(join(scratch, "resources.yaml"), resources);
  return run(scratch, overseal, "build", "--secrets", "keep");
}

/** The smallest folder that holds all that the case reads. kpt goes through a whole package at each render. */
function packageOf({ root, dir = ".", flags = [] }: Case): string {
  const [top, overlay] = [join(suite, root), join(suite, root, dir)];
  const isTooSmall = (folder: string): boolean => {
    const args = ["pack", folder, "--path", relative(folder, overlay) || ".", "--check", ...flags];
    return spawnSync(overseal, args).stderr.includes("outside-package");
  };
  let folder = overlay;
  while (folder !== top && isTooSmall(folder)) folder = dirname(folder);
  return folder;
}

/** Returns the packed configuration. */
function check(one: Case, scratch: string): string {
  const [source, tree, flags] = [packageOf(one), join(scratch, "tree"), one.flags ?? []];
  const dir = relative(source, join(suite, one.root, one.dir ?? ".")) || ".";
  cpSync(source, tree, { recursive: true });
  const build = (): string => run(tree, overseal, "build", dir, "--secrets", "keep", ...flags);
  const wasm = values.exec.endsWith(".wasm") ? ["--allow-alpha-wasm"] : [];
  const render = (): string => run(tree, "kpt", "fn", "render", "--allow-exec", ...wasm);
  const built = build();

  const packArgs = ["pack", ".", "--path", dir, "--secrets", "keep", "--exec", values.exec, ...flags];
  const [config = ""] = run(tree, overseal, ...packArgs).split("\n");
  render();
  const first = digest(tree);
  render();
  if (digest(tree) !== first) throw new Error("the second render changed the tree");
  if (build() !== built) throw new Error("kpt changed what the sources build");
  run(tree, overseal, "pack", ".", "--check");

  const output = join(tree, "rendered");
  const rendered = (existsSync(output) ? filesBelow(output) : []).map((file) => readFileSync(file, "utf8"));
  const unmarked = rendered.join("---\n").replace(/^ {2}overseal_(rendered_by|digest): .*\n/gm, "");
  if (normalize(scratch, unmarked) !== normalize(scratch, built)) throw new Error("the resources differ");
  return readFileSync(join(tree, config), "utf8");
}

function kustomization({ root, dir = "." }: Case): string {
  const file = join(suite, root, dir, "kustomization.yaml");
  return existsSync(file) ? readFileSync(file, "utf8") : "";
}

/** Cases from all over the suite, and a few with each feature. */
function sample(cases: Case[]): Case[] {
  const spread = cases.filter((_, index) => index % Math.floor(cases.length / SAMPLE) === 0);
  const featured = Object.values(FEATURES).map(({ source }) => cases.filter((one) => source.test(kustomization(one))));
  return [...new Set([...spread, ...featured.flatMap((found) => found.slice(0, 2))])];
}

const lines = readFileSync(join(suite, "cases.jsonl"), "utf8").trim().split("\n");
const usable = lines.map((line) => JSON.parse(line) as Case).filter((one) => !one.error && !one.needs);
const isSample = !values.all && values.only === undefined;
const cases = isSample ? sample(usable) : usable.filter((one) => one.name.includes(values.only ?? ""));

const configs: string[] = [];
for (const one of cases) {
  const scratch = mkdtempSync(join(tmpdir(), "overseal-"));
  try {
    configs.push(check(one, scratch));
  } catch (error) {
    console.error(`FAIL ${one.name}: ${String(error)}`);
    process.exitCode = 1;
  } finally {
    rmSync(scratch, { recursive: true });
  }
}
console.log(`${String(configs.length)} of ${String(cases.length)} trees render as they build`);
for (const [feature, { packed }] of Object.entries(FEATURES)) {
  const count = configs.filter((config) => packed.test(config)).length;
  console.log(`${String(count)} of them with packed ${feature}`);
  if (isSample && count === 0) process.exitCode = 1;
}
