// What can be rendered of the files, and which of it to start with.

import {
  type Content,
  fileName,
  type Files,
  folderOf,
  isKustomization,
  isWithin,
  remembered,
  type Target,
  type Workspace,
} from "./workspace.ts";

const VENDORED = /(^|\/)overseal\.vendor\//;

function declares(content: Content, pattern: RegExp): boolean {
  return typeof content === "string" && pattern.test(content);
}

/** A component cannot be rendered: it only changes what includes it. Nor can a Flux object under the same name. */
export const overlays = remembered((files: Files): string[] => {
  const isOther = (content: Content) =>
    declares(content, /^(kind: *["']?Component\b|apiVersion: *["']?kustomize\.toolkit\.)/m);
  const found = new Set<string>();
  for (const [path, content] of files) {
    if (isKustomization(path) && !VENDORED.test(path) && !isOther(content)) found.add(folderOf(path));
  }
  return [...found].sort();
});

/** Subcharts and library charts are rendered only as parts of others. */
export const charts = remembered((files: Files): string[] => {
  const found = [];
  for (const [path, content] of files) {
    if (!path.endsWith("Chart.yaml") || fileName(path) !== "Chart.yaml" || VENDORED.test(path)) continue;
    const parent = path.replace(/charts\/[^/]+\/Chart\.yaml$/, "Chart.yaml");
    if (!(parent !== path && files.has(parent)) && !declares(content, /^type: *["']?library/m))
      found.push(folderOf(path));
  }
  return found.sort();
});

/** Only the engine can tell where clusters start. This spares asking it about files that have none. */
export function mayHoldClusters(files: Files): boolean {
  const isSign = ([path, content]: [string, Content]) =>
    path === "overseal.yaml" ||
    (/\.ya?ml$/.test(path) && declares(content, /fluxcd\.(controlplane\.)?io\/|argoproj\.io\//));
  return [...files].some(isSign);
}

const SIDELINE = /(^|\/)(_*tests?_*|test[-_]?data|fixtures?|e2e|examples?|samples?|docs?|hack|vendor)(\/|$)/i;

/** What a reader most likely came for: no test data if there is more, the widest kind, and production. */
export function likeliest(files: Files, clusters: readonly string[] = []): Target {
  const targets: Target[] = [
    ...clusters.map((overlay) => ({ kind: "cluster" as const, overlay })),
    ...overlays(files).map((overlay) => ({ kind: "overlay" as const, overlay })),
    ...charts(files).map((overlay) => ({ kind: "chart" as const, overlay })),
  ];
  const rank = ({ kind, overlay }: Target) =>
    (SIDELINE.test(overlay) ? 0 : 10_000) +
    { cluster: 2000, overlay: 1000, chart: 0 }[kind] +
    (/(^|\/)prod/.test(overlay) ? 200 : 0) +
    (/(^|\/)bases?(\/|$)/.test(overlay) ? 0 : 100) -
    overlay.split("/").length;
  return targets.sort((a, b) => rank(b) - rank(a))[0] ?? { kind: "overlay", overlay: "" };
}

export function exists({ kind, overlay }: Target, files: Files): boolean {
  if (kind === "cluster") return [...files.keys()].some((path) => isWithin(path, overlay));
  return (kind === "chart" ? charts : overlays)(files).includes(overlay);
}

/** The file to read first. */
export function mainFile({ kind, overlay }: Target, files: Files): string {
  const paths = [...files.keys()];
  const own = paths.filter((path) => folderOf(path) === overlay).sort();
  const isMain = kind === "chart" ? (path: string) => fileName(path) === "values.yaml" : isKustomization;
  return own.find(isMain) ?? own[0] ?? paths[0] ?? "";
}

/** Keeps the wanted target and open file where they exist, and otherwise picks likely ones. */
export function settle(files: Files, wanted: Partial<Workspace> = {}): Pick<Workspace, "files" | "open"> & Target {
  const { kind = "overlay", overlay, open } = wanted;
  const target = overlay !== undefined && exists({ kind, overlay }, files) ? { kind, overlay } : likeliest(files);
  return { files, ...target, open: open !== undefined && files.has(open) ? open : mainFile(target, files) };
}
