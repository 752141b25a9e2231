// The engine's messages, in the page's terms.

import type { Diagnostic } from "overseal";

import { state } from "./state.ts";

/** A flag, an option of the package, or a command that the page has a button for. */
const NOT_FOR_THE_PAGE = /`(--[a-z]|overseal (edit|encrypt)|(keys|recipients|sources|encoding)[`:])/;

export function forThePage(advice: string): boolean {
  return !NOT_FOR_THE_PAGE.test(advice);
}

/** The package knows a key by its index, and fetches through hooks that the page does not give it. */
export function inPageTerms(message: string): string {
  return message
    .replace(/keys\[(\d+)\]/g, (whole, index: string) => state.keys[Number(index)]?.label ?? whole)
    .replace(/is not vendored, and there is no hook `\w+` to fetch it/, "is not among the files")
    .replace("`overseal/node` has ready-made hooks; or run", "run");
}

export function summary(diagnostics: readonly Diagnostic[]): string {
  return inPageTerms(diagnostics.flatMap(({ message, hints }) => [message, ...hints.filter(forThePage)]).join("; "));
}
