// The `overseal` command of the npm package.

import { fstatSync } from "node:fs";

import { OversealError } from "../error.ts";
import { COMMANDS, Reported } from "./commands.ts";
import { Arguments, EXIT_USAGE, help, needsNative, table, usageError } from "./flags.ts";
import { complain, print } from "./io.ts";

const NATIVE_COMMANDS = "render pack encrypt edit keygen check explain diff lock vendor argocd completion".split(" ");

const HELP = `Renders kustomize overlays and decrypts SOPS secrets as it goes

Usage: overseal <COMMAND> [OPTIONS]

Commands:
${table(Array.from(COMMANDS, ([name, { summary }]) => [name, summary]))}`;

async function dispatch([name, ...args]: string[]): Promise<void> {
  // kpt and kustomize start a function with no arguments.
  name ??= fstatSync(0).isCharacterDevice() ? undefined : "fn";
  if (name === undefined) throw usageError("name a command");
  if (["--version", "-V"].includes(name)) name = "version";
  if (["help", "--help", "-h"].includes(name)) return print(HELP);
  if (NATIVE_COMMANDS.includes(name))
    throw needsNative(`\`overseal ${name}\``, `has only ${[...COMMANDS.keys()].join(", ")}`);
  const command = COMMANDS.get(name);
  if (!command) throw usageError(`the first argument must be one of ${[...COMMANDS.keys()].join(", ")}`);
  const given = new Arguments(command, args);
  return given.isOn("help") ? print(help(name, command)) : command.run(given);
}

function report(error: unknown): void {
  process.exitCode = 1;
  if (error instanceof Reported) return;
  if (!(error instanceof OversealError)) throw error;
  if (error.code === "usage") process.exitCode = EXIT_USAGE;
  // The arguments may be what is at fault, so they are not parsed for this.
  const asJson = /--error-format[=\0]json(\0|$)/.test(process.argv.join("\0"));
  complain(asJson ? error.diagnostics.map((diagnostic) => JSON.stringify(diagnostic)).join("\n") : error.message);
}

dispatch(process.argv.slice(2)).catch(report);
