// Showing what a build does.

import { ask } from "./engine.ts";
import { fault } from "./fault.ts";
import type { CheckResult } from "./generated.ts";
import type * as Data from "./inspection.ts";
import { FLAG, listOf, prepare, RENDER, required, TEXT } from "./options.ts";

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
  const { value, diagnostics } = await ask<Data.Explanation>(call);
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
  const { value, diagnostics } = await ask<{ redacted: boolean; comparisons: [Data.DiffResult] }>(call);
  const [{ resources, encryptedFiles }] = value.comparisons;
  return { resources, encryptedFiles, redacted: value.redacted, diagnostics };
}

/** Finds the faults of every kustomization in the tree, without a key. It reports them, and does not throw for them. */
export async function check(options: Data.CheckOptions): Promise<CheckResult> {
  const call = prepare("check", options, { ...RENDER, paths: listOf(TEXT), schemas: listOf(TEXT), validate: FLAG });
  return (await ask<CheckResult>({ ...call, settings: { ...call.settings, secrets: "redact" } })).value;
}
