// Folders and archives, in and out.

import { checkSize, type Content, contentOf, type Files, isCleanPath } from "./workspace.ts";

interface Entry {
  path: string;
  size: number;
  read(): Promise<ArrayBuffer> | Uint8Array<ArrayBuffer>;
}

const CLUTTER = /(^|\/)(\.git|node_modules|__MACOSX|\.DS_Store)(\/|$)/;

/** How many files are read at a time. */
const BATCH = 200;

/** Checks the limits before it reads a byte. A folder that holds everything is left out of the paths. */
async function readAll(all: Entry[], explain?: (cause: unknown) => never): Promise<Files> {
  const entries = all.filter(({ path }) => !CLUTTER.test(path));
  const [first] = entries;
  if (!first) throw new Error("It holds no files.");
  checkSize(entries.map(({ size }) => size));
  const stray = entries.find(({ path }) => !isCleanPath(path));
  if (stray) throw new Error(`The path ${stray.path} leads out of it.`);

  const top = first.path.slice(0, first.path.indexOf("/") + 1);
  const cut = entries.every(({ path }) => path.startsWith(top)) ? top.length : 0;
  const read = async (entry: Entry) => [entry.path.slice(cut), contentOf(new Uint8Array(await entry.read()))] as const;
  const files = new Map<string, Content>();
  for (let start = 0; start < entries.length; start += BATCH) {
    const batch = await Promise.all(entries.slice(start, start + BATCH).map(read)).catch(explain);
    for (const [path, content] of batch) files.set(path, content);
    // Lets the page draw and answer.
    if (start + BATCH < entries.length) await new Promise((resolve) => setTimeout(resolve));
  }
  return files;
}

function entryOf(file: File, path = file.webkitRelativePath): Entry {
  return { path, size: file.size, read: () => file.arrayBuffer() };
}

export function readFolder(files: readonly File[]): Promise<Files> {
  return readAll(files.map((file) => entryOf(file)));
}

async function entriesBelow(entry: FileSystemEntry): Promise<Entry[]> {
  if (CLUTTER.test(entry.name)) return [];
  if (entry.isFile) {
    const file = await new Promise<File>((resolve, reject) => (entry as FileSystemFileEntry).file(resolve, reject));
    return [entryOf(file, entry.fullPath.slice(1))];
  }
  const reader = (entry as FileSystemDirectoryEntry).createReader();
  const next = () => new Promise<FileSystemEntry[]>((resolve, reject) => reader.readEntries(resolve, reject));
  const children = [];
  for (let batch = await next(); batch.length > 0; batch = await next()) children.push(...batch);
  return (await Promise.all(children.map(entriesBelow))).flat();
}

export async function readDroppedFolder(folder: FileSystemEntry): Promise<Files> {
  return readAll(await entriesBelow(folder));
}

/** Some programs write backslashes, or start each path with `./`. */
function cleanName(name: string): string {
  return name.replaceAll("\\", "/").replace(/^(\.\/)+(?=.)/, "");
}

function damaged(cause: unknown): never {
  throw new Error("It is damaged, protected by a password, or no zip or .tgz file.", { cause });
}

async function readZip(file: Blob): Promise<Files> {
  const { zipEntries } = await import("./zip.ts");
  checkSize([file.size]);
  const entries = await zipEntries(new Uint8Array(await file.arrayBuffer()), cleanName).catch(damaged);
  return readAll(entries, damaged);
}

async function readTarGzip(file: Blob): Promise<Files> {
  const { unpackTar } = await import("modern-tar");
  const reader = file.stream().pipeThrough(new DecompressionStream("gzip")).getReader();
  const next = () => reader.read().catch(damaged);
  const chunks = [];
  // A small file may unpack to any size, so the limit holds on the way.
  for (let size = 0, chunk = await next(); !chunk.done; chunk = await next()) {
    checkSize([(size += chunk.value.length)]);
    chunks.push(chunk.value);
  }
  const entries = await unpackTar(await new Blob(chunks).arrayBuffer(), { strict: true }).catch(damaged);
  return readAll(
    entries
      .filter(({ header }) => header.type === "file")
      .map(({ header, data = new Uint8Array() }) => ({
        path: cleanName(header.name),
        size: data.length,
        read: () => data.slice(),
      })),
  );
}

export function readArchive(file: File): Promise<Files> {
  return /\.t?gz$/i.test(file.name) ? readTarGzip(file) : readZip(file);
}

export async function writeZip(files: Files, folder: string): Promise<Blob> {
  return (await import("./zip.ts")).zipOf(files, folder);
}
