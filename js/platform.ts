// What differs between Node and a browser. The import `#platform` picks one.

import type { Volume } from "./volume.ts";

/** The small module builds and decrypts with age keys. The full one does everything. */
export type ModuleName = "small" | "full";

/** A place where keys were looked for: its content, or why it has none. */
export type KeySource = { label: string; content: Uint8Array } | { label: string; problem: string };

/** The keys of the user's machine, where sops finds them. */
export interface MachineKeys {
  stored(): KeySource[];
  /** Runs the commands that the environment names. */
  fromCommands(recipient: string): KeySource[];
  unwrapWithGpg(message: string): Uint8Array;
}

export interface Platform {
  readModule(name: ModuleName): Promise<Uint8Array<ArrayBuffer>>;
  /** The disk below `root`, or without one all of it, seen from the working folder. */
  disk(root?: string): Volume;
  keys?: MachineKeys;
  /** Reads a file that a setting names, such as Vault's token. It may lie outside the root. */
  readSetting(path: string): Uint8Array;
}
