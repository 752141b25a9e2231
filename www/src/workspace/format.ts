// The form in which a workspace is stored and shared: JSON, with a version.

import { withoutKeys } from "./sensitive.ts";
import { type Content, isCleanPath, SECRET_MODES, settle, type Workspace } from "./workspace.ts";

export const VERSION = 1;

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

/** Files that hold a private key are left out here, on the one way out of memory. */
export function serialize(workspace: Workspace): string {
  const { files, ...settings } = withoutKeys(workspace);
  const entries = [...files].map(([path, content]) =>
    typeof content === "string" ? { path, text: content } : { path, base64: toBase64(content) },
  );
  return JSON.stringify({ version: VERSION, ...settings, files: entries });
}

function fieldsOf(value: unknown): Record<string, unknown> {
  if (typeof value !== "object" || value === null) throw new SyntaxError("not an object");
  return value as Record<string, unknown>;
}

function parseFile(entry: unknown): [string, Content] {
  const { path, text, base64 } = fieldsOf(entry);
  if (typeof path !== "string" || !isCleanPath(path)) throw new SyntaxError("not a path");
  if (typeof text === "string") return [path, text];
  if (typeof base64 === "string") return [path, fromBase64(base64)];
  throw new SyntaxError("no content");
}

/** Anyone can write a link, so nothing in `json` is trusted. */
export function parse(json: string): Workspace {
  const { version, files, open, overlay, secrets, edited } = fieldsOf(JSON.parse(json));
  if (version !== VERSION || !Array.isArray(files)) throw new SyntaxError("not a workspace");
  return {
    ...settle(new Map(files.map(parseFile)), { open: String(open), overlay: String(overlay) }),
    secrets: SECRET_MODES.find((mode) => mode === secrets) ?? "decrypt",
    edited: edited === true,
  };
}
