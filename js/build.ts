// Rendering.

import { ask, succeeded } from "./engine.ts";
import { CONTENT, FLAG, prepare, RENDER, required, TEXT } from "./options.ts";
import type { BuildOptions, BuildResult, FunctionOptions, FunctionResult, Resource } from "./types.ts";
import { toBytes, toText } from "./volume.ts";

/** Renders a kustomization as `kustomize build` does, and decrypts its SOPS files on the way. */
export async function build(options: BuildOptions): Promise<BuildResult> {
  const call = prepare("build", options, { ...RENDER, path: TEXT, mask: FLAG });
  const { output, resources: json, diagnostics } = succeeded(await ask(...call));
  let parsed: Resource[] | undefined;
  return {
    yaml: toText(output),
    // Parsing them costs nearly as much as the build, and many callers want only the text.
    get resources() {
      return (parsed ??= JSON.parse(toText(json)) as Resource[]);
    },
    set resources(replacement) {
      parsed = replacement;
    },
    diagnostics,
  };
}

/** Runs the KRM function. */
export async function runFunction(options: FunctionOptions): Promise<FunctionResult> {
  const [request, around] = prepare("runFunction", options, { ...RENDER, input: required(CONTENT) });
  const reply = await ask(
    { ...request, input: undefined, functionSecrets: options.secrets },
    around,
    toBytes(options.input),
  );
  return { output: toText(succeeded(reply).output), diagnostics: reply.diagnostics };
}
