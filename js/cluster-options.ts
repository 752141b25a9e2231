// What the options of a call on clusters must be.

import type { ClusterOptions } from "./clusters.ts";
import type { Call } from "./engine.ts";
import { fault } from "./fault.ts";
import { FLAG, listOf, oneOf, recordOf, RENDER, type Schema, TEXT } from "./options.ts";

export const CLUSTER: Schema<ClusterOptions> = {
  ...RENDER,
  clusters: listOf(TEXT),
  names: listOf(TEXT),
  sources: recordOf(TEXT),
  with: listOf(TEXT),
  allowMissing: FLAG,
  unsetVariables: oneOf(["error", "empty"]),
  remotes: listOf(TEXT),
};

/** These options choose what is shown of the units, and change none of them. */
const VIEW = ["field", "keepGoing", "mask", "resource", "showSecrets"];

/** Calls with `incremental` share their work for as long as they have the same `session`, and the same keys. */
export function withSession(call: Call, incremental: boolean | undefined): Call {
  if (!incremental) return call;
  const { remote, http, placeholders } = call.around;
  if (remote ?? http ?? placeholders)
    throw fault("usage", "`incremental` takes no hook, since their answers may change");
  const session = JSON.stringify(Object.entries(call.settings).filter(([name]) => !VIEW.includes(name)));
  return { ...call, settings: { ...call.settings, session } };
}
