// Times `overseal render` on an ApplicationSet whose Applications are half charts and half kustomizations, beside helm
// and kustomize. The peers are slow, so they render a sample, whose objects must equal Overseal's.
//
//     npx tsx benches/argocd.ts [OVERSEAL]      (helm and kustomize must be on PATH)

import { mkdtempSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join, resolve } from "node:path";

import { costOf, reprinted, run, RUNS, write } from "./measure.ts";

const APPLICATIONS = 1000;
/** How many Applications the peers render, half of each kind. */
const SAMPLE = 40;
const LEAST_SPEED_UP = 50;
const MOST_GROWTH = 13;
const URL = "https://git.example.com/org/fleet.git";

const overseal = resolve(process.argv[2] ?? "target/release/overseal");
const scratch = mkdtempSync(join(tmpdir(), "overseal-bench-"));

const SET = `apiVersion: argoproj.io/v1alpha1
kind: ApplicationSet
metadata: {name: fleet, namespace: argocd}
spec:
  goTemplate: true
  generators:
  - git: {repoURL: "${URL}", revision: HEAD, directories: [{path: apps/*}]}
  - git:
      repoURL: "${URL}"
      revision: HEAD
      directories: [{path: releases/*}]
      template:
        spec:
          source: {path: chart, helm: {valueFiles: ["/{{ .path.path }}/values.yaml"]}}
  template:
    metadata: {name: "{{ .path.basename }}"}
    spec:
      project: default
      destination: {name: in-cluster, namespace: "{{ .path.basename }}"}
      source: {repoURL: "${URL}", targetRevision: HEAD, path: "{{ .path.path }}"}
`;

const BASE = `apiVersion: apps/v1
kind: Deployment
metadata: {name: web}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      serviceAccountName: web
      containers:
      - name: web
        image: registry.example.com/web
        ports: [{containerPort: 8080}]
        envFrom: [{configMapRef: {name: web}}]
        resources: {requests: {cpu: 100m, memory: 128Mi}}
---
apiVersion: v1
kind: Service
metadata: {name: web}
spec: {selector: {app: web}, ports: [{port: 80, targetPort: 8080}]}
---
apiVersion: v1
kind: ServiceAccount
metadata: {name: web}
`;

const isChart = (index: number): boolean => index % 2 === 1;
const nameOf = (index: number): string => `app-${index}`;

/** The chart is the one that `helm create` writes. Each Application has values or an overlay of its own. */
function writeRepository(count: number): string {
  const top = join(scratch, String(count));
  write(top, {
    "overseal.yaml": `version: 1\nsources: {"${URL}": .}\n`,
    "root/fleet.yaml": SET,
    "base/web.yaml": BASE,
    "base/kustomization.yaml": "resources: [web.yaml]\nconfigMapGenerator: [{name: web, literals: [LEVEL=info]}]\n",
  });
  run(top, "helm", "create", "chart");
  for (let index = 0; index < count; index++) {
    const [name, replicas, tag] = [nameOf(index), (index % 5) + 1, `1.${index}.0`];
    const values = `replicaCount: ${replicas}\nimage: {tag: ${tag}}\ningress: {enabled: true}\n`;
    const overlay = `resources: [../../base]\nnamespace: ${name}\nreplicas: [{name: web, count: ${replicas}}]
images: [{name: registry.example.com/web, newTag: ${tag}}]\n`;
    write(top, isChart(index) ? { [`releases/${name}/values.yaml`]: values } : { [`apps/${name}/kustomization.yaml`]: overlay });
  }
  return top;
}

/** The calls that Argo CD's repo-server makes. */
function renderWithPeer(top: string, index: number): string {
  const name = nameOf(index);
  if (!isChart(index)) return run(top, "kustomize", "build", `apps/${name}`);
  const flags = ["--name-template", name, "--namespace", name, "--values", `releases/${name}/values.yaml`];
  return run(top, "helm", "template", "chart", ...flags, "--include-crds");
}

async function timeOverseal(top: string, count: number): Promise<number> {
  const applications = run(top, overseal, "render", "root").match(/^kind: Application$/gm)?.length;
  if (applications !== count) throw new Error(`${String(applications)} Applications are rendered, not ${count}`);
  return (await costOf(top, [overseal, "render", "root"])).milliseconds;
}

try {
  const [large, small] = [writeRepository(APPLICATIONS), writeRepository(APPLICATIONS / 10)];
  const sample = Array.from({ length: SAMPLE }, (_, index) => index);
  const start = performance.now();
  const outputs = sample.map((index) => renderWithPeer(large, index));
  const peers = ((performance.now() - start) * APPLICATIONS) / SAMPLE;
  const names = sample.flatMap((index) => ["--name", nameOf(index)]);
  const [folder, ours] = [join(scratch, "reprint"), run(large, overseal, "render", "root", ...names)];
  if (reprinted(folder, ours) !== reprinted(folder, outputs.join("---\n"))) {
    throw new Error("Overseal's objects differ from those of helm and kustomize");
  }

  const [whole, tenth] = [await timeOverseal(large, APPLICATIONS), await timeOverseal(small, APPLICATIONS / 10)];
  const [speedUp, growth] = [peers / whole, whole / tenth];
  console.log(`| Applications | Rendered by | ms |\n| --: | --- | --: |
| ${APPLICATIONS} | helm and kustomize, one call at a time, scaled up from ${SAMPLE} Applications | ${peers.toFixed(0)} |
| ${APPLICATIONS} | Overseal, median of ${RUNS} | ${whole.toFixed(0)} |
| ${APPLICATIONS / 10} | Overseal, median of ${RUNS} | ${tenth.toFixed(0)} |

Overseal is ${speedUp.toFixed(0)} times as fast (target: ${LEAST_SPEED_UP}).
Ten times the Applications take ${growth.toFixed(1)} times as long (target: at most ${MOST_GROWTH}).`);
  if (speedUp < LEAST_SPEED_UP || growth > MOST_GROWTH) process.exitCode = 1;
} finally {
  rmSync(scratch, { recursive: true });
}
