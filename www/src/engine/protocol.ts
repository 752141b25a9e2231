// What the page and its worker say to each other.

import type { Diagnostic, FieldWrite, Layer as Kustomization, Place, ResourceChange, SecretMode } from "overseal";

import type { Files } from "../workspace/workspace.ts";
import type { operations } from "./operations.ts";

export type Operations = typeof operations;

export interface Call {
  id: number;
  name: keyof Operations;
  input: unknown;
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

export interface Tree {
  files: Files;
  path: string;
  secrets: SecretMode;
  keys: string[];
  revealed: boolean;
}

export interface Listed {
  kind: string;
  name: string;
  namespace?: string;
  /** Its first line in the output. */
  line: number;
}

export interface Rendering {
  yaml: string;
  resources: Listed[];
  warnings: Diagnostic[];
}

/** How a line of the output came to be. */
export interface Trace {
  field: string;
  origin?: Place;
  /** Oldest first. */
  writes: FieldWrite[];
}

export interface Comparison {
  left: string;
  right: string;
  changes: ResourceChange[];
}

/** One kustomization of a build. */
export interface Layer {
  folder: string;
  file: string;
  role: "overlay" | "base" | "component";
  includes: string[];
  parts: Kustomization["inputs"];
}
