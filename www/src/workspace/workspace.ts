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

const VENDORED = /(^|\/)overseal\.vendor\//;

function isComponent(content: Content): boolean {
  return typeof content === "string" && /^kind: *["']?Component\b/m.test(content);
}

/** The folders that can be rendered. A component cannot: it only changes what includes it. */
export const overlays = remembered((files: Files): string[] => {
  const found = new Set<string>();
  for (const [path, content] of files) {
    if (isKustomization(path) && !VENDORED.test(path) && !isComponent(content)) found.add(folderOf(path));
  }
  return [...found].sort();
});

const SIDELINE = /(^|\/)(_*tests?_*|test[-_]?data|fixtures?|e2e|examples?|samples?|docs?|hack|vendor)(\/|$)/i;

/** The folder that a reader most likely came for: production if there is one, and no test data if there is more. */
export function likeliest(folders: readonly string[]): string | undefined {
  const rank = (folder: string) =>
    (SIDELINE.test(folder) ? 0 : 1000) +
    (/(^|\/)prod/.test(folder) ? 200 : 0) +
    (/(^|\/)bases?(\/|$)/.test(folder) ? 0 : 100) -
    folder.split("/").length;
  return folders.toSorted((a, b) => rank(b) - rank(a))[0];
}

/** Keeps the wanted overlay and open file where they exist, and otherwise picks likely ones. */
export function settle(files: Files, wanted: Partial<Workspace> = {}): Pick<Workspace, "files" | "open" | "overlay"> {
  const folders = overlays(files);
  const overlay = folders.find((folder) => folder === wanted.overlay) ?? likeliest(folders) ?? "";
  if (wanted.open !== undefined && files.has(wanted.open)) return { files, open: wanted.open, overlay };
  const paths = [...files.keys()];
  return {
    files,
    open: paths.find((path) => isKustomization(path) && folderOf(path) === overlay) ?? paths[0] ?? "",
    overlay,
  };
}
