// The trees that the benchmark builds. Each is the same on every run, but for ciphertext.

import { execFileSync } from "node:child_process";
import { mkdirSync } from "node:fs";
import { join } from "node:path";

import { write } from "./measure.ts";

export interface Workload {
  name: string;
  root: string;
  /** The SOPS files, which sops must decrypt before kustomize can build. */
  encrypted: string[];
  hasCharts: boolean;
}

type Files = Record<string, string>;

const numbered = (stem: string, count: number): string[] => Array.from({ length: count }, (_, at) => `${stem}${String(at)}`);

/** JSON is YAML, but real manifests are in block style, which is what should be measured. */
function yaml(value: unknown, indent = ""): string {
  if (typeof value !== "object" || value === null) return ` ${String(value)}\n`;
  const lines = Array.isArray(value)
    ? value.map((item) => `${indent}- ${yaml(item, `${indent}  `).trimStart()}`)
    : Object.entries(value).map(([key, item]) => `${indent}${key}:${yaml(item, `${indent}  `)}`);
  return `\n${lines.join("")}`;
}

const document = (apiVersion: string, kind: string, name: string, rest: object): string =>
  yaml({ apiVersion, kind, metadata: { name }, ...rest }).trimStart();

const kustomization = (fields: object): string => yaml(fields).trimStart();

function deployment(name: string, container: object): string {
  const template = { spec: { containers: [{ name: "app", ...container }] } };
  return document("apps/v1", "Deployment", name, { spec: { template } });
}

/** An overlay that renames, labels and patches `count` small bases. */
function services(count: number): Files {
  const names = numbered("service", count);
  const files: Files = {};
  for (const name of names) {
    const container = { image: `example.com/${name}:1`, ports: [{ containerPort: 8080 }], envFrom: [{ configMapRef: { name } }] };
    files[`${name}/deployment.yaml`] = deployment(name, container);
    files[`${name}/service.yaml`] = document("v1", "Service", name, { spec: { ports: [{ port: 80, targetPort: 8080 }] } });
    files[`${name}/kustomization.yaml`] = kustomization({
      resources: ["deployment.yaml", "service.yaml"],
      configMapGenerator: [{ name, literals: [`NAME=${name}`, "LOG_LEVEL=info"] }],
      labels: [{ pairs: { app: name }, includeSelectors: true }],
    });
  }
  files["limits.yaml"] = deployment("any", { resources: { limits: { memory: "256Mi" } } });
  const patches = [{ path: "limits.yaml", target: { kind: "Deployment" } }];
  files["kustomization.yaml"] = kustomization({ namespace: "prod", namePrefix: "prod-", resources: names, patches });
  return files;
}

function schema(depth: number): object {
  const description = "Says how the controller treats this part of the object, and what it assumes where the part is left out.";
  if (depth === 0) return { description, type: "string" };
  return { description, type: "object", properties: Object.fromEntries(numbered("field", 7).map((key) => [key, schema(depth - 1)])) };
}

function listed(names: string[], text: (name: string) => string): Files {
  const files = Object.fromEntries(names.map((name) => [`${name}.yaml`, text(name)]));
  return { ...files, "kustomization.yaml": kustomization({ namespace: "prod", resources: Object.keys(files) }) };
}

const crds = (count: number): Files =>
  listed(numbered("type", count), (name) =>
    document("apiextensions.k8s.io/v1", "CustomResourceDefinition", `${name}.example.com`, {
      spec: { versions: [{ name: "v1", schema: { openAPIV3Schema: schema(3) } }] },
    }),
  );

const secrets = (count: number): Files =>
  listed(numbered("secret", count), (name) => document("v1", "Secret", name, { stringData: { user: name, password: `made-up-${name}` } }));

/** Releases of the chart that `helm create` writes. */
function releases(count: number): Record<string, string> {
  const entry = (index: number): string =>
    `- {name: web, releaseName: app-${index}, valuesInline: {image: {tag: v${index}}, ingress: {enabled: true}}}\n`;
  return { "kustomization.yaml": `helmCharts:\n${Array.from({ length: count }, (_, index) => entry(index)).join("")}` };
}

/** Writes the trees below `scratch`. Secrets are encrypted to `recipient`. */
export function writeWorkloads(scratch: string, recipient: string): Workload[] {
  const trees = {
    "3 services": services(3),
    "200 services": services(200),
    "40 CRDs": crds(40),
    "100 SOPS files": secrets(100),
    "10 Helm releases": releases(10),
  };
  return Object.entries(trees).map(([name, files]) => {
    const root = join(scratch, name.replaceAll(" ", "-"));
    write(root, files);
    const encrypted = Object.keys(files).filter((path) => path.startsWith("secret"));
    for (const path of encrypted) {
      execFileSync("sops", ["encrypt", "-i", "--age", recipient, "--encrypted-regex", "^stringData$", path], { cwd: root });
    }
    const hasCharts = files["kustomization.yaml"]?.startsWith("helmCharts:") ?? false;
    if (hasCharts) {
      mkdirSync(join(root, "charts"));
      execFileSync("helm", ["create", "charts/web"], { cwd: root });
    }
    return { name, root, encrypted, hasCharts };
  });
}
