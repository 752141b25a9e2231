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
  const blames = (resources.some(isMarked) && (await explain(tree, files, { resource: "*/*" })).resources) || [];
  const marked = resources.map((resource, index) => {
    const change = changeOf.get(identityOf(resource));
    const differs = (line: string, at: number) =>
      change && MASK.test(line) && isAffected(blames[index]?.lines[at]?.field ?? "", change);
    return resource.text
      .split("\n")
      .map((line, at) => (differs(line, at) ? `${line} # differs` : line))
      .join("\n");
  });
  return marked.join("---\n");
}

function summarize(found: readonly Pick<overseal.DiffResult, "resources" | "encryptedFiles">[]) {
  const encryptedFiles = found.flatMap(({ encryptedFiles }) => encryptedFiles.map(({ file }) => file));
  return { changes: found.flatMap(({ resources }) => resources), encryptedFiles };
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
  const { comparisons } = await overseal.diff({
    ...clusterOptions(tree, files),
    baseFiles,
    clusters: [tree.path],
    showSecrets: tree.revealed,
  });
  return summarize(comparisons);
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
