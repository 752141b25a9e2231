// What differs between Node and a browser. The import `#platform` picks one.

import type { Volume } from "./volume.ts";

export type ModuleName = "overseal" | "overseal-extra" | "overseal-pgp";

/** A place where keys were looked for: its text, or why it has none. */
export type KeySource = { label: string; text: string } | { label: string; problem: string };

/** The keys of the user's machine, where sops finds them. */
export interface MachineKeys {
  stored(): KeySource[];
  /** Runs the commands that the environment names. */
  fromCommands(recipient: string): KeySource[];
  unwrapWithGpg(message: string): Uint8Array;
}

export interface Platform {
  readModule(name: ModuleName): Promise<Uint8Array<ArrayBuffer>>;
  /** The disk below `root`, and the keys that go with it. */
  machine(root: string): { volume: Volume; machineKeys: MachineKeys };
}
