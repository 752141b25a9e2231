// The commands. Each turns flags into a call on the core and prints the result.

import { mkdirSync, statSync } from "node:fs";
import { extname } from "node:path";

import { ask, type Reply, type Request } from "../engine.ts";
import { fault } from "../fault.ts";
import { attempt, Disk, readFile, toCore } from "../node/disk.ts";
import { machineKeys, readKeyFile } from "../node/keys.ts";
import { LOAD_RESTRICTORS, ORDERS, SECRET_MODES, STORES } from "../options.ts";
import { type Arguments, type Command, type Flag, usageError } from "./flags.ts";
import { complain, earlierOutput, print, readInput, writeAtomically } from "./io.ts";

/** Filled in by the build. */
declare const VERSION: string;

/** A failure whose diagnostics have been printed. */
export class Reported extends Error {}

/** Prints the diagnostics of the reply. */
async function report<Value>(given: Arguments, request: Request, input?: Uint8Array): Promise<Reply<Value>> {
  const keys = given.all("key").map((path) => readKeyFile("--key", path));
  for (const key of keys) {
    if ("problem" in key) throw fault("sops-key", `cannot use ${key.label}: ${key.problem}`);
  }
  const around = { volume: new Disk(".", given.last("root")), keys, machineKeys, earlierOutput };
  const reply = await ask<Value>(
    { ...request, ignoreMac: given.isOn("ignore-mac"), fromCommandLine: true },
    around,
    input,
  );
  const asJson = given.last("error-format") === "json";
  (asJson ? reply.diagnostics.map((diagnostic) => JSON.stringify(diagnostic)) : reply.texts).forEach(complain);
  return reply;
}

async function call<Value>(given: Arguments, request: Request, input?: Uint8Array): Promise<Reply<Value>> {
  const reply = await report<Value>(given, request, input);
  if (reply.failed) throw new Reported();
  return reply;
}

const KEY_FLAGS: Record<string, Flag> = {
  key: { value: "FILE", help: "An age identity file, SSH private key or armored PGP key; repeatable" },
  "ignore-mac": { help: "Skip the MAC check, as Flux does" },
};

const NATIVE_ONLY = {
  "does not hand files to sops": ["--sops-command"],
  "does not run helm": [
    "--enable-helm",
    "--helm-command",
    "--helm-api-versions",
    "--helm-kube-version",
    "--helm-debug",
  ],
  "does not run plugins": ["--as-current-user", "--env", "-e", "--mount", "--network", "--network-name"],
  "reads remote bases only where they are vendored": [
    "--git-credentials",
    "--allow-remote",
    "--locked",
    "--verify-signatures",
  ],
  "does not reach a secret store": ["--placeholders"],
};

const RENDER_FLAGS: Record<string, Flag> = {
  ...KEY_FLAGS,
  strict: { help: "Fail if there are warnings" },
  root: { value: "DIR", help: "Read nothing outside this folder" },
  "load-restrictor": { value: LOAD_RESTRICTORS, help: "Whether a kustomization may read files outside its folder" },
  reorder: { value: ORDERS, help: "The order of the output" },
  "enable-managedby-label": { help: "Add the label app.kubernetes.io/managed-by" },
  // These allow ksops, which is built in, or ask for what always holds here.
  ...{ "enable-alpha-plugins": {}, "enable-exec": {}, "no-remote": {}, offline: {}, "stack-trace": {} },
};

function renderSettings(given: Arguments): Record<string, unknown> {
  return {
    strict: given.isOn("strict"),
    loadRestrictor: given.last("load-restrictor"),
    reorder: given.last("reorder"),
    managedByLabel: given.isOn("enable-managedby-label") || process.env.KUSTOMIZE_ENABLE_MANAGEDBY_LABEL === "on",
    enablePlugins: given.isOn("enable-alpha-plugins"),
    enableExec: given.isOn("enable-exec"),
  };
}

interface OutputFile {
  path: string;
  text: string;
  isPrivate: boolean;
}

