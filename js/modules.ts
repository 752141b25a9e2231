// Loads the WebAssembly modules when they are first needed, and replaces an instance that is no longer fit.

import { platform } from "#platform";
import bindFull from "glue:full";
import bindSmall from "glue:small";

import { fault, reason } from "./fault.ts";
import type { ModuleName } from "./platform.ts";
import type { ModuleSource } from "./types.ts";

type Core = ReturnType<typeof bindFull>;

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

/** What the modules import. It is filled for the length of one call. */
const shell: { host?: object; machine?: object } = {};

class Module {
  readonly #name: ModuleName;
  readonly #bind: typeof bindFull;
  #source: ModuleSource | undefined;
  #compiled: WebAssembly.Module | undefined;
  #overflows = 0;
  #loading: Promise<void> | undefined;
  #instance: { core: Core; memory: WebAssembly.Memory } | undefined;

  constructor(name: ModuleName, bind: typeof bindFull) {
    this.#name = name;
    this.#bind = bind;
  }

  get isCompiled(): boolean {
    return this.#compiled !== undefined;
  }

  get isGiven(): boolean {
    return this.#source !== undefined;
  }

  setSource(source: ModuleSource | undefined): void {
    this.#source = source;
    this.#compiled = this.#instance = undefined;
  }

  async #compile(): Promise<WebAssembly.Module> {
    const source = this.#source ?? (() => platform.readModule(this.#name));
    const given: unknown = await (typeof source === "function" ? (source as () => unknown)() : source);
    if (given instanceof WebAssembly.Module) return given;
    const bytes = (ArrayBuffer.isView(given) ? given : new Uint8Array(given as ArrayBuffer)) as Uint8Array<ArrayBuffer>;
    return WebAssembly.compile(this.#overflows === 0 ? bytes : withSerial(bytes, this.#overflows));
  }

  async #instantiate(): Promise<void> {
    try {
      const core = this.#bind(shell);
      const compiled = this.#compiled ?? (await this.#compile());
      const { memory } = await core({ module_or_path: compiled });
      this.#compiled = compiled;
      this.#instance = { core, memory };
    } catch (cause) {
      throw fault("io", `cannot load the ${this.#name} WebAssembly module: ${reason(cause)}`, { cause });
    }
  }

  /** Runs `action` with the objects in `imports` as the module's host. A load that failed is tried by the next call. */
  async run<T>(imports: typeof shell, action: (core: Core) => T): Promise<T> {
    for (let hasOverflowed = false; ; hasOverflowed = true) {
      // Another call may retire the instance before this one resumes.
      while (!this.#instance) await (this.#loading ??= this.#instantiate().finally(() => (this.#loading = undefined)));
      const { core, memory } = this.#instance;
      try {
        Object.assign(shell, imports);
        return action(core);
      } catch (cause) {
        // The modules throw their own refusals as strings.
        if (typeof cause === "string") throw fault("usage", cause);
        // A trap leaves an instance in an unknown state, so the next call gets a new one.
        this.#instance = undefined;
        if (!isOverflow(cause))
          throw fault("internal", `the engine stopped, perhaps for lack of memory: ${reason(cause)}`, { cause });
        // Code that V8 has optimised needs over twice the stack. Compiled afresh, it reaches the limits on depth.
        this.#compiled = undefined;
        this.#overflows++;
        if (hasOverflowed)
          throw fault("limit", `the input is too deep or too large for WebAssembly here: ${reason(cause)}`, { cause });
      } finally {
        shell.host = shell.machine = undefined;
        if (memory.buffer.byteLength > MAX_IDLE_BYTES) this.#instance = undefined;
      }
    }
  }
}

export const small = new Module("small", bindSmall);
export const full = new Module("full", bindFull);

/** The full module takes every call once it is there, which spares loading the other. */
export function firstModule(): Pick<Module, "run"> {
  return full.isCompiled || (full.isGiven && !small.isGiven) ? full : small;
}
