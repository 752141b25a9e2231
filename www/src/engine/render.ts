// Rendering, in the worker.

import * as overseal from "overseal";

import type { Files } from "../workspace/workspace.ts";
import type { Layer, Rendered, Rendering, Tree, Unit } from "./protocol.ts";

/** A chart is rendered by a kustomization that exists only for the call. */
const CHART_HOST = ".overseal-chart";

export function isHostFile({ file }: overseal.Place): boolean {
  return file.startsWith(`${CHART_HOST}/`);
}

export function withoutHostFile({ place, trace, ...rest }: overseal.Diagnostic): overseal.Diagnostic {
  return {
    ...rest,
    place: place && isHostFile(place) ? undefined : place,
    trace: trace.filter((entry) => !isHostFile(entry)),
  };
}

/** Only `decrypt` yields anything to hide. The other modes are chosen to see their markers and ciphertext. */
export function isMasked({ secrets, revealed }: Tree): boolean {
  return secrets === "decrypt" && !revealed;
}

export function restrictor(loadAnywhere: boolean): overseal.RenderOptions["loadRestrictor"] {
  return loadAnywhere ? "LoadRestrictionsNone" : undefined;
}

export function unsetVariables(areEmpty: boolean): overseal.ClusterOptions["unsetVariables"] {
  return areEmpty ? "empty" : undefined;
}

/** The folder to build, and the options of the build. */
export function overlayOptions({ kind, path, secrets, keys, ignoreMac, loadAnywhere }: Tree, files: Files) {
  const shared = { secrets, keys, ignoreMac, loadRestrictor: restrictor(loadAnywhere || kind === "chart") };
  if (kind !== "chart") return { ...shared, files, path };
  const kustomization = {
    helmGlobals: { chartHome: ".." },
    helmCharts: [{ name: path, releaseName: "release-name", includeCRDs: true }],
    sortOptions: { order: "fifo" },
  };
  return {
    ...shared,
    files: new Map(files).set(`${CHART_HOST}/kustomization.yaml`, JSON.stringify(kustomization)),
    path: CHART_HOST,
  };
}

export function clusterOptions({ path, secrets, keys, ignoreMac, emptyVariables }: Tree, files: Files) {
  return {
    files,
    clusters: [path],
    secrets,
    keys,
    ignoreMac,
    allowMissing: true,
    unsetVariables: unsetVariables(emptyVariables),
  };
}

export function explain(tree: Tree, files: Files, query: { resource: string; field?: string; showSecrets?: boolean }) {
  const subject =
    tree.kind === "cluster" ? { ...clusterOptions(tree, files), incremental: true } : overlayOptions(tree, files);
  return overseal.explain({ ...subject, ...query }) as Promise<
    Partial<overseal.ResourcesExplained & overseal.FieldsExplained>
  >;
}

function split({ yaml, resources }: Pick<overseal.BuildResult, "yaml" | "resources">, unit?: number): Rendered[] {
  // No line inside a document is a bare `---`.
  const documents = yaml.split(/(?<=\n)---\n/);
  return resources.map(({ apiVersion = "", kind, metadata: { name, namespace } }, index) => {
    return { apiVersion, kind, name: String(name), namespace, text: documents[index] ?? "", unit };
  });
}

async function renderCluster(tree: Tree, files: Files): Promise<Omit<Rendering, "showsSecrets">> {
  const { units, diagnostics } = await overseal.render({
    ...clusterOptions(tree, files),
    mask: isMasked(tree),
    keepGoing: true,
    incremental: true,
  });
  const key = (id?: { kind: string; namespace?: string; name: string }) =>
    [id?.kind, id?.namespace, id?.name].join("\n");
  const indexes = new Map(units.map((unit, index) => [key(unit), index]));
  const described = units.map(({ kind, namespace, name, owner, state, place, reason }): Unit => {
    return { kind, namespace, name, state, place, reason, owner: indexes.get(key(owner)) };
  });
  return { units: described, resources: units.flatMap(split), diagnostics };
}

export async function render(tree: Tree, files: Files): Promise<Rendering> {
  const showsSecrets = tree.secrets === "decrypt" && tree.revealed;
  if (tree.kind === "cluster") return { ...(await renderCluster(tree, files)), showsSecrets };
  const built = await overseal.build({ ...overlayOptions(tree, files), mask: isMasked(tree) });
  return { units: [], resources: split(built), diagnostics: built.diagnostics.map(withoutHostFile), showsSecrets };
}

export async function layers(tree: Tree, files: Files): Promise<Layer[]> {
  const { layers } = await overseal.explain(overlayOptions(tree, files));
  const components = new Set(
    layers.flatMap(({ inputs }) => inputs.filter(({ role }) => role === "component").map(({ layer }) => layer)),
  );
  return layers.map(({ folder, file, inputs }, index) => ({
    folder,
    file,
    role: index === 0 ? "overlay" : components.has(index) ? "component" : "base",
    includes: [...new Set(inputs.flatMap(({ layer }) => layers[layer ?? -1]?.folder ?? []))],
    parts: inputs.filter(({ layer }) => layer === null),
  }));
}
