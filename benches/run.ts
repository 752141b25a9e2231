// Times Overseal's front ends beside kustomize, sops and helm, and fails unless all print the same resources.
// It prints a Markdown table and redraws docs/performance.svg. benches/run builds everything first.

import { execFileSync, spawnSync } from "node:child_process";
import { cpSync, mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";

import type * as Api from "../js/index.ts";
import { root } from "../scripts/wasm.ts";
import { chart, type Row } from "./chart.ts";
import { type Workload, writeWorkloads } from "./workloads.ts";

const SECONDS_EACH = 2;
const MOST_RUNS = 31;
const NATIVE = join(root, "target/release/overseal");

const scratch = mkdtempSync(join(tmpdir(), "overseal-bench-"));
const keyFile = join(scratch, "key.txt");
Object.assign(process.env, { SOPS_AGE_KEY_FILE: keyFile, OVERSEAL_FN_SECRETS: "decrypt" });

interface Measure {
  milliseconds: number;
  peakMiB?: number;
  output: string;
}

async function medianTime(work: () => unknown): Promise<number> {
  const times: number[] = [];
  const end = performance.now() + SECONDS_EACH * 1000;
  while (times.length < 3 || (times.length < MOST_RUNS && performance.now() < end)) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return times.sort((a, b) => a - b)[times.length >> 1] ?? NaN;
}

/** The first run warms the caches and gives the output and the peak memory. */
async function measureProcess(cwd: string, program: string, ...args: string[]): Promise<Measure> {
  const first = spawnSync("/usr/bin/time", ["-f", "%M", program, ...args], { cwd, encoding: "utf8", maxBuffer: Infinity });
  if (first.status !== 0) throw new Error(`${program} failed: ${first.stderr}`);
  const milliseconds = await medianTime(() => execFileSync(program, args, { cwd, stdio: "ignore" }));
  return { milliseconds, peakMiB: Number(first.stderr.trim().split("\n").at(-1)) / 1024, output: first.stdout };
}

function copyOf(workload: Workload, purpose: string): string {
  const copy = `${workload.root}-${purpose}`;
  cpSync(workload.root, copy, { recursive: true });
  return copy;
}

async function measurePeers(workload: Workload): Promise<[string, Measure]> {
  const { root, encrypted, hasCharts } = workload;
  if (hasCharts) return ["kustomize with helm", await measureProcess(root, "kustomize", "build", "--enable-helm")];
  if (encrypted.length === 0) return ["kustomize", await measureProcess(root, "kustomize", "build")];
  const script = 'for file; do sops decrypt "$0/$file" > "$file" || exit; done; kustomize build';
  return ["sops, then kustomize", await measureProcess(copyOf(workload, "clear"), "sh", "-c", script, root, ...encrypted)];
}

async function measureWarmWasm(workload: Workload, key: string): Promise<Measure> {
  const { build } = (await import(pathToFileURL(join(root, "dist/node.mjs")).href)) as typeof Api;
  const render = async (): Promise<string> => (await build({ root: workload.root, keys: [key] })).yaml;
  // V8 compiles hot functions again in the background, so the first calls are slower.
  await medianTime(render);
  return { milliseconds: await medianTime(render), output: await render() };
}

/** kpt formats in its own way, so kustomize prints its output again before it is compared. */
async function measureKpt(workload: Workload): Promise<Measure> {
  const packed = copyOf(workload, "kpt");
  execFileSync(NATIVE, ["pack", packed, "--path", ".", "--exec", NATIVE], { stdio: "ignore" });
  const measure = await measureProcess(packed, "kpt", "fn", "render", "--allow-exec", "-o", "unwrap");
  const reprint = `${packed}-output`;
  mkdirSync(reprint);
  writeFileSync(join(reprint, "all.yaml"), measure.output.replaceAll(/^ *overseal\.dev\/rendered-by:.*\n/gm, ""));
  writeFileSync(join(reprint, "kustomization.yaml"), "resources: [all.yaml]");
  return { ...measure, output: execFileSync("kustomize", ["build", reprint], { encoding: "utf8", maxBuffer: Infinity }) };
}

async function measureAll(workload: Workload, key: string): Promise<Row[]> {
  const [peerNames, peers] = await measurePeers(workload);
  const measures: [string, Measure][] = [
    [peerNames, peers],
    ["native", await measureProcess(workload.root, NATIVE, "build")],
    ["wasm, warm call", await measureWarmWasm(workload, key)],
    ["wasm, new Node process", await measureProcess(workload.root, "node", join(root, "dist/cli.js"), "build")],
    ["kpt fn render, exec", await measureKpt(workload)],
  ];
  return measures.map(([runner, { milliseconds, peakMiB, output }]) => {
    if (output !== peers.output) throw new Error(`${workload.name}: the output of "${runner}" differs from kustomize's`);
    const cells = [workload.name, runner, milliseconds.toFixed(1), (peers.milliseconds / milliseconds).toFixed(1), peakMiB?.toFixed(0) ?? ""];
    console.log(`| ${cells.join(" | ")} |`);
    return { workload: workload.name, runner, milliseconds, peakMiB };
  });
}

try {
  const key = execFileSync("age-keygen", { encoding: "utf8", stdio: ["ignore", "pipe", "ignore"] });
  writeFileSync(keyFile, key, { mode: 0o600 });
  const recipient = execFileSync("age-keygen", ["-y", keyFile], { encoding: "utf8" }).trim();
  console.log("| Tree | Run by | ms | Times the peer's speed | Peak MiB |\n| --- | --- | --: | --: | --: |");
  const rows: Row[] = [];
  for (const workload of writeWorkloads(scratch, recipient)) rows.push(...(await measureAll(workload, key)));
  writeFileSync(join(root, "docs/performance.svg"), chart(rows));
} finally {
  rmSync(scratch, { recursive: true });
}
