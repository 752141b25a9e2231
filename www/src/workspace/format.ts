// The form in which a workspace is shared, and in which version 1 stored it: JSON, with a version.

import { withoutKeys } from "./sensitive.ts";
import { settle } from "./targets.ts";
import { type Content, type Files, isCleanPath, KINDS, SECRET_MODES, type Workspace } from "./workspace.ts";

export const VERSION = 1;

export function toBase64(bytes: Uint8Array): string {
  return btoa(Array.from(bytes, (byte) => String.fromCharCode(byte)).join(""));
}

export function fromBase64(text: string): Uint8Array<ArrayBuffer> {
  return Uint8Array.from(atob(text), (character) => character.charCodeAt(0));
}

/** Files that hold a private key are left out. */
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

/** The workspace of `files`, with those of `settings` that make sense. */
export function withSettings(files: Files, settings: unknown): Workspace {
  const { open, overlay, kind, secrets, edited } = fieldsOf(settings);
  return {
    ...settle(files, { open: String(open), overlay: String(overlay), kind: KINDS.find((each) => each === kind) }),
    secrets: SECRET_MODES.find((mode) => mode === secrets) ?? "decrypt",
    edited: edited === true,
  };
}

/** Anyone can write a link, so nothing in `json` is trusted. */
export function parse(json: string): Workspace {
  const { version, files, ...settings } = fieldsOf(JSON.parse(json));
  if (version !== VERSION || !Array.isArray(files)) throw new SyntaxError("not a workspace");
  return withSettings(new Map(files.map(parseFile)), settings);
}
