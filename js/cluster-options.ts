// What the options of a call on clusters must be.

import type { ClusterOptions } from "./clusters.ts";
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
