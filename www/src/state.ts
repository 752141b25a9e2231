// Everything that the page shows, and who wants to hear when a part of it changes.

import type { Diagnostic } from "overseal";

import type { Rendering } from "./engine/protocol.ts";
import type { Files, Workspace } from "./workspace/workspace.ts";

/** On a wide screen the first three are shown together. */
export type View = "files" | "editor" | "output" | "changes" | "compare" | "graph";

export interface Key {
  label: string;
  /** The text of a key file, which may hold several private keys. */
  identity: string;
  /** What to encrypt to. PGP keys have none. */
  recipients: readonly string[];
  /** It was generated here, and has not been downloaded. */
  isOnlyCopy?: boolean;
}

/** A version of an encrypted file. */
export interface Version {
  clear: string;
  encrypted: string;
}

/** The clear text of an encrypted file that is being edited. */
export interface Draft {
  text: string;
  /** Whether the file holds the text, will soon, or cannot. */
  status: "stored" | "pending" | "held";
  /** Why the text is held back. */
  obstacle?: { problems: Diagnostic[] } | { exposed: string[] } | { conflict: true };
  /** What the file goes back to while the text is held back, so that it never holds a half-typed line. */
  checkpoint: Version;
  /** The line that is being typed. */
  line?: number;
  /** The text as it was when the user went on to that line: the next checkpoint, if it can be stored. */
  finished?: string;
  /** A text that the user wants stored despite the obstacle. */
  approved?: string;
  /** What the file held when the draft last read or wrote it. */
  written: string;
}

/** Only the workspace is ever stored or shared. The rest lives in memory alone. */
export interface State extends Workspace {
  /** Counts the workspaces opened, so that nothing of one carries over to the next. */
  generation: number;
  /** The files as they were opened. */
  original: Files;
  keys: readonly Key[];
  drafts: ReadonlyMap<string, Draft>;
  revealed: boolean;
  /** A kustomization may read files outside its folder. */
  loadAnywhere: boolean;
  ignoreMac: boolean;
  /** A variable that is not set is empty, as up to Flux 2.8. */
  emptyVariables: boolean;
  /** The entry folders that the engine has found. */
  clusters: readonly string[];
  view: View;
  /** The line of the open file that the user asked to see. */
  spotlight: { line: number; focus: boolean } | undefined;
  /** The last build that worked. */
  rendering: Rendering | undefined;
  /** What the last build reported. */
  diagnostics: readonly Diagnostic[];
  /** What `check` found in all the files. */
  findings: readonly Diagnostic[];
}

/** What starts anew with each workspace. */
export const FRESH = {
  drafts: new Map<string, Draft>(),
  revealed: false,
  loadAnywhere: false,
  ignoreMac: false,
  emptyVariables: false,
  clusters: [],
  spotlight: undefined,
  rendering: undefined,
  diagnostics: [],
  findings: [],
} satisfies Partial<State>;

const current: State = {
  ...FRESH,
  files: new Map(),
  original: new Map(),
  open: "",
  overlay: "",
  kind: "overlay",
  secrets: "decrypt",
  edited: false,
  generation: 0,
  keys: [],
  view: "editor",
};

export const state: Readonly<State> = current;

/** Besides the files, these decide what a build gives and what may be shown of it. */
export const SETTINGS = [
  "generation",
  "overlay",
  "kind",
  "secrets",
  "keys",
  "revealed",
  "loadAnywhere",
  "ignoreMac",
  "emptyVariables",
] as const;

/** Returns a test of whether the settings are still as they are now. A result for others would mislead, or reveal. */
export function sameSettings(): () => boolean {
  const then = { ...current };
  return () => SETTINGS.every((part) => then[part] === current[part]);
}

const watchers: { parts: readonly (keyof State)[]; listener: () => unknown }[] = [];

export function update(change: Partial<State>): void {
  const changed = (Object.keys(change) as (keyof State)[]).filter((part) => change[part] !== current[part]);
  Object.assign(current, change);
  for (const { parts, listener } of watchers) {
    if (parts.some((part) => changed.includes(part))) listener();
  }
}

/** Calls `listener` now, and after each change to one of `parts`. */
export function watch(parts: readonly (keyof State)[], listener: () => unknown): void {
  watchers.push({ parts, listener });
  listener();
}

export function buildFailed(): boolean {
  return state.diagnostics.some(({ severity }) => severity === "error");
}

/** The files whose decrypted text has changes that they do not hold. */
export function unstoredDrafts(): string[] {
  return [...state.drafts].filter(([, { status }]) => status !== "stored").map(([path]) => path);
}

/** The build's errors and warnings, then those of `check` that say something else. */
export function allProblems(): Diagnostic[] {
  const identity = ({ code, place, message }: Diagnostic) => [code, place?.file, place?.line ?? message].join("\n");
  const known = new Set(state.diagnostics.map(identity));
  return [...state.diagnostics, ...state.findings.filter((finding) => !known.has(identity(finding)))];
}

/** Whether a problem is to be shown unasked: the build's errors are, and its warnings while they are few. */
export function isPressing(problem: Diagnostic): boolean {
  return state.diagnostics.includes(problem) && (problem.severity === "error" || state.diagnostics.length <= 5);
}
