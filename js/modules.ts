// Loads the WebAssembly modules when they are first needed, and replaces an instance that is no longer fit.

import { platform } from "#platform";
import bindMain from "glue:npm";
import bindPgp from "glue:pgp";

import { fault, reason } from "./fault.ts";
import type { ModuleName } from "./platform.ts";

/** An instance never gives memory back, so one that a large build has grown is let go. */
const MAX_IDLE_BYTES = 128 << 20;

/** Appends a custom section with no name. Without one, V8 would hand back the code that it has for the same bytes. */
function withSerial(module: Uint8Array, serial: number): Uint8Array<ArrayBuffer> {
  const section = [0, 3, 0, serial & 0xff, serial >> 8];
  const bytes = new Uint8Array(module.length + section.length);
  bytes.set(module);
  bytes.set(section, module.length);
  return bytes;
}

/** Firefox has a class of its own for a full stack. */
function isOverflow(error: unknown): boolean {
  return error instanceof RangeError || (error instanceof Error && error.name === "InternalError");
}

class Module<Functions extends Glue> {
  readonly #name: ModuleName;
  readonly #bind: () => Functions;
  readonly #compiled = new Map<ModuleName, WebAssembly.Module>();
  #overflows = 0;
  /** The module that holds the rest of this one's code, once a call has needed that. */
  #extra: ModuleName | undefined;
  #loading: Promise<void> | undefined;
  #instance: { functions: Functions; memory: WebAssembly.Memory; hasExtra: boolean } | undefined;

  constructor(name: ModuleName, bind: () => Functions) {
    this.#name = name;
    this.#bind = bind;
  }

  get isLoaded(): boolean {
    return this.#instance !== undefined;
  }

  async #compile(name: ModuleName): Promise<WebAssembly.Module> {
    try {
      let module = this.#compiled.get(name);
      if (!module) {
        const bytes = await platform.readModule(name);
        module = await WebAssembly.compile(this.#overflows === 0 ? bytes : withSerial(bytes, this.#overflows));
        this.#compiled.set(name, module);
      }
      return module;
    } catch (cause) {
      // The calls that can do without the extra module still work.
      this.#extra = undefined;
      throw fault("io", `cannot load ${name}.wasm: ${reason(cause)}`, { cause });
    }
  }

  async #instantiate(): Promise<void> {
    const [functions, extra] = [this.#bind(), this.#extra];
    const exports = await functions({ module_or_path: await this.#compile(this.#name) });
    // Its functions write themselves into the main module's table.
    if (extra) await WebAssembly.instantiate(await this.#compile(extra), { primary: exports });
    this.#instance = { functions, memory: exports.memory, hasExtra: extra !== undefined };
  }

  /** A load that failed is tried again by the next call. */
  load(): Promise<void> {
    return (this.#loading ??= this.#instantiate().finally(() => (this.#loading = undefined)));
  }

  /** Only while the module is loaded. A trap leaves an instance in an unknown state, so the next call gets a new one. */
  use<T>(action: (functions: Functions) => T): T {
    const instance = this.#instance;
    if (!instance) throw fault("internal", `${this.#name}.wasm is not loaded`);
    try {
      return action(instance.functions);
    } catch (cause) {
      // The modules throw their own refusals as strings.
      if (typeof cause === "string") throw fault("usage", cause);
      this.#instance = undefined;
      if (!isOverflow(cause))
        throw fault("internal", `the engine stopped, perhaps for lack of memory: ${reason(cause)}`, { cause });
      this.#compiled.clear();
      this.#overflows++;
      throw fault("limit", `the input is too deep or too large for WebAssembly here: ${reason(cause)}`, { cause });
    } finally {
      if (instance.memory.buffer.byteLength > MAX_IDLE_BYTES) this.#instance = undefined;
    }
  }

  /** Loads the module and uses it, again if the first attempt stopped for a reason that can be removed. */
  async run<T>(extra: ModuleName, action: (functions: Functions) => T): Promise<T> {
    for (let overflowed = false; ;) {
      // Another call may retire the instance before this one resumes.
      while (!this.#instance) await this.load();
      const { hasExtra } = this.#instance;
      try {
        return this.use(action);
      } catch (error) {
        const { cause } = error as Error;
        // Code that V8 has optimised needs over twice the stack. Compiled afresh, it reaches the limits on depth.
        if (isOverflow(cause) && !overflowed) overflowed = true;
        else if (cause instanceof WebAssembly.RuntimeError && !hasExtra) this.#extra = extra;
        else throw error;
      }
    }
  }
}

/** The main module's imports are the methods of `shell.host`, which is set for the length of one call. */
const shell: { host: object | undefined } = { host: undefined };
const main = new Module("overseal", () => bindMain(shell));

export const pgp = new Module("overseal-pgp", bindPgp);

export function callCore(host: object, request: string, input: Uint8Array): Promise<string> {
  return main.run("overseal-extra", (core) => {
    shell.host = host;
    try {
      return core.call(request, input);
    } finally {
      shell.host = undefined;
    }
  });
}
