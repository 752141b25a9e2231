// The options and results of `explain`, `diff`, `check` and `list`. Values in them are YAML text, with secrets masked.

import type { ClusterOptions } from "./clusters.ts";
import type {
  Comparison,
  Diagnostic,
  DiffReport,
  ExplainedField,
  ExplainedResource,
  Layer,
  Listing,
} from "./generated.ts";
import type { Checkout } from "./hooks.ts";
import type { Files, RenderOptions } from "./types.ts";

/** The options of `explain`. */
export interface ExplainOptions extends ClusterOptions {
  /** The kustomization's folder, unless `clusters` names a cluster. Default: the top of the tree. */
  path?: string | undefined;
  /** `KIND/NAME` or `NAMESPACE/KIND/NAME`, by its final or an earlier name. `*` stands for any. */
  resource?: string | undefined;
  /** Such as `spec.template.spec.containers[name=app].image`. */
  field?: string | undefined;
  /** Shows secret values in clear text. */
  showSecrets?: boolean | undefined;
  /** In a cluster, renders again only the units that have changed since the last such call with the same options. */
  incremental?: boolean | undefined;
}

/** What `explain` gives without a `resource`. */
export interface LayersExplained {
  /** The top kustomization comes first. */
  layers: Layer[];
  diagnostics: Diagnostic[];
}

/** What `explain` gives for a `resource`. */
export interface ResourcesExplained {
  resources: ExplainedResource[];
  diagnostics: Diagnostic[];
}

/** What `explain` gives for a `resource` and a `field`. */
export interface FieldsExplained {
  /** One for each resource that matches. Writes come oldest first. */
  fields: ExplainedField[];
  diagnostics: Diagnostic[];
}

/** Any result of `explain`. */
export type Explanation = LayersExplained | ResourcesExplained | FieldsExplained;

/** The options of `diff`. */
export interface DiffOptions extends RenderOptions {
  /** The folders of the two kustomizations. */
  before: string;
  after: string;
  /** Shows secret values in clear text. */
  showSecrets?: boolean | undefined;
}

/** What happened to a resource or a file between `before` and `after`. */
export type Change = Comparison["resources"][number]["change"];

/** What `diff` gives. */
export interface DiffResult extends Pick<Comparison, "resources" | "encryptedFiles"> {
  /** Whether the builds were made without a key. */
  redacted: boolean;
  diagnostics: Diagnostic[];
}

/** The options of `diff`, to compare a tree with an earlier version of it. */
export interface BaseDiffOptions extends ClusterOptions {
  /** The earlier version of the tree. `revision` from `overseal/node` reads it from git. */
  baseFiles: Files | Checkout;
  /** What to look at and below. Default: the whole tree. */
  paths?: readonly string[] | undefined;
  /** Shows secret values in clear text. */
  showSecrets?: boolean | undefined;
  /** Marks no field as `folded`, not even one that only repeats a chart's version or a checksum. */
  all?: boolean | undefined;
}

/** What `diff` gives for `baseFiles`. A unit that fails is in `notCompared`, and its errors are among the diagnostics. */
export interface BaseDiffResult extends Required<DiffReport> {
  diagnostics: Diagnostic[];
}

/** The options of `list`. */
export interface ListOptions extends ClusterOptions {
  /** What to look at and below. Default: the whole tree. */
  paths?: readonly string[] | undefined;
}

/** What `list` gives. */
export interface ListResult extends Listing {
  diagnostics: Diagnostic[];
}

/** The options of `check`. */
export interface CheckOptions extends ClusterOptions {
  /** What to look at and below. Default: the whole tree. */
  paths?: readonly string[] | undefined;
  /** Files or folders with CustomResourceDefinitions to validate with, beside those that are rendered. */
  schemas?: readonly string[] | undefined;
  /** `false` does not look for what an API server would refuse. */
  validate?: boolean | undefined;
}
