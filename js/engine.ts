// One call on the core.

import { OversealError } from "./error.ts";
import { Host, type Surroundings } from "./host.ts";
import { callCore } from "./modules.ts";
import type { Diagnostic } from "./types.ts";

export interface Reply<Value> {
  value: Value;
  /** The text that the call yields, which would be slow to pass as JSON. */
  output: Uint8Array;
  /** A build's resources, as JSON that has not been parsed. */
  resources: Uint8Array;
  diagnostics: Diagnostic[];
  /** Each diagnostic as the command line prints it. */
  texts: string[];
  failed: boolean;
  cause: unknown;
}

/** The fields are those of `Request` in src/wasm/npm/request.rs. */
export interface Request {
  operation: string;
  [field: string]: unknown;
}

/** Throws only if the engine itself does; the core's own failures are in the reply. */
export async function ask<Value>(
  request: Request,
  around: Surroundings,
  input: Uint8Array = new Uint8Array(),
): Promise<Reply<Value>> {
  const host = new Host(around);
  const json = JSON.stringify({
    ...request,
    cwd: around.volume.cwd,
    hasRemote: around.remote !== undefined,
    hasPlaceholders: around.placeholders !== undefined,
  });
  let answer;
  do answer = await callCore(host, json, input);
  while (await host.catchUp());
  return { ...(JSON.parse(answer) as Reply<Value>), output: host.output, resources: host.resources, cause: host.cause };
}

export function succeeded<Value>(reply: Reply<Value>): Reply<Value> {
  const { failed, diagnostics, texts, cause } = reply;
  if (!failed) return reply;
  const errors = texts.filter((_, index) => diagnostics[index]?.severity === "error");
  throw new OversealError(errors.join("\n\n"), diagnostics, cause === undefined ? undefined : { cause });
}
