// Showing what a build does.

import { BASE, VolumeWithBase } from "./base.ts";
import { CLUSTER, withSession } from "./cluster-options.ts";
import { ask } from "./engine.ts";
import { fault } from "./fault.ts";
import type { CheckResult, DiffReport, Listing } from "./generated.ts";
import { isCheckout } from "./host.ts";
import type * as Data from "./inspection.ts";
import { FLAG, listOf, OBJECT, prepare, RENDER, required, TEXT } from "./options.ts";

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
  const call = prepare("explain", options, {
    ...CLUSTER,
    path: TEXT,
    resource: TEXT,
    field: TEXT,
    showSecrets: FLAG,
    incremental: FLAG,
  });
  if (options.field !== undefined && options.resource === undefined) throw fault("usage", "`field` needs a `resource`");
  const { value, diagnostics } = await ask<Data.Explanation>(withSession(call, options.incremental));
  return { ...value, diagnostics };
}

/** What has changed since `baseFiles` in every cluster, and in every overlay that no cluster uses. */
export async function diff(options: Data.BaseDiffOptions): Promise<Data.BaseDiffResult>;
/** How the resources of two kustomizations differ, field by field. */
export async function diff(options: Data.DiffOptions): Promise<Data.DiffResult>;
export async function diff(
  options: Data.DiffOptions | Data.BaseDiffOptions,
): Promise<Data.DiffResult | Data.BaseDiffResult> {
  return OBJECT[1](options) && "baseFiles" in options
    ? diffWithBase(options)
    : diffOverlays(options as Data.DiffOptions);
}

async function diffWithBase(options: Data.BaseDiffOptions): Promise<Data.BaseDiffResult> {
  const schema = { ...CLUSTER, baseFiles: required(OBJECT), paths: listOf(TEXT), showSecrets: FLAG, all: FLAG };
  const { around, settings, ...call } = prepare("diff", options, schema);
  const earlier = isCheckout(options.baseFiles) ? options.baseFiles : { files: options.baseFiles };
  const volume = new VolumeWithBase(around.volume, { ...earlier, top: around.volume.cwd, name: "base" });
  const { value, diagnostics } = await ask<DiffReport>({
    ...call,
    settings: { ...settings, baseFiles: undefined, base: BASE },
    around: { ...around, volume },
  });
  return { ...value, notCompared: value.notCompared ?? [], diagnostics };
}

async function diffOverlays(options: Data.DiffOptions): Promise<Data.DiffResult> {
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

/** Finds the faults of every cluster and kustomization in the tree, without a key. It reports them, and does not throw for them. */
export async function check(options: Data.CheckOptions): Promise<CheckResult> {
  const call = prepare("check", options, { ...CLUSTER, paths: listOf(TEXT), schemas: listOf(TEXT), validate: FLAG });
  return (await ask<CheckResult>({ ...call, settings: { ...call.settings, secrets: "redact" } })).value;
}

/** The units of every cluster, the overlays that no cluster uses, and the images that they run. It needs no key. */
export async function list(options: Data.ListOptions): Promise<Data.ListResult> {
  const { value, diagnostics } = await ask<Listing>(prepare("list", options, { ...CLUSTER, paths: listOf(TEXT) }));
  return { ...value, diagnostics };
}
