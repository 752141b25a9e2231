// Calls the engine in its worker, so that a long build never blocks typing.

import { state } from "../state.ts";
import type { Answer, Call, Operations, Outcome, Tree } from "./protocol.ts";
import workerUrl from "./worker.ts?worker&url";

// A worker with an address of its own would not inherit the page's Content-Security-Policy; one from a blob does.
const loader = new Blob([`import ${JSON.stringify(new URL(workerUrl, location.href).href)};`], {
  type: "text/javascript",
});
const worker = new Worker(URL.createObjectURL(loader), { type: "module" });

const waiting = new Map<number, (outcome: Outcome<never>) => void>();
let calls = 0;

worker.onmessage = ({ data }: MessageEvent<Answer>) => {
  waiting.get(data.id)?.(data.outcome as Outcome<never>);
  waiting.delete(data.id);
};

const broken = new Promise<Outcome<never>>((resolve) => {
  const message = "the engine did not load";
  const hints = ["reload the page"];
  worker.onerror = () =>
    resolve({ diagnostics: [{ severity: "error", code: "internal", message, notes: [], trace: [], hints }] });
});

export function call<Name extends keyof Operations>(
  name: Name,
  input: Parameters<Operations[Name]>[0],
): Promise<Outcome<Awaited<ReturnType<Operations[Name]>>>> {
  const id = ++calls;
  worker.postMessage({ id, name, input } satisfies Call);
  return Promise.race([new Promise<Outcome<never>>((resolve) => waiting.set(id, resolve)), broken]);
}

export function identities(): string[] {
  return state.keys.map(({ identity }) => identity);
}

/** What to build, as the page now stands. */
export function currentTree(): Tree {
  const { files, overlay, secrets, revealed } = state;
  return { files, path: overlay, secrets, keys: identities(), revealed };
}
