// Tells, by their look, which files hold private keys and which are encrypted.

import { settle } from "./targets.ts";
import type { Content, Files, Workspace } from "./workspace.ts";

/** Each needs the start of the key itself, so that a name or a sentence about keys is no match. */
const PRIVATE_KEYS = [
  /AGE-(SECRET-KEY-(PQ-)?|PLUGIN-[A-Z0-9-]{1,40}-)1[02-9AC-HJ-NP-Z]{8}/,
  /age-secret-key-(pq-)?1[02-9ac-hj-np-z]{58}/,
  /-----BEGIN [A-Z0-9 ]{0,20}PRIVATE KEY( BLOCK)?-----(\s|\\[rn]|["'+,#])*[A-Za-z0-9+/]/,
];
const SOPS_MAC = /(^[ \t]*"?mac"?\s*[:=]\s*|[{,]\s*"mac":\s*|^sops_mac=)["']?ENC\[AES256_GCM,/m;

/** A file that is not UTF-8 may still hold a key, for instance as the UTF-16 that PowerShell writes. */
function searchable(content: Content): string {
  return typeof content === "string" ? content : new TextDecoder("latin1").decode(content).replaceAll("\0", "");
}

export function holdsPrivateKey(content: Content): boolean {
  const text = searchable(content);
  return PRIVATE_KEYS.some((pattern) => pattern.test(text));
}

export function isEncrypted(content: Content | undefined): content is string {
  if (typeof content !== "string" || !content.includes("ENC[AES256_GCM,")) return false;
  // The configuration that `pack` writes only holds copies of encrypted files.
  return SOPS_MAC.test(content) && !content.startsWith("apiVersion: overseal.dev/");
}

/** Whether a file must stay in memory. */
export function isKeyFile(path: string, content: Content): boolean {
  return holdsPrivateKey(path) || holdsPrivateKey(content);
}

export function keyFiles(files: Files): string[] {
  return [...files].filter(([path, content]) => isKeyFile(path, content)).map(([path]) => path);
}

/** What may be shared of a workspace. */
export function withoutKeys({ files, open, overlay, kind, secrets, edited }: Workspace): Workspace {
  const kept = new Map([...files].filter(([path, content]) => !isKeyFile(path, content)));
  return { ...settle(kept, { open, overlay, kind }), secrets, edited };
}
