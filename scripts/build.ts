// Builds the WebAssembly modules.
//
//     npm run build

import { buildModule } from "./wasm.ts";

buildModule("npm");
buildModule("pgp");
buildModule("kpt");
