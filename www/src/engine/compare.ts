// How two outputs differ.

import * as overseal from "overseal";

import { type Changes, withChanges } from "../workspace/changes.ts";
import type { Files } from "../workspace/workspace.ts";
import type { Comparison, Rendered, Tree } from "./protocol.ts";
import { options, render } from "./render.ts";
import { identityOf } from "./trace.ts";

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
  const query = { ...options(tree, files), path: tree.path, resource: "*/*" };
  const blames = resources.some(isMarked) ? (await overseal.explain(query)).resources : [];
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

async function difference(tree: Tree, files: Files, before: string, after: string) {
  const { resources, encryptedFiles } = await overseal.diff({
    ...options(tree, files),
    before,
    after,
    showSecrets: tree.revealed,
  });
  return { changes: resources, encryptedFiles: encryptedFiles.map(({ file }) => file) };
}

export async function compare({ other, ...tree }: Tree & { other: string }, files: Files): Promise<Comparison> {
  const found = await difference(tree, files, tree.path, other);
  return {
    ...found,
    left: await textOf(tree, files),
    right: await markedTextOf({ ...tree, path: other }, files, found.changes),
  };
}

/** `undo` leads from the files back to those that were opened. */
export async function changes({ undo, ...tree }: Tree & { undo: Changes }, files: Files): Promise<Comparison> {
  const original = withChanges(files, undo);
  const below = (folder: string, files: Files) =>
    Array.from(files, ([path, content]) => [`${folder}/${path}`, content] as const);
  const both = new Map([...below("original", original), ...below("edited", files)]);
  // The edited side comes first, so that a fault in it is reported with the paths that the user knows.
  await render(tree, files);
  const found = await difference(tree, both, `original/${tree.path}`, `edited/${tree.path}`);
  return { ...found, left: await textOf(tree, original), right: await markedTextOf(tree, files, found.changes) };
}
