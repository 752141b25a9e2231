import { fault } from "../fault.ts";
import type { Platform } from "../platform.ts";

// Bundlers find a module only by an address that is spelt out like this.
const ADDRESSES = {
  overseal: () => new URL("./overseal.wasm", import.meta.url),
  "overseal-extra": () => new URL("./overseal-extra.wasm", import.meta.url),
  "overseal-pgp": () => new URL("./overseal-pgp.wasm", import.meta.url),
};

export const platform: Platform = {
  async readModule(name) {
    const url = ADDRESSES[name]();
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url.href} answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  },

  machine() {
    throw fault("usage", "`root` reads from disk, which only Node can", { hint: "pass the tree in `files`" });
  },
};
