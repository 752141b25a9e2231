// One call on the core.

import { OversealError } from "./error.ts";
import type { Diagnostic } from "./generated.ts";
import { type Delivery, Host, type Surroundings } from "./host.ts";
import { firstModule, full } from "./modules.ts";

/** An operation, as a caller's options describe it. */
export interface Call {
  /** A variant of `Operation` in src/wasm/npm/operation.rs or full.rs. */
  operation: string;
  /** The options that are data. Each type on the other side takes the fields that it has. */
  settings: object;
  around: Surroundings;
  input?: Uint8Array;
}

export interface Reply<Value> extends Delivery {
  value: Value;
  diagnostics: Diagnostic[];
}

interface Answer<Value> {
  failed: boolean;
  value: Value;
  diagnostics: Diagnostic[];
  /** Each diagnostic as the command line prints it. */
  texts: string[];
}

/** These are tried in the small module first. It answers `full-module-needed` where it lacks some code. */
const SMALL_OPERATIONS = ["build", "buildFiles", "decrypt", "encrypt", "generateKey", "recipientsOf"];

export async function ask<Value>({
  operation,
  settings,
  around,
  input = new Uint8Array(),
}: Call): Promise<Reply<Value>> {
  const { keyService, remote, placeholders, http, signal } = around;
  const hooks = {
    remote: remote !== undefined,
    placeholders: placeholders !== undefined,
    http: http !== undefined,
    keyService: keyService !== undefined,
  };
  const kind = SMALL_OPERATIONS.includes(operation) ? "small" : "full";
  const request = JSON.stringify({ operation: { [kind]: { [operation]: settings } }, settings, hooks });
  const host = new Host(around);
  let module = kind === "small" ? firstModule() : full;
  for (;;) {
    signal?.throwIfAborted();
    const json = await module.run({ host }, (core) => {
      host.delivery.files = [];
      return signal?.aborted ? undefined : core.call(request, input);
    });
    if (json === undefined || (await host.answers.catchUp(signal))) continue;
    const { failed, value, diagnostics, texts } = JSON.parse(json) as Answer<Value>;
    if (!failed) return { ...host.delivery, value, diagnostics };
    if (module !== full && diagnostics.some(({ code }) => code === "full-module-needed")) {
      module = full;
      continue;
    }
    const errors = texts.filter((_, index) => diagnostics[index]?.severity === "error");
    const { cause } = host.answers;
    throw new OversealError(errors.join("\n\n"), diagnostics, cause === undefined ? undefined : { cause });
  }
}
