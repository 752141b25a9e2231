// Serves a built Vite site on the loopback address and starts a browser, for tests and benchmarks.

import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";

import { type Browser, chromium, firefox } from "playwright-core";
import { preview } from "vite";

/** With a key and its certificate, it serves over HTTPS. */
export async function serve(
  root: string,
  https?: { key: string; cert: string },
): Promise<{ url: string; close: () => Promise<void> }> {
  const server = await preview({ root, logLevel: "silent", preview: { host: "127.0.0.1", port: 0, https } });
  return { url: server.resolvedUrls?.local[0] ?? "", close: () => server.close() };
}

function onPath(program: string): string | undefined {
  return (process.env.PATH ?? "")
    .split(delimiter)
    .map((folder) => join(folder, program))
    .find(existsSync);
}

export function launch(args: string[] = []): Promise<Browser> {
  return chromium.launch({ executablePath: onPath("chromium"), args: ["--disable-gpu", "--disable-quic", ...args] });
}

/** Playwright is held at 1.64 for this: 1.66 sends a command that Firefox ESR does not know. */
export function launchFirefox(downloadsPath: string): Promise<Browser> {
  return firefox.launch({ channel: "moz-firefox", executablePath: onPath("firefox-esr"), downloadsPath });
}
