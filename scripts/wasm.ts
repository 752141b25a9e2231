// Compiles the wrapper crate in wasm/ into one module for each of its features.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, statSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

export const root = fileURLToPath(new URL("..", import.meta.url));

/** The profiles are in .cargo/config.toml. */
export const MODULES = {
  small: { output: "dist/overseal.wasm", profile: "wasm-small" },
  full: { output: "dist/overseal-full.wasm", profile: "wasm" },
  kpt: { output: "functions/dist/overseal.wasm", profile: "wasm" },
};
export type Feature = keyof typeof MODULES;

const TARGET = "wasm32-unknown-unknown";
const INPUTS = ["src", "crates", "wasm", "Cargo.toml", "Cargo.lock", ".cargo/config.toml", "scripts/wasm.ts"];

// What rustc emits by default, and SIMD. Binaryen cannot tell from a stripped module.
const PROPOSALS = [
  "bulk-memory",
  "nontrapping-float-to-int",
  "sign-ext",
  "mutable-globals",
  "reference-types",
  "multivalue",
  "simd",
].map((proposal) => `--enable-${proposal}`);

// Chosen for the gzipped size. These passes add to it, as gzip finds the repetitions that they would break up.
const SKIPPED = ["inlining-optimizing", "merge-similar-functions", "local-cse", "code-folding", "memory-packing"];
// Ordering by name puts the copies of a generic function side by side.
const SHRINK = [
  ...SKIPPED.map((pass) => `--skip-pass=${pass}`),
  ...["--flatten", "--rereloop", "-Oz", "-Oz", "--reorder-functions-by-name", "--strip-producers"],
];

const env = { ...process.env, PATH: join(root, ".tools/bin") + delimiter + (process.env.PATH ?? "") };

function run(program: string, ...args: string[]): void {
  execFileSync(program, args, { cwd: root, env, stdio: ["ignore", 2, 2] });
}

function lastChange(path: string): number {
  const status = statSync(path, { throwIfNoEntry: false });
  const below = status?.isDirectory() ? readdirSync(path).map((name) => lastChange(join(path, name))) : [];
  return Math.max(status?.mtimeMs ?? 0, ...below);
}

/** Where wasm-pack leaves a module and the JavaScript that binds it. */
export function bindingsFolder(feature: Feature): string {
  return join(root, "target/bindings", feature);
}

/** Returns the path of the module as the linker, or wasm-bindgen, left it. */
function compile(feature: Feature, profile: string): string {
  const cargoArgs = ["--features", feature, "--target-dir", join(root, "target")];
  if (feature === "kpt") {
    // kpt supplies none of wasm-bindgen's imports, so this module bypasses it.
    run("cargo", "build", "--package", "overseal-wasm", "--target", TARGET, "--profile", profile, ...cargoArgs);
    return join(root, "target", TARGET, profile, "overseal_wasm.wasm");
  }
  const folder = bindingsFolder(feature);
  const packArgs = ["--mode", "no-install", "--target", "no-modules", "--no-pack", "--no-opt", "--no-typescript"];
  packArgs.push("--profile", profile, "--out-dir", folder);
  run("wasm-pack", "--log-level", "error", "build", "wasm", ...packArgs, ...cargoArgs);
  return join(folder, "overseal_wasm_bg.wasm");
}

/** Does nothing if the module is newer than all that goes into it. */
export function buildModule(feature: Feature): void {
  const output = join(root, MODULES[feature].output);
  const built = Math.min(lastChange(output), feature === "kpt" ? Infinity : lastChange(bindingsFolder(feature)));
  if (INPUTS.every((input) => lastChange(join(root, input)) < built)) return;

  // A developer who lowers the level for a quick build gets it for every module.
  const profile = process.env.CARGO_PROFILE_WASM_OPT_LEVEL ? "wasm" : MODULES[feature].profile;
  const compiled = compile(feature, profile);
  mkdirSync(dirname(output), { recursive: true });
  if (!spawnSync("wasm-opt", ["--version"], { env }).error) {
    // Optimising a large module again would take minutes and gain little, so it only loses its names.
    const passes = profile === "wasm-small" ? SHRINK : ["--strip-debug", "--strip-producers"];
    run("wasm-opt", ...PROPOSALS, compiled, ...passes, "--output", output);
  } else {
    copyFileSync(compiled, output);
  }
}
