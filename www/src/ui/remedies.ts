// The buttons that stand in for the flags and commands that the engine suggests.

import type { Diagnostic } from "overseal";

import { openFile } from "../actions.ts";
import { update } from "../state.ts";
import { button } from "./dom.ts";
import { encryptFile } from "./encrypt.ts";
import { manageKeys } from "./keys.ts";

const REMEDIES: [advice: string, label: string, action: (file: string) => unknown][] = [
  ["`keys`", "Add a key", manageKeys],
  ["`--secrets redact`", "Render without the key", () => update({ secrets: "redact" })],
  ["`--secrets decrypt`", "Decrypt secrets", () => update({ secrets: "decrypt" })],
  ["`--load-restrictor", "Allow files outside the folder", () => update({ loadAnywhere: true })],
  ["`--ignore-mac`", "Skip the MAC check", () => update({ ignoreMac: true })],
  ["`overseal encrypt", "Encrypt the file", (file) => (openFile(file), encryptFile(file))],
];

export function remedies({ hints, place }: Diagnostic): HTMLElement[] {
  const offered = REMEDIES.filter(([advice]) => hints.some((hint) => hint.includes(advice)));
  return offered.map(([, label, action]) => button(label, () => void action(place?.file ?? ""), { kind: "outline" }));
}
