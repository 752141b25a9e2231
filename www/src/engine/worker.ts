// Runs the page's calls on the npm package.

import { OversealError } from "overseal";

import { operations } from "./operations.ts";
import type { Answer, Call, Outcome } from "./protocol.ts";

async function run({ name, input }: Call): Promise<Outcome<unknown>> {
  try {
    return { value: await operations[name](input as never), diagnostics: [] };
  } catch (error) {
    if (error instanceof OversealError) return { diagnostics: error.diagnostics };
    return {
      diagnostics: [{ severity: "error", code: "internal", message: String(error), notes: [], trace: [], hints: [] }],
    };
  }
}

onmessage = async ({ data }: MessageEvent<Call>) =>
  postMessage({ id: data.id, outcome: await run(data) } satisfies Answer);
