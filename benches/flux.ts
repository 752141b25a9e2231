// Times `render`, `check` and `diff` on a Flux cluster of 300 Kustomizations and on one of 3,000, natively and in wasm,
// beside the flux and helm commands. Every other Kustomization has a HelmRelease. The peers are slow, so they render a
// sample.
//
//     npx tsx benches/flux.ts [OVERSEAL]      (flux, helm and kustomize must be on PATH)

import assert from "node:assert/strict";
import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { check, diff, render } from "overseal";
import { revision } from "overseal/node";

import { type Cost, costOf, medianTime, reprinted, run, write } from "./measure.ts";
import { services } from "./sample.ts";

const [SMALL, LARGE, SAMPLE] = [300, 3000, 20];
const MOST_GROWTH = 13;
const CHANGED = "apps/app-1/release.yaml";

const overseal = resolve(process.argv[2] ?? "target/release/overseal");
const scratch = mkdtempSync(join(tmpdir(), "overseal-bench-"));

const hasRelease = (index: number): boolean => index % 2 === 1;
const values = (tag: string): string => `{image: {tag: ${tag}}, ingress: {enabled: true}}`;

const kustomization = (name: string, spec: string): string => `apiVersion: kustomize.toolkit.fluxcd.io/v1
kind: Kustomization
metadata: {name: ${name}, namespace: flux-system}
spec: {interval: 1h, prune: true, sourceRef: {kind: GitRepository, name: flux-system}, ${spec}}
`;

const release = (name: string, tag: string): string => `apiVersion: helm.toolkit.fluxcd.io/v2
kind: HelmRelease
metadata: {name: "${name}"}
spec:
  interval: 1h
  chart: {spec: {chart: chart, sourceRef: {kind: GitRepository, name: flux-system, namespace: flux-system}}}
  values: ${values(tag)}
`;

/** The chart is the one that `helm create` writes. After the commit, one release gets another image. */
function writeRepository(count: number): string {
  const top = join(scratch, String(count));
  write(top, { ...services(1), "cluster/sync.yaml": kustomization("flux-system", "path: cluster") });
  rmSync(join(top, "prod"), { recursive: true });
  run(top, "helm", "create", "chart");
  for (let index = 0; index < count; index++) {
    const name = `app-${index}`;
    const spec = `path: apps/${name}, targetNamespace: ${name}, postBuild: {substitute: {name: ${name}}}`;
    write(top, {
      [`cluster/${name}.yaml`]: kustomization(name, spec),
      [`apps/${name}/kustomization.yaml`]: `resources: [../../base${hasRelease(index) ? ", release.yaml" : ""}]\n`,
      ...(hasRelease(index) && { [`apps/${name}/release.yaml`]: release("${name}", `v${index}`) }),
    });
  }
  run(top, "git", "init", "--quiet");
  run(top, "git", "add", "--all");
  run(top, "git", "-c", "user.name=Bench", "-c", "user.email=bench@example.com", "commit", "--quiet", "--message=-");
  write(top, { [CHANGED]: release("${name}", "next") });
  return top;
}

/** The time that flux and helm take for each Kustomization. What flux prints must be what Overseal prints. */
function timePeers(top: string): number {
  const start = performance.now();
  const built = Array.from({ length: SAMPLE }, (_, index) => {
    const name = `app-${index}`;
    if (hasRelease(index))
      run(top, "helm", "template", name, "chart", `--set=image.tag=v${index},ingress.enabled=true`);
    const flags = ["--dry-run", "--path", `apps/${name}`, "--kustomization-file", `cluster/${name}.yaml`];
    return run(top, "flux", "build", "kustomization", name, ...flags);
  });
  const each = (performance.now() - start) / SAMPLE;
  const [theirs, ours] = [built[0] ?? "", run(top, overseal, "render", "cluster", "--name", "app-0")];
  assert.equal(reprinted(join(scratch, "reprint"), ours), reprinted(join(scratch, "reprint"), theirs));
  return each;
}

function row(count: number, job: string, { milliseconds, peakMiB }: Partial<Cost>): void {
  console.log(`| ${count} | ${job} | ${milliseconds?.toFixed(0)} | ${peakMiB?.toFixed(0) ?? ""} |`);
}

async function measure(count: number): Promise<Cost> {
  const root = writeRepository(count);
  assert.equal(run(root, overseal, "render", "cluster").match(/^kind: Ingress$/gm)?.length, count / 2);
  const rendering = await costOf(root, [overseal, "render", "cluster"]);
  row(count, `flux and helm, scaled up from ${SAMPLE}`, { milliseconds: timePeers(root) * count });
  row(count, "`render`", rendering);
  row(count, "`check`", await costOf(root, [overseal, "check"]));
  row(count, "`diff --base` of one line", await costOf(root, [overseal, "diff", "--base", "HEAD"], 1));
  if (count === SMALL) {
    const baseFiles = revision("HEAD", root);
    const calls = {
      render: () => render({ root }),
      check: () => check({ root }),
      diff: () => diff({ root, baseFiles }),
    };
    for (const [name, call] of Object.entries(calls)) {
      await medianTime(call);
      row(count, `\`${name}\`, warm wasm`, { milliseconds: await medianTime(call) });
    }
  }
  return rendering;
}

try {
  console.log("| Kustomizations | Job | ms | Peak MiB |\n| --: | --- | --: | --: |");
  const [small, large] = [await measure(SMALL), await measure(LARGE)];
  const [time, memory] = [large.milliseconds / small.milliseconds, large.peakMiB / small.peakMiB];
  console.log(
    `\nTen times the units take ${time.toFixed(1)} times the time and ${memory.toFixed(1)} times the memory.`,
  );
  if (Math.max(time, memory) > MOST_GROWTH) process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true });
}
