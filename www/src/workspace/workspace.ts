// The user's files, and what is known about them without building anything.

import type { SecretMode } from "overseal";

/** Text, or the bytes of a file that is not text. */
export type Content = string | Uint8Array<ArrayBuffer>;
export type Files = ReadonlyMap<string, Content>;

export const KINDS = ["overlay", "chart", "cluster"] as const;

/** What is rendered. */
export interface Target {
  kind: (typeof KINDS)[number];
  /** Its folder, whatever its kind. */
  overlay: string;
}

export interface Workspace extends Target {
  files: Files;
  /** The file in the editor. */
  open: string;
  secrets: SecretMode;
  /** Whether replacing the files would lose work. */
  edited: boolean;
}

export const SECRET_MODES: readonly SecretMode[] = ["decrypt", "seal", "redact", "keep"];

const MAX_FILES = 20_000;
const MAX_BYTES = 200 << 20;

export function checkSize(sizes: readonly number[]): void {
  const refusal = (limit: string) => new Error(`It holds more than the playground's limit of ${limit}.`);
  if (sizes.length > MAX_FILES) throw refusal(`${MAX_FILES.toLocaleString("en")} files`);
  if (sizes.reduce((sum, size) => sum + size, 0) > MAX_BYTES) throw refusal(`${MAX_BYTES >> 20} MiB`);
}

/** Works `derive` out once for each version of the files. */
export function remembered<Value>(derive: (files: Files) => Value): (files: Files) => Value {
  const known = new WeakMap<Files, Value>();
  return (files) => {
    if (!known.has(files)) known.set(files, derive(files));
    return known.get(files) as Value;
  };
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

/** Whether `path` is `ancestor` or lies below it. */
export function isWithin(path: string, ancestor: string): boolean {
  return ancestor === "." || path === ancestor || path.startsWith(`${ancestor}/`);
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
  return /(^|\/)(kustomization\.ya?ml|Kustomization)$/.test(path);
}

/** Whether the file lies in the `templates` folder of a chart. */
export function isTemplate(path: string, files: Files): boolean {
  const folders = Array.from(path.matchAll(/(?<=^|\/)templates\//g), ({ index }) => path.slice(0, index));
  return folders.some((chart) => files.has(`${chart}Chart.yaml`));
}
