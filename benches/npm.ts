// Times a warm `build` of the npm package beside the kustomize process, with helm for charts, on the same trees on disk.
//
//     npx tsx benches/npm.ts [DIR...]

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, join, resolve } from "node:path";

import { build } from "overseal";

import { medianTime, write } from "./measure.ts";
import { services } from "./sample.ts";

const env = {
  ...process.env,
  PATH: resolve(import.meta.dirname, "../.tools/bin") + delimiter + (process.env.PATH ?? ""),
};

const ratios: number[] = [];

async function compare(name: string, path: string): Promise<void> {
  const loadRestrictor = "LoadRestrictionsNone";
  const args = ["build", "--enable-helm", "--load-restrictor", loadRestrictor, path];
  const peer = () => execFileSync("kustomize", args, { env, encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" });
  const render = async () => (await build({ root: "/", path, loadRestrictor })).yaml;
  assert.ok((await render()) === peer(), `the outputs for ${name} differ`);
  const theirs = await medianTime(peer);
  // V8 compiles hot functions again in the background, so the first calls are slower.
  await medianTime(render, 30);
  const ours = await medianTime(render, 30);
  ratios.push(theirs / ours);
  console.log(
    `${name}: kustomize ${theirs.toFixed(0)} ms, overseal ${ours.toFixed(1)} ms, ${(theirs / ours).toFixed(0)} times as fast`,
  );
}

const folders = process.argv.slice(2);
for (const folder of folders) await compare(folder, resolve(folder));
for (const count of folders.length > 0 ? [] : [1, 25, 100]) {
  const scratch = mkdtempSync(join(tmpdir(), "overseal-"));
  write(scratch, services(count));
  await compare(`${4 * count} resources`, join(scratch, "prod")).finally(() => rmSync(scratch, { recursive: true }));
}
const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(`${mean.toFixed(1)} times as fast, as the geometric mean of ${ratios.length} trees`);
