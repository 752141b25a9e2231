// What set a line of the output.

import type * as overseal from "overseal";

import type { Files } from "../workspace/workspace.ts";
import { identityOf, type Question, type Trace, type Tree } from "./protocol.ts";
import { explain, isHostFile, isMasked } from "./render.ts";

/** Sealed text has other lines than the clear text that is explained, so there a line is known by its key. */
function counterpart(from: readonly string[], offset: number, to: readonly string[]): number {
  const keyOf = (text = "") => text.replace(/: .*/, ":");
  const key = keyOf(from[offset]);
  let earlier = from.slice(0, offset).filter((text) => keyOf(text) === key).length;
  return to.findIndex((text) => keyOf(text) === key && earlier-- === 0);
}

/** The engine gives each line of a long value the place where the value starts. Its own line lies at or below that. */
function originOf(lines: readonly overseal.ExplainedLine[], at: number, files: Files): overseal.Place | undefined {
  const { field, origin } = lines[at] ?? {};
  const source = origin && files.get(origin.file);
  if (typeof source !== "string" || !origin) return origin ?? undefined;
  const start = lines.findIndex((line) => line.field === field);
  const sourceLines = source.split("\n");
  let next = (origin.line ?? 1) - 1;
  let found;
  for (const { text } of lines.slice(start + 1, at + 1)) {
    found = undefined;
    for (let index = next; index < sourceLines.length && found === undefined; index++)
      if (sourceLines[index]?.trim() === text.trim()) found = index;
    if (found !== undefined) next = found + 1;
  }
  return found === undefined ? origin : { file: origin.file, line: found + 1 };
}

export async function trace(
  { resource, twins, line, ...tree }: Tree & Question,
  files: Files,
): Promise<Trace | undefined> {
  // The query also matches its namesakes in other namespaces and API groups.
  const query = { resource: `*/${resource.kind}/${resource.name === "<secret>" ? "*" : resource.name}` };
  const own = <Found extends { resource: overseal.ResourceName }>(all: Found[] = []) =>
    all.filter((each) => identityOf(each.resource) === identityOf(resource))[twins] ?? all[0];
  const blame = own((await explain(tree, files, { ...query, showSecrets: !isMasked(tree) })).resources);
  if (!blame) return undefined;

  const [shown, explained] = [resource.text.split("\n"), blame.lines.map(({ text }) => text)];
  const isSealed = tree.secrets === "seal";
  let at, offset;
  if (typeof line === "number") [at, offset] = [isSealed ? counterpart(shown, line, explained) : line, line];
  else {
    at = blame.lines.findIndex(({ field }) => field === line);
    offset = isSealed ? counterpart(explained, at, shown) : at;
  }
  const field = blame.lines[at]?.field;
  if (field === undefined) return undefined;
  const history = own((await explain(tree, files, { ...query, field, showSecrets: tree.revealed })).fields);
  const writes = (history?.writes ?? []).filter(({ place }) => !place || !isHostFile(place));
  return { field, offset, origin: originOf(blame.lines, at, files), writes };
}
