// Rendering, in the worker.

import * as overseal from "overseal";

import type { Files } from "../workspace/workspace.ts";
import type { Layer, Rendered, Rendering, Tree } from "./protocol.ts";

/** Only `decrypt` yields anything to hide. The other modes are chosen to see their markers and ciphertext. */
export function isMasked({ secrets, revealed }: Tree): boolean {
  return secrets === "decrypt" && !revealed;
}

export function restrictor(loadAnywhere: boolean): overseal.RenderOptions["loadRestrictor"] {
  return loadAnywhere ? "LoadRestrictionsNone" : undefined;
}

export function options({ secrets, keys, ignoreMac, loadAnywhere }: Tree, files: Files) {
  return { files, secrets, keys, ignoreMac, loadRestrictor: restrictor(loadAnywhere) };
}

export async function render(tree: Tree, files: Files): Promise<Rendering> {
  const { yaml, resources, diagnostics } = await overseal.build({
    ...options(tree, files),
    path: tree.path,
    mask: isMasked(tree),
  });
  // No line inside a document is a bare `---`.
  const documents = yaml.split(/(?<=\n)---\n/);
  const rendered = resources.map(({ apiVersion = "", kind, metadata: { name, namespace } }, index): Rendered => {
    return { apiVersion, kind, name: String(name), namespace, text: documents[index] ?? "" };
  });
  return { resources: rendered, diagnostics, showsSecrets: tree.secrets === "decrypt" && tree.revealed };
}

export async function layers(tree: Tree, files: Files): Promise<Layer[]> {
  const { layers } = await overseal.explain({ ...options(tree, files), path: tree.path });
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
