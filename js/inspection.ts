// The options and results of `explain`, `diff` and `check`. Values in them are YAML text, with secrets masked.

import type { Comparison, Diagnostic, ExplainedField, ExplainedResource, Layer } from "./generated.ts";
import type { RenderOptions } from "./types.ts";

/** The options of `explain`. */
export interface ExplainOptions extends RenderOptions {
  /** The kustomization's folder. Default: the top of the tree. */
  path?: string | undefined;
  /** `KIND/NAME` or `NAMESPACE/KIND/NAME`, by its final or an earlier name. `*` stands for any. */
  resource?: string | undefined;
  /** Such as `spec.template.spec.containers[name=app].image`. */
  field?: string | undefined;
  /** Shows secret values in clear text. */
  showSecrets?: boolean | undefined;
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

/** The options of `check`. */
export interface CheckOptions extends RenderOptions {
  /** What to look at and below. Default: the whole tree. */
  paths?: readonly string[] | undefined;
  /** Files or folders with CustomResourceDefinitions to validate with, beside those that are rendered. */
  schemas?: readonly string[] | undefined;
  /** `false` does not look for what an API server would refuse. */
  validate?: boolean | undefined;
}
