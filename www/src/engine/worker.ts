// Runs the page's calls on the npm package.

import { OversealError } from "overseal";

import { withChanges } from "../workspace/changes.ts";
import type { Files } from "../workspace/workspace.ts";
import { operations } from "./operations.ts";
import type { Answer, Call, Outcome } from "./protocol.ts";
import { withoutHostFile } from "./render.ts";

let files: Files = new Map();

async function run({ name, input, changes }: Call): Promise<Outcome<unknown>> {
  files = withChanges(files, changes);
  try {
    return { value: await operations[name](input as never, files), diagnostics: [] };
  } catch (error) {
    if (error instanceof OversealError) return { diagnostics: error.diagnostics.map(withoutHostFile) };
    return {
      diagnostics: [{ severity: "error", code: "internal", message: String(error), notes: [], trace: [], hints: [] }],
    };
  }
}

onmessage = async ({ data }: MessageEvent<Call>) =>
  postMessage({ id: data.id, outcome: await run(data) } satisfies Answer);
