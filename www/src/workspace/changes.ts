// The difference between two versions of the files. Storage, other tabs and the workers get this, never the whole.

import type { Content, Files } from "./workspace.ts";

/** A path with no content was deleted. */
export type Changes = [path: string, content: Content | undefined][];

export function changesBetween(before: Files, after: Files): Changes {
  const changes: Changes = [];
  if (before === after) return changes;
  for (const [path, content] of after) if (before.get(path) !== content) changes.push([path, content]);
  for (const path of before.keys()) if (!after.has(path)) changes.push([path, undefined]);
  return changes;
}

export function withChanges(files: Files, changes: Changes): Files {
  if (changes.length === 0) return files;
  const changed = new Map(files);
  for (const [path, content] of changes) {
    if (content === undefined) changed.delete(path);
    else changed.set(path, content);
  }
  return changed;
}
