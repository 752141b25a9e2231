// Rendering.

import { ask } from "./engine.ts";
import { CONTENT, FLAG, listOf, OBJECT, prepare, RENDER, required, TEXT } from "./options.ts";
import { filesOf, withResources } from "./results.ts";
import type * as Data from "./types.ts";
import { MemoryVolume, toBytes, toText } from "./volume.ts";

/** Renders a kustomization as `kustomize build` does, and decrypts its SOPS files on the way. */
export async function build(options: Data.BuildOptions): Promise<Data.BuildResult> {
  const { yaml, resources, diagnostics } = await ask(prepare("build", options, { ...RENDER, path: TEXT, mask: FLAG }));
  return withResources(() => JSON.parse(toText(resources)) as Data.Resource[], { yaml, diagnostics });
}

/** `build`, with a file for each resource, named as by `kustomize build -o FOLDER`. It writes nothing. */
export async function buildFiles(options: Data.BuildFilesOptions): Promise<Data.FilesResult> {
  const call = prepare("buildFiles", options, { ...RENDER, path: TEXT, mask: FLAG, previous: OBJECT });
  call.around.previous = new MemoryVolume(options.previous ?? {});
  return filesOf(await ask({ ...call, settings: { ...call.settings, previous: undefined } }));
}

/** Runs the KRM function. */
export async function runFunction(options: Data.FunctionOptions): Promise<Data.FunctionResult> {
  const call = prepare("runFunction", options, { ...RENDER, input: required(CONTENT) });
  const settings = { ...call.settings, input: undefined };
  const { output, diagnostics } = await ask({ ...call, settings, input: toBytes(options.input) });
  return { output: toText(output), diagnostics };
}

/** The files that prepare a kustomize tree or a plain package for kpt, where they are missing or stale. It writes nothing. */
export async function pack(options: Data.PackOptions): Promise<Data.FilesResult> {
  const schema = { ...RENDER, path: TEXT, overlays: listOf(TEXT), exec: TEXT, image: TEXT, check: FLAG };
  return filesOf(await ask(prepare("pack", options, schema)));
}
