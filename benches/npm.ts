// Times a warm `build` of the npm package beside the kustomize process, on the same trees on disk.
//
//     npx tsx benches/npm.ts [DIR...]

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { delimiter, dirname, join, resolve } from "node:path";

import { build } from "overseal";

import { percentile, services } from "./sample.ts";

const env = {
  ...process.env,
  PATH: resolve(import.meta.dirname, "../.tools/bin") + delimiter + (process.env.PATH ?? ""),
};

async function median(
  runs: number,
  render: () => string | Promise<string>,
): Promise<[milliseconds: number, output: string]> {
  const times = [];
  let output = "";
  for (let run = 0; run < runs; run++) {
    const start = performance.now();
    output = await render();
    times.push(performance.now() - start);
  }
  return [percentile(times, 0.5), output];
}

const ratios: number[] = [];

async function compare(name: string, path: string): Promise<void> {
  const loadRestrictor = "LoadRestrictionsNone";
  const args = ["build", "--load-restrictor", loadRestrictor, path];
  const [theirs, expected] = await median(5, () =>
    execFileSync("kustomize", args, { env, encoding: "utf8", maxBuffer: Infinity, stdio: ["ignore", "pipe", "ignore"] }),
  );
  const render = async () => (await build({ root: "/", path, loadRestrictor })).yaml;
  await median(50, render);
  const [ours, actual] = await median(50, render);
  assert.ok(actual === expected, `the outputs for ${name} differ`);
  ratios.push(theirs / ours);
  console.log(
    `${name}: kustomize ${theirs.toFixed(0)} ms, overseal ${ours.toFixed(1)} ms, ${(theirs / ours).toFixed(0)} times as fast`,
  );
}

const folders = process.argv.slice(2);
for (const folder of folders) await compare(folder, resolve(folder));
for (const count of folders.length > 0 ? [] : [1, 25, 100]) {
  const scratch = mkdtempSync(join(tmpdir(), "overseal-"));
  for (const [path, text] of Object.entries(services(count))) {
    mkdirSync(dirname(join(scratch, path)), { recursive: true });
    writeFileSync(join(scratch, path), text);
  }
  await compare(`${4 * count} resources`, join(scratch, "prod")).finally(() => rmSync(scratch, { recursive: true }));
}
const mean = Math.exp(ratios.reduce((sum, ratio) => sum + Math.log(ratio), 0) / ratios.length);
console.log(`${mean.toFixed(1)} times as fast, as the geometric mean of ${ratios.length} trees`);
