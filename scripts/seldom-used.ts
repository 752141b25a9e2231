// Picks the functions that go into overseal-extra.wasm. A wrong pick costs a download, never a wrong result.

/** The Rust paths of what a build with age keys never runs. */
const PATHS = [
  // SSH keys
  "age::ssh",
  "blowfish",
  "crypto_bigint",
  "der::",
  "rsa::",
  // The translations of age's own messages
  "fluent_",
  "i18n_",
  // What only ever fails in WebAssembly
  "overseal::helm::(chart|failure|parameter|release|values)",
  "overseal::kustomize::plugin",
  // Placeholders, once one has been found
  "overseal::secrets::placeholder::(json_path|modifier|store|substitute)",
  // explain, diff, check and the KRM function
  "overseal::inspect::(address|check|clear|diff|explain|pairing|survey)",
  "overseal::function",
  "overseal::wasm::npm::(inspect|build::run_function)",
];

/** Those functions, and all that only they call. `callGraph` is in the DOT format of `wasm-opt --print-call-graph`. */
export function seldomUsed(callGraph: string): string[] {
  const drawn = (look: string) =>
    Array.from(callGraph.matchAll(new RegExp(`^  "([^"]+)" \\[.*${look}`, "gm")), ([, name = ""]) => name);
  const defined = drawn('fillcolor="white"');
  const callers = new Map(defined.map((name) => [name, [] as string[]]));
  for (const [, caller = "", callee = ""] of callGraph.matchAll(/^ {2}"([^"]+)" -> "([^"]+)"/gm))
    callers.get(callee)?.push(caller);
  // Anyone may call an export, or a function in the table.
  for (const name of [...drawn('fillcolor="gray"'), ...drawn("rounded")]) callers.delete(name);

  const pattern = new RegExp(`^<?(${PATHS.join("|")})`);
  const picked = new Set(defined.filter((name) => pattern.test(name)));
  for (let before = 0; picked.size > before;) {
    before = picked.size;
    for (const [name, from] of callers) {
      const others = from.filter((caller) => caller !== name);
      if (others.length > 0 && others.every((caller) => picked.has(caller))) picked.add(name);
    }
  }
  // Binaryen prints the names that it made up itself in another spelling than it reads them.
  return [...picked].filter((name) => !name.startsWith("byn$"));
}
