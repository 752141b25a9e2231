// The `overseal` command of the npm package. Its flags and its output are those of src/cli, in the full module.

import { setFlagsFromString } from "node:v8";

import { OversealError } from "../error.ts";
import { Host } from "../host.ts";
import { full } from "../modules.ts";
import { Disk } from "../node/disk.ts";
import { git } from "../node/git.ts";
import { http } from "../node/http.ts";
import { machineKeys } from "../node/keys.ts";
import { complain } from "./io.ts";
import { Machine } from "./machine.ts";

async function main(words: string[]): Promise<number> {
  // A command runs a small part of the module, and seldom for long. So V8 checks a function only when it is first
  // called, and optimises it only after much use.
  setFlagsFromString("--wasm-lazy-validation --wasm-tiering-budget=13000000");
  const host = new Host({ volume: new Disk("."), keys: [], machineKeys, remote: git, http });
  const machine = new Machine(host);
  let status;
  do status = await full.run({ host, machine }, (core) => machine.attempt(() => core.run_command(words)));
  while (await host.answers.catchUp());
  machine.flush();
  return status;
}

// Under a link named `kustomize` or `ksops`, the command behaves as that program.
const [, program = "", ...args] = process.argv;
main([program.replace(/cli\.js$/, "overseal"), ...args]).then(
  (status) => (process.exitCode = status),
  (error: unknown) => {
    if (!(error instanceof OversealError)) throw error;
    complain(`${error.message}\n`);
    process.exitCode = 1;
  },
);
