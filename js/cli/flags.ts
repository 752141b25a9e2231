// Reads a command's arguments, and prints its help, from one table of flags.

import { parseArgs } from "node:util";

import { OversealError } from "../error.ts";
import { fault } from "../fault.ts";

export interface Flag {
  /** Absent for a flag that is accepted for kustomize's sake, and changes nothing. */
  help?: string;
  short?: string;
  /** What the value is called, or the values allowed. Absent for a switch. */
  value?: string | readonly string[];
}

export interface Command {
  summary: string;
  /** The name of the one optional operand, if there is one. */
  operand?: string;
  flags: Record<string, Flag>;
  /** Flags of the native command that cannot work here, by the reason. */
  nativeOnly?: Record<string, readonly string[]>;
  run(given: Arguments): Promise<void>;
}

export const EXIT_USAGE = 2;

export function usageError(message: string, hint = "`--help` lists what is accepted"): OversealError {
  return fault("usage", message, { hint });
}

export function needsNative(what: string, why: string): OversealError {
  return usageError(`${what} is not in the npm package, which ${why}`, "use the native `overseal` command for this");
}

const COMMON: Record<string, Flag> = {
  "error-format": { value: ["text", "json"], help: "How errors and warnings are printed" },
  help: { short: "h", help: "Print this help" },
};

export class Arguments {
  readonly #values = new Map<string, string[]>();
  operand: string | undefined;

  /** No message quotes a value: it may be a key in the wrong place. */
  constructor(command: Command, args: string[]) {
    const flags = { ...command.flags, ...COMMON };
    const options = Object.entries(flags).map(([name, { short, value }]) => {
      return [name, { type: value === undefined ? "boolean" : "string", ...(short && { short }) }] as const;
    });
    for (const token of parseArgs({ args, options: Object.fromEntries(options), strict: false, tokens: true }).tokens) {
      if (token.kind === "positional") {
        if (command.operand === undefined || this.operand !== undefined)
          throw usageError("there are too many arguments");
        this.operand = token.value;
      } else if (token.kind === "option") {
        const flag = Object.hasOwn(flags, token.name) ? flags[token.name] : undefined;
        if (!flag) throw unknownFlag(command, token.rawName);
        this.#add(token.name, flag, token.value);
      }
    }
  }

  #add(name: string, { value: expected }: Flag, value = expected === undefined ? "true" : undefined): void {
    if (value === undefined) throw usageError(`\`--${name}\` needs a value`);
    const choices = expected ?? ["true", "false"];
    if (typeof choices !== "string" && !choices.includes(value))
      throw usageError(`\`--${name}\` must be one of ${choices.join(", ")}`);
    this.#values.set(name, [...this.all(name), value]);
  }

  all(name: string): string[] {
    return this.#values.get(name) ?? [];
  }

  last(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  isOn(name: string): boolean {
    return this.last(name) === "true";
  }
}

function unknownFlag(command: Command, flag: string): OversealError {
  const why = Object.entries(command.nativeOnly ?? {}).find(([, flags]) => flags.includes(flag))?.[0];
  if (why !== undefined) return needsNative(`\`${flag}\``, why);
  return usageError(
    /^--?[\w-]+$/.test(flag) ? `there is no flag \`${flag}\`` : "an argument is no flag, but starts like one",
  );
}

export function table(rows: readonly (readonly [string, string])[]): string {
  const width = Math.max(...rows.map(([first]) => first.length));
  return rows.map(([first, second]) => `  ${first.padEnd(width)}  ${second}\n`).join("");
}

export function help(name: string, { summary, operand, flags }: Command): string {
  const rows = Object.entries({ ...flags, ...COMMON }).flatMap(([flag, { help, short, value }]) => {
    const argument = value === undefined ? "" : ` <${typeof value === "string" ? value : "VALUE"}>`;
    const choices = typeof value === "object" ? ` [${value.join(", ")}]` : "";
    return help === undefined
      ? []
      : [[`${short ? `-${short}, ` : "    "}--${flag}${argument}`, help + choices] as const];
  });
  return `${summary}\n\nUsage: overseal ${name} [OPTIONS]${operand ? ` [${operand}]` : ""}\n\nOptions:\n${table(rows)}`;
}
