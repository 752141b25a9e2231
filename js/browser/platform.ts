import { fault } from "../fault.ts";
import type { Platform } from "../platform.ts";

export const platform: Platform = {
  async readModule(name) {
    // Bundlers find a module only by an address that is spelt out like this.
    const url = name === "overseal" ? new URL("./overseal.wasm", import.meta.url) : new URL("./overseal-pgp.wasm", import.meta.url);
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url.href} answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  },

  machine() {
    throw fault("usage", "`root` reads from disk, which only Node can", { hint: "pass the tree in `files`" });
  },
};
