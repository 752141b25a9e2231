// Compiles the wrapper crate in wasm/ into one module for each of its features.

import { execFileSync, spawnSync } from "node:child_process";
import { copyFileSync, mkdirSync, readdirSync, statSync, writeFileSync } from "node:fs";
import { delimiter, dirname, join } from "node:path";
import { fileURLToPath } from "node:url";

import { seldomUsed } from "./seldom-used.ts";

export const root = fileURLToPath(new URL("..", import.meta.url));

const OUTPUTS = {
  npm: "dist/overseal.wasm",
  pgp: "dist/overseal-pgp.wasm",
  kpt: "functions/dist/overseal.wasm",
};
export type Feature = keyof typeof OUTPUTS;

const EXTRA = join(root, "dist/overseal-extra.wasm");
const EMPTY_MODULE = "\0asm\x01\0\0\0";

const TARGET = "wasm32-unknown-unknown";
const INPUTS = [
  "src",
  "crates",
  "wasm",
  "Cargo.toml",
  "Cargo.lock",
  ".cargo/config.toml",
  "scripts/wasm.ts",
  "scripts/seldom-used.ts",
];

// What rustc emits by default, and SIMD. Binaryen cannot tell from a stripped module.
const PROPOSALS = [
  "bulk-memory",
  "nontrapping-float-to-int",
  "sign-ext",
  "mutable-globals",
  "reference-types",
  "multivalue",
  "simd",
];

// Chosen for the gzipped size: inlining adds to it, and putting the copies of a generic function side by side takes from it.
const SHRINK = ["-Oz", "--skip-pass=inlining-optimizing", "--reorder-functions-by-name", "--strip-producers"];

const env = { ...process.env, PATH: join(root, ".tools/bin") + delimiter + (process.env.PATH ?? "") };

function run(program: string, ...args: string[]): string {
  return execFileSync(program, args, {
    cwd: root,
    env,
    stdio: ["ignore", "pipe", 2],
    encoding: "utf8",
    maxBuffer: Infinity,
  });
}

function binaryen(program: string, ...args: string[]): string {
  return run(program, ...PROPOSALS.map((proposal) => `--enable-${proposal}`), ...args);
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
function compile(feature: Feature): string {
  const cargoArgs = ["--features", feature, "--target-dir", join(root, "target")];
  if (feature === "kpt") {
    // kpt supplies none of wasm-bindgen's imports, so this module bypasses it.
    run("cargo", "build", "--package", "overseal-wasm", "--target", TARGET, "--profile", "wasm", ...cargoArgs);
    return join(root, "target", TARGET, "wasm/overseal_wasm.wasm");
  }
  const folder = bindingsFolder(feature);
  const packArgs = ["--mode", "no-install", "--target", "no-modules", "--no-pack", "--no-opt", "--no-typescript"];
  run(
    "wasm-pack",
    "--log-level",
    "error",
    "build",
    "wasm",
    ...packArgs,
    "--profile",
    "wasm",
    "--out-dir",
    folder,
    ...cargoArgs,
  );
  return join(folder, "overseal_wasm_bg.wasm");
}

/** Moves the code that few calls reach into a module of its own. Calling it traps until js/modules.ts has loaded that. */
function shrinkAndSplit(compiled: string, output: string): void {
  const [shrunk, list] = [`${compiled}.shrunk`, `${compiled}.extra`];
  const callGraph = binaryen("wasm-opt", compiled, ...SHRINK, "--debuginfo", "--print-call-graph", "--output", shrunk);
  writeFileSync(list, seldomUsed(callGraph).join("\n"));
  binaryen("wasm-split", shrunk, "--split", `--split-funcs=@${list}`, "--no-placeholders", "-o1", output, "-o2", EXTRA);
}

/** Does nothing if the module is newer than all that goes into it. */
export function buildModule(feature: Feature): void {
  const output = join(root, OUTPUTS[feature]);
  const built = Math.min(lastChange(output), feature === "kpt" ? Infinity : lastChange(bindingsFolder(feature)));
  if (INPUTS.every((input) => lastChange(join(root, input)) < built)) return;

  const compiled = compile(feature);
  mkdirSync(dirname(output), { recursive: true });
  if (spawnSync("wasm-opt", ["--version"], { env }).error) {
    copyFileSync(compiled, output);
    if (feature === "npm") writeFileSync(EXTRA, EMPTY_MODULE);
  } else if (feature === "npm") {
    shrinkAndSplit(compiled, output);
  } else {
    binaryen("wasm-opt", compiled, ...SHRINK, "--output", output);
  }
}
