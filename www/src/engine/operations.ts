// What the worker does for the page, in terms of the npm package.

import * as overseal from "overseal";

import type { Comparison, Layer, Rendering, Trace, Tree } from "./protocol.ts";

/** Only `decrypt` yields anything to hide. The other modes are chosen to see their markers and ciphertext. */
function isMasked({ secrets, revealed }: Tree): boolean {
  return secrets === "decrypt" && !revealed;
}

function options({ files, path, secrets, keys }: Tree) {
  return { files, path, secrets, keys };
}

/** The lines of each document. No line inside one is a bare `---`. */
function documentsOf(yaml: string): string[][] {
  return yaml === "" ? [] : yaml.split(/(?<=\n)---\n/).map((text) => text.split("\n").slice(0, -1));
}

async function render(tree: Tree): Promise<Rendering> {
  const { yaml, resources, diagnostics } = await overseal.build({ ...options(tree), mask: isMasked(tree) });
  const documents = documentsOf(yaml);
  let next = 1;
  const listed = resources.map(({ kind, metadata }, index) => {
    const line = next;
    next += (documents[index]?.length ?? 0) + 1;
    return { kind, name: String(metadata.name), namespace: metadata.namespace, line };
  });
  return { yaml, resources: listed, warnings: diagnostics };
}

/** Sealed text has other lines than the clear text that is explained, so there a line is known by its key. */
function counterpart(
  shown: string[],
  offset: number,
  explained: overseal.ExplainedLine[],
): overseal.ExplainedLine | undefined {
  const keyOf = (text = "") => text.replace(/: .*/, ":");
  const key = keyOf(shown[offset]);
  const earlier = shown.slice(0, offset).filter((text) => keyOf(text) === key).length;
  return explained.filter(({ text }) => keyOf(text) === key)[earlier];
}

/** `offset` counts the lines of the resource at `index`, from 0. */
async function trace({ index, offset, ...tree }: Tree & { index: number; offset: number }): Promise<Trace | undefined> {
  const { yaml, resources } = await overseal.build(options(tree));
  const { kind, metadata } = resources[index] ?? {};
  if (!metadata) return undefined;
  const query = { ...options(tree), resource: `${metadata.namespace ?? "*"}/${kind}/${metadata.name}` };
  const isSealed = tree.secrets === "seal";
  const [blame] = (await overseal.explain({ ...query, showSecrets: !isMasked(tree) })).resources;
  const line = isSealed
    ? counterpart(documentsOf(yaml)[index] ?? [], offset, blame?.lines ?? [])
    : blame?.lines[offset];
  if (!line) return undefined;
  const [history] = (await overseal.explain({ ...query, field: line.field, showSecrets: tree.revealed })).fields;
  return { field: line.field, origin: line.origin ?? undefined, writes: history?.writes ?? [] };
}

async function compare({ other, ...tree }: Tree & { other: string }): Promise<Comparison> {
  const { path, ...shared } = options(tree);
  const { resources } = await overseal.diff({ ...shared, before: path, after: other, showSecrets: tree.revealed });
  return { left: (await render(tree)).yaml, right: (await render({ ...tree, path: other })).yaml, changes: resources };
}

async function layers(tree: Tree): Promise<Layer[]> {
  const { layers } = await overseal.explain(options(tree));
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

export const operations = {
  render,
  trace,
  compare,
  layers,
  build: async (tree: Tree) => (await overseal.build(options(tree))).yaml,
  decrypt: (options: overseal.DecryptOptions) => overseal.decrypt(options),
  encrypt: overseal.encrypt,
  generateKey: overseal.generateKey,
  recipientsOf: overseal.recipientsOf,
};
