// Calls the engine in workers, so that a long build never blocks typing.

import { state } from "../state.ts";
import { changesBetween } from "../workspace/changes.ts";
import type { Files } from "../workspace/workspace.ts";
import type { Answer, Call, Operations, Outcome, Tree } from "./protocol.ts";
import workerUrl from "./worker.ts?worker&url";

type Caller = <Name extends keyof Operations>(
  name: Name,
  input: Parameters<Operations[Name]>[0],
  files?: Files,
) => Promise<Outcome<Awaited<ReturnType<Operations[Name]>>>>;

const BROKEN: Outcome<never> = {
  diagnostics: [
    {
      severity: "error",
      code: "internal",
      message: "the engine did not load",
      notes: [],
      trace: [],
      hints: ["reload the page"],
    },
  ],
};

function startWorker(): Caller {
  // A worker with an address of its own would not inherit the page's Content-Security-Policy; one from a blob does.
  const source = `import ${JSON.stringify(new URL(workerUrl, location.href).href)};`;
  const worker = new Worker(URL.createObjectURL(new Blob([source], { type: "text/javascript" })), { type: "module" });
  const waiting = new Map<number, (outcome: Outcome<never>) => void>();
  let calls = 0;
  let isBroken = false;
  let sent: Files = new Map();

  worker.onmessage = ({ data }: MessageEvent<Answer>) => {
    waiting.get(data.id)?.(data.outcome as Outcome<never>);
    waiting.delete(data.id);
  };
  worker.onerror = () => {
    isBroken = true;
    for (const resolve of waiting.values()) resolve(BROKEN);
  };
  return (name, input, files = state.files) => {
    if (isBroken) return Promise.resolve(BROKEN);
    const id = ++calls;
    worker.postMessage({ id, name, input, changes: changesBetween(sent, files) } satisfies Call);
    sent = files;
    return new Promise((resolve) => waiting.set(id, resolve));
  };
}

export const call = startWorker();

let background: Caller | undefined;

/** For work on all the files, which must not keep the output waiting. */
export const callInBackground: Caller = (...call) => (background ??= startWorker())(...call);

export function identities(): string[] {
  return state.keys.map(({ identity }) => identity);
}

/** What to build, as the page now stands. */
export function currentTree(): Tree {
  const { overlay, kind, secrets, revealed, loadAnywhere, ignoreMac, emptyVariables } = state;
  return { path: overlay, kind, secrets, keys: identities(), revealed, loadAnywhere, ignoreMac, emptyVariables };
}
