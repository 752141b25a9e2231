// Loads the two WebAssembly modules when they are first needed, and replaces an instance that is no longer fit.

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

class Module<Exports extends Glue> {
  readonly #name: ModuleName;
  readonly #bind: () => Exports;
  #overflows = 0;
  #compiled: WebAssembly.Module | undefined;
  #loading: Promise<void> | undefined;
  #instance: { exports: Exports; memory: WebAssembly.Memory } | undefined;

  constructor(name: ModuleName, bind: () => Exports) {
    this.#name = name;
    this.#bind = bind;
  }

  get isLoaded(): boolean {
    return this.#instance !== undefined;
  }

  async #compile(): Promise<WebAssembly.Module> {
    const bytes = await platform.readModule(this.#name);
    return WebAssembly.compile(this.#overflows === 0 ? bytes : withSerial(bytes, this.#overflows));
  }

  async #instantiate(): Promise<void> {
    try {
      this.#compiled ??= await this.#compile();
      const exports = this.#bind();
      this.#instance = { exports, ...(await exports({ module_or_path: this.#compiled })) };
    } catch (cause) {
      throw fault("io", `cannot load ${this.#name}.wasm: ${reason(cause)}`, { cause });
    }
  }

  /** A load that failed is tried again by the next call. */
  load(): Promise<void> {
    return (this.#loading ??= this.#instantiate().finally(() => (this.#loading = undefined)));
  }

  /** Only while the module is loaded. A trap leaves an instance in an unknown state, so the next call gets a new one. */
  use<T>(action: (exports: Exports) => T): T {
    const instance = this.#instance;
    if (!instance) throw fault("internal", `${this.#name}.wasm is not loaded`);
    try {
      return action(instance.exports);
    } catch (cause) {
      // The modules throw their own refusals as strings.
      if (typeof cause === "string") throw fault("io", cause);
      this.#instance = undefined;
      // Firefox has a class of its own for a full stack.
      if (cause instanceof RangeError || (cause as Error).name === "InternalError") {
        this.#compiled = undefined;
        this.#overflows++;
        throw fault("limit", `the input is too deep or too large for WebAssembly here: ${reason(cause)}`, { cause });
      }
      throw fault("internal", `the engine stopped, perhaps for lack of memory: ${reason(cause)}`, { cause });
    } finally {
      if (instance.memory.buffer.byteLength > MAX_IDLE_BYTES) this.#instance = undefined;
    }
  }
}

/** The main module's imports are the methods of `shell.host`, which is set for the length of one call. */
export const shell: { host: object | undefined } = { host: undefined };

export const main = new Module("overseal", () => bindMain(shell));
export const pgp = new Module("overseal-pgp", bindPgp);
