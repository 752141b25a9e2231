import { createHash } from "node:crypto";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative } from "node:path";

import { buildSync } from "esbuild";
import { defineConfig, type Plugin } from "vite";

/** Writes the service worker last, when the files that it must keep are known. */
function offline(): Plugin {
  return {
    name: "offline",
    writeBundle({ dir = "" }) {
      const entries = readdirSync(dir, { recursive: true, withFileTypes: true }).filter((entry) => entry.isFile());
      const paths = entries.map((entry) => join(entry.parentPath, entry.name)).sort();
      const digest = paths.reduce((hash, path) => hash.update(readFileSync(path)), createHash("sha256"));
      const site = { version: digest.digest("hex"), files: paths.map((path) => relative(dir, path)) };
      buildSync({
        entryPoints: [join(import.meta.dirname, "offline/service-worker.ts")],
        define: { SITE: JSON.stringify(site) },
        outdir: dir,
      });
    },
  };
}

export default defineConfig({
  // Relative addresses let the site be served from any folder.
  base: "./",
  build: {
    chunkSizeWarningLimit: 600,
    license: { fileName: "licenses.md" },
    modulePreload: { polyfill: false },
    rolldownOptions: { checks: { pluginTimings: false } },
  },
  worker: { format: "es" },
  plugins: [offline()],
});
