// What scripts/bundle.ts supplies.

/** The code that wasm-bindgen writes for a module, in a function, so that each call gives a separate instance. */
declare module "glue:*" {
  /** src/wasm/npm is the other side. Its imports are the methods of the objects in `shell`. */
  export default function bind(shell: object): {
    (options: { module_or_path: WebAssembly.Module }): Promise<{ memory: WebAssembly.Memory }>;
    call(request: string, input: Uint8Array): string;
    /** Only the full module has it. It gives the exit status. */
    run_command(words: string[]): number;
  };
}

declare module "embedded:*" {
  const base64: string;
  export default base64;
}
