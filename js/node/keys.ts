// Finds private keys where sops does.

import type * as ChildProcess from "node:child_process";
import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { join } from "node:path";

import { fault, reason } from "../fault.ts";
import type { KeySource, MachineKeys } from "../platform.ts";
import { readFile } from "./disk.ts";

const { env } = process;

function configurationFolder(): string {
  if (process.platform === "win32") return env.APPDATA ?? homedir();
  if (env.XDG_CONFIG_HOME) return env.XDG_CONFIG_HOME;
  return join(homedir(), process.platform === "darwin" ? "Library/Application Support" : ".config");
}

/** `namedBy` is the flag or variable that gave the path, if one did. It may have given the key itself, by mistake. */
export function readKeyFile(namedBy: string, path: string): KeySource {
  if (/AGE-SECRET-KEY-|AGE-PLUGIN-|PRIVATE KEY( BLOCK)?-----/.test(path))
    return { label: namedBy, problem: "it must name a file, but holds a key" };
  const label = `${namedBy} \`${path}\``.trimStart();
  if (!existsSync(path)) return { label, problem: "no such file" };
  try {
    return { label, text: readFile(path).toString() };
  } catch (error) {
    return { label, problem: reason(error) };
  }
}

function fromVariable(label: string, read: (value: string) => KeySource): KeySource {
  const value = env[label];
  return value ? read(value) : { label, problem: "not set" };
}

/** Splits a command as a shell would, but expands nothing. */
function shellWords(command: string): string[] {
  const unquote = (_: string, single?: string, double?: string, escaped?: string) =>
    single ?? double?.replace(/\\(["\\$`])/g, "$1") ?? escaped ?? "";
  const words = command.match(/(?:'[^']*'|"(?:\\.|[^"\\])*"|\\.|[^\s'"\\])+/gs) ?? [];
  return words.map((word) => word.replace(/'([^']*)'|"((?:\\.|[^"\\])*)"|\\(.)/gs, unquote));
}

/** Standard error is dropped: it may quote a key. */
function outputOf([program = "", ...args]: string[], options: { input?: string; env?: NodeJS.ProcessEnv }): Buffer {
  // eslint-disable-next-line @typescript-eslint/no-require-imports -- loading it up front would slow every start
  const { spawnSync } = require("node:child_process") as typeof ChildProcess;
  const { error, status, stdout } = spawnSync(program, args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
  if (error) throw fault("io", "it could not be started");
  if (status !== 0) throw fault("io", `it ended with status ${status}`);
  return stdout;
}

function fromCommand(label: string, recipient: string): KeySource[] {
  const command = env[label];
  if (!command) return [];
  try {
    return [
      { label, text: outputOf(shellWords(command), { env: { ...env, SOPS_AGE_RECIPIENT: recipient } }).toString() },
    ];
  } catch (error) {
    return [{ label, problem: reason(error) }];
  }
}

function fileIn(variable: string): KeySource {
  return fromVariable(variable, (path) => readKeyFile(variable, path));
}

export const machineKeys: MachineKeys = {
  stored: () => [
    fromVariable("SOPS_AGE_KEY", (text) => ({ label: "SOPS_AGE_KEY", text })),
    fileIn("SOPS_AGE_KEY_FILE"),
    readKeyFile("", join(configurationFolder(), "sops/age/keys.txt")),
    fileIn("SOPS_AGE_SSH_PRIVATE_KEY_FILE"),
    readKeyFile("", join(homedir(), ".ssh/id_ed25519")),
    readKeyFile("", join(homedir(), ".ssh/id_rsa")),
  ],
  fromCommands: (recipient) =>
    ["SOPS_AGE_KEY_CMD", "SOPS_AGE_SSH_PRIVATE_KEY_CMD"].flatMap((name) => fromCommand(name, recipient)),
  unwrapWithGpg(input) {
    // gpg would create the folder, and find nothing in it.
    if (!env.SOPS_GPG_EXEC && !existsSync(env.GNUPGHOME || join(homedir(), ".gnupg")))
      throw fault("io", "it has no keyring here");
    return outputOf(
      [env.SOPS_GPG_EXEC || "gpg", "--batch", "--quiet", "--no-auto-key-locate", "--skip-verify", "--decrypt"],
      { input },
    );
  },
};