const build: Command = {
  summary: "Render a kustomization, as `kustomize build` does",
  operand: "DIR",
  flags: {
    output: {
      short: "o",
      value: "PATH",
      help: "Write to this file; or, if it is a folder, one file for each resource",
    },
    secrets: { value: SECRET_MODES, help: "What to do with SOPS files" },
    ...RENDER_FLAGS,
  },
  nativeOnly: NATIVE_ONLY,
  async run(given) {
    // A URL must stay as it is written.
    const path = given.operand?.match(/^\w{2,}[:@]/) ? given.operand : toCore(given.operand ?? ".");
    const request = { ...renderSettings(given), path, secrets: given.last("secrets") };
    const output = given.last("output");
    if (!output) return print((await call(given, { ...request, operation: "build" })).output);

    const existing = attempt(
      "open",
      () => output,
      () => statSync(output, { throwIfNoEntry: false }),
    );
    // sops opens a sealed resource only from a file of its own, so a new path without an ending is then a folder.
    const outputIsFolder =
      output.endsWith("/") || (existing?.isDirectory() ?? (request.secrets === "seal" && !extname(output)));
    const { value } = await call<OutputFile[]>(given, { ...request, operation: "buildFiles", output, outputIsFolder });
    if (outputIsFolder)
      attempt(
        "create",
        () => output,
        () => mkdirSync(output, { recursive: true }),
      );
    for (const { path, text, isPrivate } of value) writeAtomically(path, text, isPrivate);
  },
};

const fn: Command = {
  summary: "Run as a KRM function: a ResourceList in, and one out",
  flags: RENDER_FLAGS,
  nativeOnly: NATIVE_ONLY,
  async run(given) {
    const request = {
      ...renderSettings(given),
      operation: "runFunction",
      functionSecrets: process.env.OVERSEAL_FN_SECRETS,
    };
    const { output, failed } = await report(given, request, readInput());
    // A host reads the results from it, after a failure too.
    print(output);
    if (failed) throw new Reported();
  },
};

const version: Command = {
  summary: "Print the version",
  flags: { short: {} },
  async run(given) {
    const { value } = await call<string>(given, { operation: "kustomizeVersion" });
    print(`overseal ${VERSION} (kustomize ${value})\n`);
  },
};

const decrypt: Command = {
  summary: "Print the clear text of a SOPS file",
  operand: "FILE",
  flags: {
    "in-place": { short: "i", help: "Replace the file" },
    output: { short: "o", value: "FILE", help: "Write to this file" },
    "input-type": { value: STORES, help: "The input's format, if its name does not give it" },
    "output-type": { value: STORES, help: "The output's format, if it is to differ from the input's" },
    "filename-override": { value: "NAME", help: "The name that picks the format, in place of the file's own" },
    extract: { value: "PATH", help: 'Print one value, such as ["stringData"]["password"]' },
    config: { value: "FILE", help: "The file to use in place of the nearest .sops.yaml" },
    ...KEY_FLAGS,
  },
  nativeOnly: NATIVE_ONLY,
  async run(given) {
    const file = given.operand === "-" ? undefined : given.operand;
    const extract = given.last("extract");
    if (given.isOn("in-place") && (file === undefined || (extract ?? given.last("output")) !== undefined)) {
      throw usageError("`--in-place` needs a file, and cannot go with `--extract` or `--output`");
    }
    const request = {
      operation: "decrypt",
      path: toCore(given.last("filename-override") ?? file ?? "standard input"),
      hasContent: true,
      inputType: given.last("input-type"),
      outputType: given.last("output-type"),
      config: given.last("config") || process.env.SOPS_CONFIG || undefined,
      extract,
    };
    const { output } = await call(given, request, file === undefined ? readInput() : readFile(file));
    const target = given.isOn("in-place") ? file : given.last("output");
    if (target === undefined) print(output);
    else writeAtomically(target, output, true);
  },
};

export const COMMANDS = new Map(Object.entries({ build, fn, decrypt, version }));
