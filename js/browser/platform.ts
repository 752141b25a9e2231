import { fault } from "../fault.ts";
import type { Platform } from "../platform.ts";

// Bundlers find a module only by an address that is spelt out like this.
const ADDRESSES = {
  small: () => new URL("./overseal.wasm", import.meta.url),
  full: () => new URL("./overseal-full.wasm", import.meta.url),
};

export const platform: Platform = {
  async readModule(name) {
    const url = ADDRESSES[name]();
    const response = await fetch(url);
    if (!response.ok) throw new Error(`${url.href} answered ${response.status}`);
    return new Uint8Array(await response.arrayBuffer());
  },

  disk() {
    throw fault("usage", "only Node can read `root` or the working folder", { hint: "pass the tree in `files`" });
  },

  readSetting(path) {
    throw fault("file-not-found", `a browser cannot read \`${path}\``);
  },
};
