export { build, runFunction } from "./build.ts";
export { OversealError } from "./error.ts";
export { check, clearSecrets, diff, explain } from "./inspect.ts";
export type * from "./inspection.ts";
export { decrypt, encrypt, generateKey, recipientsOf } from "./secrets.ts";
export type * from "./types.ts";
