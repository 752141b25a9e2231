// The entry for a bundler that copies no assets, such as esbuild.

import { embedded } from "../embedded.ts";
import type { ModuleName } from "../platform.ts";
import { setModules } from "../sources.ts";

async function unpack(name: ModuleName): Promise<ArrayBuffer> {
  const packed = Uint8Array.from(atob(await embedded(name)), (character) => character.charCodeAt(0));
  return new Response(new Blob([packed]).stream().pipeThrough(new DecompressionStream("gzip"))).arrayBuffer();
}

setModules({ small: () => unpack("small"), full: () => unpack("full") });

export * from "../index.ts";
