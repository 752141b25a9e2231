// What the benchmarks of the npm package and the playground share.

/** An overlay with a patch, over `count` services that each have a Deployment, a Service, an account and a ConfigMap. */
export function services(count: number): Record<string, string> {
  const names = Array.from({ length: count }, (_, index) => `app-${index}`);
  const head = (apiVersion: string, kind: string, name: string) =>
    `apiVersion: ${apiVersion}\nkind: ${kind}\nmetadata:\n  name: ${name}\n`;
  const resources = (name: string) => `${head("apps/v1", "Deployment", name)}spec:
  selector:
    matchLabels: {app: ${name}}
  template:
    metadata:
      labels: {app: ${name}}
    spec:
      serviceAccountName: ${name}
      containers:
      - name: app
        image: registry.example.com/app:1.0.0
        ports:
        - containerPort: 8080
        envFrom:
        - configMapRef: {name: ${name}}
        resources:
          requests: {cpu: 100m, memory: 128Mi}
---
${head("v1", "Service", name)}spec:
  selector: {app: ${name}}
  ports:
  - {port: 80, targetPort: 8080}
---
${head("v1", "ServiceAccount", name)}`;
  const own = (name: string) =>
    `resources: [app.yaml]\nconfigMapGenerator:\n- {name: ${name}, literals: [LEVEL=info]}\n`;
  return Object.fromEntries([
    ...names.map((name) => [`base/${name}/app.yaml`, resources(name)] as const),
    ...names.map((name) => [`base/${name}/kustomization.yaml`, own(name)] as const),
    ["base/kustomization.yaml", `resources:\n${names.map((name) => `- ${name}\n`).join("")}`],
    ["prod/replicas.yaml", `${head("apps/v1", "Deployment", "any")}spec:\n  replicas: 3\n`],
    [
      "prod/kustomization.yaml",
      "resources: [../base]\npatches:\n- {path: replicas.yaml, target: {kind: Deployment}}\nnamespace: prod",
    ],
  ]);
}

export function percentile(samples: readonly number[], share: number): number {
  return samples.toSorted((a, b) => a - b)[Math.ceil(share * samples.length) - 1] ?? NaN;
}
