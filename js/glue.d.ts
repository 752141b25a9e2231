// The code that wasm-bindgen writes for each module. scripts/bundle.ts wraps it in a function, so that each call
// gives a separate instance. src/wasm/ is the other side.

interface Glue {
  (options: { module_or_path: WebAssembly.Module }): Promise<WebAssembly.Exports & { memory: WebAssembly.Memory }>;
}

declare module "glue:npm" {
  export default function bind(shell: { host: object | undefined }): Glue & {
    call(request: string, input: Uint8Array): string;
  };
}

declare module "glue:pgp" {
  export default function bind(): Glue & {
    has_unlocked_key(key: string): boolean;
    unwrap_data_key(key: string, message: string): Uint8Array | undefined;
    wrap_data_key(key: string, fingerprint: string, dataKey: Uint8Array): string | undefined;
  };
}
