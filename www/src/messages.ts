// The engine's messages, in the page's terms.

import type { Diagnostic } from "overseal";

import { state } from "./state.ts";

/** A flag, an option of the package, or a command that the page has a button for. */
const NOT_FOR_THE_PAGE = /`(--[a-z]|overseal (edit|encrypt)|(keys|recipients|sources|encoding)[`:])/;

export function forThePage(advice: string): boolean {
  return !NOT_FOR_THE_PAGE.test(advice);
}

/** The package knows a key by its index. */
export function withKeyLabels(message: string): string {
  return message.replace(/keys\[(\d+)\]/g, (whole, index: string) => state.keys[Number(index)]?.label ?? whole);
}

export function summary(diagnostics: readonly Diagnostic[]): string {
  return withKeyLabels(diagnostics.flatMap(({ message, hints }) => [message, ...hints.filter(forThePage)]).join("; "));
}
