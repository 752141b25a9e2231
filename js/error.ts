import type { Diagnostic } from "./generated.ts";

/** The one error that the package throws. Nothing in it holds a decrypted value or a key. */
export class OversealError extends Error {
  override readonly name = "OversealError";
  /** The code of the first error among the diagnostics, such as `file-not-found`. */
  readonly code: string;
  /** At least one error, and the warnings that came before it. */
  readonly diagnostics: Diagnostic[];

  /** The message is the errors as the command line prints them. */
  constructor(message: string, diagnostics: Diagnostic[], options?: { cause?: unknown }) {
    super(message, options);
    this.code = diagnostics.find(({ severity }) => severity === "error")?.code ?? "internal";
    this.diagnostics = diagnostics;
  }
}
