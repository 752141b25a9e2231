// Everything that the page shows, and who wants to hear when a part of it changes.

import type { Diagnostic } from "overseal";

import type { Rendering } from "./engine/protocol.ts";
import type { Workspace } from "./workspace/workspace.ts";

/** On a wide screen the first three are shown together. */
export type View = "files" | "editor" | "output" | "compare" | "graph";

export interface Key {
  label: string;
  /** The private key. */
  identity: string;
  /** What to encrypt to. PGP keys have none. */
  recipient?: string;
}

/** The clear text of an encrypted file that is being edited. */
export interface Draft {
  text: string;
  /** Why the text could not be encrypted again; the file then holds the last text that could. */
  problems: Diagnostic[];
}

/** Only the workspace is ever stored or shared. The rest lives in memory alone. */
export interface State extends Workspace {
  /** Counts the workspaces opened, so that nothing of one carries over to the next. */
  generation: number;
  keys: readonly Key[];
  drafts: ReadonlyMap<string, Draft>;
  revealed: boolean;
  view: View;
  /** The line of the open file that the user asked to see. */
  spotlight: { line: number; focus: boolean } | undefined;
  /** The last build that worked. */
  rendering: Rendering | undefined;
  /** What the last build reported. */
  diagnostics: readonly Diagnostic[];
}

const current: State = {
  files: new Map(),
  open: "",
  overlay: "",
  secrets: "decrypt",
  edited: false,
  generation: 0,
  keys: [],
  drafts: new Map(),
  revealed: false,
  view: "editor",
  spotlight: undefined,
  rendering: undefined,
  diagnostics: [],
};

export const state: Readonly<State> = current;

const watchers: { parts: readonly (keyof State)[]; listener: () => void }[] = [];

export function update(change: Partial<State>): void {
  const changed = (Object.keys(change) as (keyof State)[]).filter((part) => change[part] !== current[part]);
  Object.assign(current, change);
  for (const { parts, listener } of watchers) {
    if (parts.some((part) => changed.includes(part))) listener();
  }
}

/** Calls `listener` now, and after each change to one of `parts`. */
export function watch(parts: readonly (keyof State)[], listener: () => void): void {
  watchers.push({ parts, listener });
  listener();
}

export function buildFailed(): boolean {
  return state.diagnostics.some(({ severity }) => severity === "error");
}
