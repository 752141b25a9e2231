// How two outputs differ.

import * as overseal from "overseal";

import { type Changes, withChanges } from "../workspace/changes.ts";
import type { Files } from "../workspace/workspace.ts";
import { type Comparison, identityOf, type Rendered, type Tree } from "./protocol.ts";
import { clusterOptions, explain, overlayOptions, render } from "./render.ts";

const MASK = /(<secret>|REDACTED)$/m;

async function textOf(tree: Tree, files: Files): Promise<string> {
  return (await render(tree, files)).resources.map(({ text }) => text).join("---\n");
}

function isAffected(field: string, { change, fields }: overseal.ResourceChange): boolean {
  const holds = (outer: string) => field === outer || field.startsWith(`${outer}.`) || field.startsWith(`${outer}[`);
  return change === "added" || fields.some((each) => holds(each.field));
}

/** Masks look alike, so a comment follows each one whose field is not as on the other side. */
async function markedTextOf(tree: Tree, files: Files, changes: overseal.ResourceChange[]): Promise<string> {
  const { resources } = await render(tree, files);
  const changeOf = new Map(changes.map((change) => [identityOf(change.resource), change]));
  const isMarked = (resource: Rendered) => MASK.test(resource.text) && changeOf.has(identityOf(resource));
  const linesOf = new Map<string, overseal.ExplainedLine[]>();
  for (const kind of new Set(resources.filter(isMarked).map(({ kind }) => kind))) {
    const { resources: blames = [] } = await explain(tree, files, { resource: `${kind}/*` });
    for (const { resource, lines } of blames) linesOf.set(identityOf(resource), lines);
  }
  const marked = resources.map((resource) => {
    const [change, lines] = [changeOf.get(identityOf(resource)), linesOf.get(identityOf(resource))];
    const differs = (line: string, at: number) =>
      change && MASK.test(line) && isAffected(lines?.[at]?.field ?? "", change);
    return resource.text
      .split("\n")
      .map((line, at) => (differs(line, at) ? `${line} # differs` : line))
      .join("\n");
  });
  return marked.join("---\n");
}

function labelOf({ kind, namespace, name }: overseal.UnitId | overseal.ResourceName): string {
  return `${kind} ${namespace ? `${namespace}/` : ""}${name}`;
}

function summarize(
  found: readonly Omit<overseal.Comparison, "before" | "after">[],
): Omit<Comparison, "left" | "right"> {
  return {
    changes: found.flatMap(({ resources, unit }) =>
      resources.map((each) => ({ ...each, unit: unit && labelOf(unit) })),
    ),
    encryptedFiles: found.flatMap(({ encryptedFiles }) => encryptedFiles.map(({ file }) => file)),
    notCompared: [],
    warnings: found
      .flatMap(({ warnings = [] }) => warnings)
      .map(({ resource, message }) => (resource ? `${labelOf(resource)}: ${message}` : message)),
  };
}

/** Each side is built in a folder of its own, since the two may be versions of the same files. */
async function overlayDifference(before: [Tree, Files], after: [Tree, Files]) {
  const [left, right] = [overlayOptions(...before), overlayOptions(...after)];
  const below = (folder: string, files: Files) =>
    Array.from(files, ([path, content]) => [`${folder}/${path}`, content] as const);
  const { path, ...options } = {
    ...right,
    files: new Map([...below("before", left.files), ...below("after", right.files)]),
  };
  const showSecrets = after[0].revealed;
  return summarize([
    await overseal.diff({ ...options, before: `before/${left.path}`, after: `after/${path}`, showSecrets }),
  ]);
}

export async function compare({ other, ...tree }: Tree & { other: string }, files: Files): Promise<Comparison> {
  const otherTree = { ...tree, path: other };
  // Each side is rendered first, so that a fault in it is reported with the paths that the user knows.
  const left = await textOf(tree, files);
  await render(otherTree, files);
  const found = await overlayDifference([tree, files], [otherTree, files]);
  return { ...found, left, right: await markedTextOf(otherTree, files, found.changes) };
}

async function clusterDifference(tree: Tree, baseFiles: Files, files: Files) {
  const options = { ...clusterOptions(tree, files), baseFiles, showSecrets: tree.revealed };
  const { comparisons, notCompared = [] } = await overseal.diff(options);
  const unseen = notCompared.map(
    (unit) => `${labelOf(unit)}${unit.inBase ? ", as it was opened" : ""}: ${unit.reason}`,
  );
  return { ...summarize(comparisons), notCompared: unseen };
}

/** `undo` leads from the files back to those that were opened. */
export async function changes({ undo, ...tree }: Tree & { undo: Changes }, files: Files): Promise<Comparison> {
  const original = withChanges(files, undo);
  const left = await textOf(tree, original);
  if (tree.kind !== "cluster") await render(tree, files);
  const found = await (tree.kind === "cluster"
    ? clusterDifference(tree, original, files)
    : overlayDifference([tree, original], [tree, files]));
  return { ...found, left, right: await markedTextOf(tree, files, found.changes) };
}
