// Writes trees, and runs and times programs in them.

import { execFileSync, spawnSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";

import { percentile } from "./sample.ts";

export const RUNS = 5;

export function write(top: string, files: Record<string, string>): void {
  for (const [path, text] of Object.entries(files)) {
    mkdirSync(dirname(join(top, path)), { recursive: true });
    writeFileSync(join(top, path), text);
  }
}

export function run(folder: string, program: string, ...args: string[]): string {
  return execFileSync(program, args, { cwd: folder, encoding: "utf8", maxBuffer: Infinity });
}

/** In milliseconds. */
export async function medianTime(work: () => unknown, runs = RUNS): Promise<number> {
  const times = [];
  for (let count = 0; count < runs; count++) {
    const start = performance.now();
    await work();
    times.push(performance.now() - start);
  }
  return percentile(times, 0.5);
}

export interface Cost {
  milliseconds: number;
  peakMiB: number;
}

/** The first run warms the caches and gives the peak memory. Each run must end with `status`. */
export async function costOf(cwd: string, command: string[], status = 0): Promise<Cost> {
  const once = ([program = "", ...args]: string[]) => {
    const ended = spawnSync(program, args, { cwd, encoding: "utf8", stdio: ["ignore", "ignore", "pipe"] });
    if (ended.status !== status) throw new Error(`${command.join(" ")} failed: ${ended.stderr}`);
    return ended.stderr;
  };
  const peakMiB =
    Number(
      once(["/usr/bin/time", "-f", "%M", ...command])
        .trim()
        .split("\n")
        .at(-1),
    ) / 1024;
  return { milliseconds: await medianTime(() => once(command)), peakMiB };
}

/** kustomize prints the objects again, so that two programs' outputs can be compared whatever their layout. */
export function reprinted(folder: string, manifests: string): string {
  write(folder, { "all.yaml": manifests, "kustomization.yaml": "resources: [all.yaml]\n" });
  return run(folder, "kustomize", "build").replaceAll(/^ *annotations: null\n/gm, "");
}
