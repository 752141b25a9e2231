// Showing what a build does.

import { ask, succeeded } from "./engine.ts";
import { fault } from "./fault.ts";
import type * as Data from "./inspection.ts";
import { FLAG, listOf, prepare, RENDER, required, SOURCE, TEXT } from "./options.ts";
import type { Diagnostic } from "./types.ts";

/** The history of a field: each step that wrote it, in each resource that matches. */
export async function explain(
  options: Data.ExplainOptions & { resource: string; field: string },
): Promise<Data.FieldsExplained>;
/** The origin of each line of the resources that match. */
export async function explain(
  options: Data.ExplainOptions & { resource: string; field?: undefined },
): Promise<Data.ResourcesExplained>;
/** The tree of kustomizations, and what each reads. */
export async function explain(options: Data.ExplainOptions & { resource?: undefined }): Promise<Data.LayersExplained>;
/** The tree of kustomizations; with a `resource`, the origin of each of its lines; with a `field` too, that field's history. */
export async function explain(options: Data.ExplainOptions): Promise<Data.Explanation>;
export async function explain(options: Data.ExplainOptions): Promise<Data.Explanation> {
  const call = prepare("explain", options, { ...RENDER, path: TEXT, resource: TEXT, field: TEXT, showSecrets: FLAG });
  if (options.field !== undefined && options.resource === undefined) throw fault("usage", "`field` needs a `resource`");
  const { value, diagnostics } = succeeded(await ask<Data.Explanation>(...call));
  return { ...value, diagnostics };
}

/** How the resources of two kustomizations differ, field by field. */
export async function diff(options: Data.DiffOptions): Promise<Data.DiffResult> {
  const call = prepare("diff", options, {
    ...RENDER,
    before: required(TEXT),
    after: required(TEXT),
    showSecrets: FLAG,
  });
  const { value, diagnostics } = succeeded(await ask<{ redacted: boolean; comparisons: [Data.DiffResult] }>(...call));
  const [{ resources, encryptedFiles }] = value.comparisons;
  return { resources, encryptedFiles, redacted: value.redacted, diagnostics };
}

/** Finds the faults of every kustomization in the tree, without a key. It reports them, and does not throw for them. */
export async function check(options: Data.CheckOptions): Promise<Data.CheckResult> {
  const { files, root } = SOURCE;
  const { loadRestrictor, remote } = RENDER;
  const [request, around] = prepare("check", options, { files, root, loadRestrictor, remote, paths: listOf(TEXT) });
  return succeeded(await ask<Data.CheckResult>({ ...request, paths: options.paths ?? ["."] }, around)).value;
}

/** A warning for each secret value that the files show in clear text. It also goes by names such as `password`. */
export async function clearSecrets(
  options: Pick<Data.CheckOptions, "files" | "root" | "paths">,
): Promise<Diagnostic[]> {
  const [request, around] = prepare("clearSecrets", options, { files: SOURCE.files, root: TEXT, paths: listOf(TEXT) });
  return succeeded(await ask<Diagnostic[]>({ ...request, paths: options.paths ?? ["."] }, around)).value;
}
