// Turns the replies of the core into what callers get.

import type { Reply } from "./engine.ts";
import type { FilesResult, Resource } from "./types.ts";
import { toText } from "./volume.ts";

/** Parsing the resources costs nearly as much as the build, and many callers want only the text. */
export function withResources<Rest extends object>(
  parse: () => Resource[],
  rest: Rest,
): Rest & { resources: Resource[] } {
  let parsed: Resource[] | undefined;
  return {
    ...rest,
    get resources() {
      return (parsed ??= parse());
    },
    set resources(replacement) {
      parsed = replacement;
    },
  };
}

export function filesOf({ files, diagnostics }: Reply<unknown>): FilesResult {
  return { files: Object.fromEntries(files.map(([path, content]) => [path, toText(content)])), diagnostics };
}
