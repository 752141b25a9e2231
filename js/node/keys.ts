// Finds private keys where sops does.

import { spawnSync } from "node:child_process";
import { existsSync } from "node:fs";
import { join } from "node:path";

import { fault, reason } from "../fault.ts";
import type { KeySource, MachineKeys } from "../platform.ts";
import { toBytes } from "../volume.ts";
import { readFile } from "./disk.ts";

const { env } = process;

/** A container that runs under an arbitrary user has none. */
function home(): string | undefined {
  return process.platform === "win32" ? env.USERPROFILE : env.HOME;
}

function inHome(path: string): string | undefined {
  const folder = home();
  return folder && join(folder, path);
}

function configurationFolder(): string | undefined {
  if (env.XDG_CONFIG_HOME) return env.XDG_CONFIG_HOME;
  if (process.platform === "win32") return env.APPDATA;
  return inHome(process.platform === "darwin" ? "Library/Application Support" : ".config");
}

/** `namedBy` is the flag or variable that gave the path, if one did. It may have given the key itself, by mistake. */
export function readKeyFile(namedBy: string, path: string): KeySource {
  if (/AGE-SECRET-KEY-|AGE-PLUGIN-|PRIVATE KEY( BLOCK)?-----/.test(path))
    return { label: namedBy, problem: "it must name a file, but holds a key" };
  const label = `${namedBy} \`${path}\``.trimStart();
  if (!existsSync(path)) return { label, problem: "no such file" };
  try {
    return { label, content: readFile(path) };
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
  const { error, status, stdout } = spawnSync(program, args, { ...options, stdio: ["pipe", "pipe", "ignore"] });
  if (error) throw fault("io", "it could not be started");
  if (status !== 0) throw fault("io", `it ended with status ${status}`);
  return stdout;
}

function fromCommand(label: string, recipient: string): KeySource[] {
  const command = env[label];
  if (!command) return [];
  try {
    return [{ label, content: outputOf(shellWords(command), { env: { ...env, SOPS_AGE_RECIPIENT: recipient } }) }];
  } catch (error) {
    return [{ label, problem: reason(error) }];
  }
}

function fileIn(variable: string): KeySource {
  return fromVariable(variable, (path) => readKeyFile(variable, path));
}

function fileBelow(folder: string | undefined, path: string): KeySource[] {
  return folder ? [readKeyFile("", join(folder, path))] : [];
}

export const machineKeys: MachineKeys = {
  stored: () => [
    fromVariable("SOPS_AGE_KEY", (text) => ({ label: "SOPS_AGE_KEY", content: toBytes(text) })),
    fileIn("SOPS_AGE_KEY_FILE"),
    ...fileBelow(configurationFolder(), "sops/age/keys.txt"),
    fileIn("SOPS_AGE_SSH_PRIVATE_KEY_FILE"),
    ...fileBelow(home(), ".ssh/id_ed25519"),
    ...fileBelow(home(), ".ssh/id_rsa"),
  ],
  fromCommands: (recipient) =>
    ["SOPS_AGE_KEY_CMD", "SOPS_AGE_SSH_PRIVATE_KEY_CMD"].flatMap((name) => fromCommand(name, recipient)),
  unwrapWithGpg(input) {
    // gpg would create the folder, and find nothing in it.
    if (!env.SOPS_GPG_EXEC && !existsSync(env.GNUPGHOME || inHome(".gnupg") || ""))
      throw fault("io", "it has no keyring here");
    return outputOf(
      [env.SOPS_GPG_EXEC || "gpg", "--batch", "--quiet", "--no-auto-key-locate", "--skip-verify", "--decrypt"],
      { input },
    );
  },
};
