// The core cannot wait. What needs a promise is noted and refused, and the call is run again once it has settled.

import { fault } from "./fault.ts";

export class Answers {
  readonly #known = new Map<string, { value: unknown } | { error: unknown }>();
  readonly #awaited = new Map<string, Promise<unknown>>();
  /** How often this run has been told that an answer is not yet known. */
  refusals = 0;
  /** The first thing that one of the caller's hooks threw. */
  cause: unknown;

  /** What `ask` gave in an earlier run. It is called once for each `question`. */
  get<T>(question: string, ask: () => Promise<T>): T {
    const known = this.#known.get(question);
    if (known && "error" in known) throw known.error;
    if (known) return known.value as T;
    if (!this.#awaited.has(question)) {
      const keep = (value: T) => this.#known.set(question, { value });
      const keepFailure = (error: unknown) => {
        this.cause ??= error;
        this.#known.set(question, { error });
      };
      // The hook runs after the core has returned, so it is free to call the package.
      this.#awaited.set(question, Promise.resolve().then(ask).then(keep, keepFailure));
    }
    this.refusals++;
    throw fault("io", "not yet known");
  }

  /** Waits for what the last run lacked. False if it lacked nothing. */
  async catchUp(signal?: AbortSignal): Promise<boolean> {
    const awaited = [...this.#awaited.values()];
    this.#awaited.clear();
    this.refusals = 0;
    if (awaited.length === 0) return false;
    signal?.throwIfAborted();
    let stop = () => {};
    const aborted = new Promise<void>((resolve) => (stop = resolve));
    signal?.addEventListener("abort", stop);
    await Promise.race([Promise.all(awaited), aborted]);
    signal?.removeEventListener("abort", stop);
    signal?.throwIfAborted();
    return true;
  }
}
