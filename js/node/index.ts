// `overseal/node`: ready-made hooks. Nothing else in the package opens a connection.

export { git } from "./git.ts";
export { http } from "./http.ts";
export { revision } from "./revision.ts";
