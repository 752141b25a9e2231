// The user's files, and what is known about them without building anything.

import type { SecretMode } from "overseal";

/** Text, or the bytes of a file that is not text. */
export type Content = string | Uint8Array<ArrayBuffer>;
export type Files = ReadonlyMap<string, Content>;

export interface Workspace {
  files: Files;
  /** The file in the editor. */
  open: string;
  /** The folder that is rendered. */
  overlay: string;
  secrets: SecretMode;
  /** Whether replacing the files would lose work. */
  edited: boolean;
}

export const SECRET_MODES: readonly SecretMode[] = ["decrypt", "seal", "redact", "keep"];

const MAX_FILES = 2000;
export const MAX_BYTES = 20 << 20;

export function checkSize(sizes: readonly number[]): void {
  if (sizes.length > MAX_FILES) throw new Error(`It holds more than the playground's limit of ${MAX_FILES} files.`);
  if (sizes.reduce((sum, size) => sum + size, 0) > MAX_BYTES) throw tooLarge();
}

export function tooLarge(): Error {
  return new Error(`It holds more than the playground's limit of ${MAX_BYTES >> 20} MiB.`);
}

export function contentOf(bytes: Uint8Array<ArrayBuffer>): Content {
  try {
    return bytes.includes(0) ? bytes : new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(bytes);
  } catch {
    return bytes;
  }
}

export function fileName(path: string): string {
  return path.slice(path.lastIndexOf("/") + 1);
}

export function folderOf(path: string): string {
  return path.includes("/") ? path.slice(0, path.lastIndexOf("/")) : ".";
}

export function isCleanPath(path: string): boolean {
  return !/\p{Cc}/u.test(path) && path.split("/").every((segment) => !["", ".", ".."].includes(segment));
}

/** Why a new file cannot be put at `path`, if it cannot. */
export function pathProblem(path: string, taken: Iterable<string>): string | undefined {
  if (!isCleanPath(path)) return "Give a relative path without “.” or “..”, such as base/service.yaml.";
  for (const other of taken) {
    if (other === path) return `${path} already exists.`;
    if (other.startsWith(`${path}/`)) return `${path} is a folder.`;
    if (path.startsWith(`${other}/`)) return `${other} is a file, not a folder.`;
  }
  return undefined;
}

export function isKustomization(path: string): boolean {
  return ["kustomization.yaml", "kustomization.yml", "Kustomization"].includes(fileName(path));
}

const VENDORED = /(^|\/)overseal\.vendor\//;

/** The folders that can be rendered. A component cannot: it only changes what includes it. */
export function overlays(files: Files): string[] {
  const isComponent = (content: Content) => typeof content === "string" && /^kind: *["']?Component\b/m.test(content);
  const found = [...files].filter(
    ([path, content]) => isKustomization(path) && !VENDORED.test(path) && !isComponent(content),
  );
  return [...new Set(found.map(([path]) => folderOf(path)))].sort();
}

/** Keeps the wanted overlay and open file where they exist, and otherwise picks likely ones. */
export function settle(files: Files, wanted: Partial<Workspace> = {}): Pick<Workspace, "files" | "open" | "overlay"> {
  const folders = overlays(files);
  const overlay =
    folders.find((folder) => folder === wanted.overlay) ??
    folders.find((folder) => /(^|\/)prod/.test(folder)) ??
    folders.at(-1) ??
    "";
  if (wanted.open !== undefined && files.has(wanted.open)) return { files, open: wanted.open, overlay };
  const paths = [...files.keys()];
  return {
    files,
    open: paths.find((path) => isKustomization(path) && folderOf(path) === overlay) ?? paths[0] ?? "",
    overlay,
  };
}
