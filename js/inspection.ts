// The options and results of `explain`, `diff` and `check`. Values in them are YAML text, with secrets masked.

import type { Diagnostic, Place, RenderOptions } from "./types.ts";

export interface ExplainOptions extends RenderOptions {
  /** The kustomization's folder. Default: the top of the tree. */
  path?: string;
  /** `KIND/NAME` or `NAMESPACE/KIND/NAME`, by its final or an earlier name. `*` stands for any. */
  resource?: string;
  /** Such as `spec.template.spec.containers[name=app].image`. */
  field?: string;
  showSecrets?: boolean;
}

export interface ResourceName {
  apiVersion: string;
  kind: string;
  name: string;
  namespace?: string;
}

/** One kustomization of a build. */
export interface Layer {
  folder: string;
  file: string;
  inputs: {
    /** Why it is read: `resource`, `component`, `patch`, `generator-data`, `plugin` or `configuration`. */
    role: string;
    /** Null for an inline patch. */
    path: string | null;
    /** The entry that names or holds it. */
    entry: Place | null;
    encrypted: boolean;
    /** For a folder, the index of its layer. */
    layer: number | null;
  }[];
}

export interface ExplainedLine {
  text: string;
  field: string;
  origin: Place | null;
  /** What last wrote the value, such as `resource`, `patch` or `images`. */
  step: string;
}

export interface FieldWrite {
  step: string;
  /** Where the value is written. */
  place: Place | null;
  /** The entry that asked for the step, where that is on another line. */
  entry?: Place;
  before: string | null;
  /** Null where the step removed the field. */
  value: string | null;
  /** The SOPS files that went into the value. */
  encryptedIn?: string[];
}

export interface LayersExplained {
  /** The top kustomization comes first. */
  layers: Layer[];
  diagnostics: Diagnostic[];
}

export interface ResourcesExplained {
  resources: { resource: ResourceName; lines: ExplainedLine[] }[];
  diagnostics: Diagnostic[];
}

export interface FieldsExplained {
  /** One for each resource that matches. Writes come oldest first. */
  fields: { resource: ResourceName; field: string; value: string | null; writes: FieldWrite[] }[];
  diagnostics: Diagnostic[];
}

export type Explanation = LayersExplained | ResourcesExplained | FieldsExplained;

export interface DiffOptions extends RenderOptions {
  /** The folders of the two kustomizations. */
  before: string;
  after: string;
  showSecrets?: boolean;
}

export type Change = "added" | "removed" | "changed";

export interface FieldChange {
  change: Change | "reordered";
  field: string;
  before: string | null;
  after: string | null;
  /** Masked values look alike though they differ. */
  secret: boolean;
}

export interface ResourceChange {
  change: Change;
  resource: ResourceName;
  fields: FieldChange[];
  /** The whole of an added or removed resource. */
  yaml?: string;
}

export interface DiffResult {
  /** Only those that differ. */
  resources: ResourceChange[];
  /** Whether the builds were made without a key. */
  redacted: boolean;
  /** For redacted builds, where a change in such a file may show nowhere else. */
  encryptedFiles: { change: Change; file: string }[];
  diagnostics: Diagnostic[];
}

export interface CheckOptions extends Pick<RenderOptions, "files" | "root" | "loadRestrictor" | "remote"> {
  /** What to look at and below. Default: the whole tree. */
  paths?: readonly string[];
}

export interface CheckResult {
  /** The folders that were found, less the components. */
  kustomizations: string[];
  /** Errors and warnings, by file and line. */
  diagnostics: Diagnostic[];
  notChecked: { path: string; reason: string }[];
}
