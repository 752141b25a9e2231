// What the page and its workers say to each other.

import type {
  Diagnostic,
  FieldWrite,
  Layer as Kustomization,
  Place,
  RenderedUnit,
  ResourceChange,
  ResourceName,
  SecretMode,
} from "overseal";

import type { Changes } from "../workspace/changes.ts";
import type { Target } from "../workspace/workspace.ts";
import type { operations } from "./operations.ts";

export type Operations = typeof operations;

export interface Call {
  id: number;
  name: keyof Operations;
  input: unknown;
  /** A worker keeps the files, and hears only how they have changed since the last call. */
  changes: Changes;
}

/** A failure has no value, and an error among its diagnostics. */
export interface Outcome<Value> {
  value?: Value;
  diagnostics: Diagnostic[];
}

export interface Answer {
  id: number;
  outcome: Outcome<unknown>;
}

/** What to render of the files, and how. */
export interface Tree {
  path: string;
  kind: Target["kind"];
  secrets: SecretMode;
  keys: string[];
  revealed: boolean;
  loadAnywhere: boolean;
  ignoreMac: boolean;
  emptyVariables: boolean;
}

export function identityOf({ apiVersion, kind, name, namespace }: ResourceName): string {
  return [apiVersion, kind, namespace, name].join("\n");
}

export interface Rendered extends ResourceName {
  /** Its YAML document, with the final line break. */
  text: string;
  /** The index of the unit that makes it. */
  unit?: number;
}

export interface Unit extends Pick<RenderedUnit, "kind" | "namespace" | "name" | "state" | "place" | "reason"> {
  /** The index of the unit that declares it. */
  owner?: number;
}

export interface Rendering {
  /** Only a cluster has any. Each comes after its owner. */
  units: Unit[];
  resources: Rendered[];
  diagnostics: Diagnostic[];
  showsSecrets: boolean;
}

/** A line of the output: its resource, and its offset from 0 in that or, after an edit, its field. */
export interface Question {
  resource: Rendered;
  /** How many resources of the same identity come before it, as they may for other destinations. */
  twins: number;
  line: number | string;
}

/** How a line of the output came to be. */
export interface Trace {
  field: string;
  offset: number;
  origin?: Place;
  /** Oldest first. */
  writes: FieldWrite[];
}

export interface Comparison {
  left: string;
  right: string;
  /** In a cluster, each names its unit. */
  changes: (ResourceChange & { unit?: string })[];
  /** What a reviewer must not miss, such as a change that the API server would refuse. */
  warnings: string[];
  /** Each unit that a side could not render, with the reason. */
  notCompared: string[];
  /** Encrypted files that differ, where no key showed how. */
  encryptedFiles: string[];
}

/** One kustomization of a build. */
export interface Layer {
  folder: string;
  file: string;
  role: "overlay" | "base" | "component";
  includes: string[];
  parts: Kustomization["inputs"];
}
