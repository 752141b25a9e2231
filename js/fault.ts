import { OversealError } from "./error.ts";

/** A failure on the JavaScript side. One that a host function throws becomes a fault of the core, which places it. */
export function fault(
  code: string,
  message: string,
  { hint, cause }: { hint?: string; cause?: unknown } = {},
): OversealError {
  const hints = hint === undefined ? [] : [hint];
  const text = [`error[${code}]: ${message}`, ...hints.map((line) => `  = help: ${line}`)].join("\n");
  const diagnostics = [{ severity: "error" as const, code, message, notes: [], trace: [], hints }];
  return new OversealError(text, diagnostics, cause === undefined ? undefined : { cause });
}

export function reason(error: unknown): string {
  if (error instanceof OversealError) return error.diagnostics.map(({ message }) => message).join("; ");
  return error instanceof Error ? error.message : String(error);
}
