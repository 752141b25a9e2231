// Tells, by their look, which files hold keys, encrypted values and clear secrets.

import { type Content, fileName, type Files, isKustomization, settle, type Workspace } from "./workspace.ts";

const SOPS_KEY =
  /AGE-SECRET-KEY-|AGE-PLUGIN-|-----BEGIN (OPENSSH PRIVATE KEY|RSA PRIVATE KEY|PGP PRIVATE KEY BLOCK)-----/i;
const PEM_KEY = /-----BEGIN [A-Z0-9 ]*PRIVATE KEY/;
const SOPS_MAC = /(^\s*"?mac"?\s*[:=]\s*|[{,]\s*"mac":\s*|^sops_mac=)["']?ENC\[AES256_GCM,/m;

/** A file that is not UTF-8 may still hold a key, for instance as the UTF-16 that PowerShell writes. */
function searchable(content: Content): string {
  return typeof content === "string" ? content : new TextDecoder("latin1").decode(content.filter(Boolean));
}

export function holdsPrivateKey(content: Content): boolean {
  const text = searchable(content);
  return SOPS_KEY.test(text) || PEM_KEY.test(text);
}

export function isEncrypted(content: Content | undefined): content is string {
  return typeof content === "string" && SOPS_MAC.test(content);
}

/** The files that must stay in memory. */
export function keyFiles(files: Files): string[] {
  return [...files]
    .filter(([path, content]) => holdsPrivateKey(path) || holdsPrivateKey(content))
    .map(([path]) => path);
}

/** What may be stored or shared of a workspace. */
export function withoutKeys({ files, open, overlay, secrets, edited }: Workspace): Workspace {
  const hidden = new Set(keyFiles(files));
  return { ...settle(new Map([...files].filter(([path]) => !hidden.has(path))), { open, overlay }), secrets, edited };
}

function holdsSecretValues(document: string): boolean {
  return /\bkind"?:\s*["']?Secret\b/.test(document) && /\b(data|stringData)"?:/.test(document);
}

/** The files that seem to hold a Secret's values in clear text. It would rather name too many than too few. */
export function clearSecrets(files: Files): string[] {
  const generators = new Map<string, string>();
  for (const [path, content] of files) {
    if (typeof content !== "string") continue;
    const section = /^["']?secretGenerator["']?:.*(\r?\n([\s#-].*)?)*/im.exec(content)?.[0];
    if (section && isKustomization(path)) generators.set(path, section);
    else if (/\bSecretGenerator\b|"secretGenerator"/.test(content)) generators.set(path, content);
  }
  const sources = new Set([...generators.values()].flatMap((section) => section.split(/[\s,=/"'[\]]+/)));
  const isClear = (path: string, content: Content) =>
    sources.has(fileName(path)) ||
    generators.get(path)?.includes("literals") ||
    searchable(content).split(/^---/m).some(holdsSecretValues);
  return [...files].filter(([path, content]) => !isEncrypted(content) && isClear(path, content)).map(([path]) => path);
}
