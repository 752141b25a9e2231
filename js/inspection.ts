// The options and results of `explain`, `diff` and `check`. Values in them are YAML text, with secrets masked.

import type { Diagnostic, Place, RenderOptions } from "./types.ts";

/** The options of `explain`. */
export interface ExplainOptions extends RenderOptions {
  /** The kustomization's folder. Default: the top of the tree. */
  path?: string;
  /** `KIND/NAME` or `NAMESPACE/KIND/NAME`, by its final or an earlier name. `*` stands for any. */
  resource?: string;
  /** Such as `spec.template.spec.containers[name=app].image`. */
  field?: string;
  /** Shows secret values in clear text. */
  showSecrets?: boolean;
}

/** What tells one resource of a build from another. */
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

/** One printed line of a resource, and where its value came from. */
export interface ExplainedLine {
  text: string;
  field: string;
  origin: Place | null;
  /** What last wrote the value, such as `resource`, `patch` or `images`. */
  step: string;
}

/** One step of a build that set, changed or removed a field. */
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

/** What `explain` gives without a `resource`. */
export interface LayersExplained {
  /** The top kustomization comes first. */
  layers: Layer[];
  diagnostics: Diagnostic[];
}

/** What `explain` gives for a `resource`. */
export interface ResourcesExplained {
  resources: { resource: ResourceName; lines: ExplainedLine[] }[];
  diagnostics: Diagnostic[];
}

/** What `explain` gives for a `resource` and a `field`. */
export interface FieldsExplained {
  /** One for each resource that matches. Writes come oldest first. */
  fields: { resource: ResourceName; field: string; value: string | null; writes: FieldWrite[] }[];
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
  showSecrets?: boolean;
}

/** What happened to a resource, a field or a file between `before` and `after`. */
export type Change = "added" | "removed" | "changed";

/** A field that differs. A side that lacks it is null. */
export interface FieldChange {
  change: Change | "reordered";
  field: string;
  before: string | null;
  after: string | null;
  /** Masked values look alike though they differ. */
  secret: boolean;
}

/** A resource that differs. */
export interface ResourceChange {
  change: Change;
  resource: ResourceName;
  fields: FieldChange[];
  /** The whole of an added or removed resource. */
  yaml?: string;
}

/** What `diff` gives. */
export interface DiffResult {
  /** Only those that differ. */
  resources: ResourceChange[];
  /** Whether the builds were made without a key. */
  redacted: boolean;
  /** For redacted builds, where a change in such a file may show nowhere else. */
  encryptedFiles: { change: Change; file: string }[];
  diagnostics: Diagnostic[];
}

/** The options of `check`. */
export interface CheckOptions extends Pick<RenderOptions, "files" | "root" | "loadRestrictor" | "remote"> {
  /** What to look at and below. Default: the whole tree. */
  paths?: readonly string[];
}

/** What `check` gives. */
export interface CheckResult {
  /** The folders that were found, less the components. */
  kustomizations: string[];
  /** Errors and warnings, by file and line. */
  diagnostics: Diagnostic[];
  /** What was passed over, and why. */
  notChecked: { path: string; reason: string }[];
}
