// Folders and zip files, in and out.

import { checkSize, type Content, contentOf, type Files, isCleanPath } from "./workspace.ts";

interface Entry {
  path: string;
  size: number;
  read(): Promise<ArrayBuffer>;
}

const CLUTTER = /(^|\/)(\.git|node_modules|__MACOSX|\.DS_Store)(\/|$)/;

/** How many files are read at a time. */
const BATCH = 200;

async function zipLibrary() {
  const zip = await import("@zip.js/zip.js/lib/zip-core-custom.js");
  zip.configure({ useWebWorkers: false });
  return zip;
}

/** Checks the limits before it reads a byte. A folder that holds everything is left out of the paths. */
async function readAll(all: Entry[]): Promise<Files> {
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
    for (const [path, content] of await Promise.all(entries.slice(start, start + BATCH).map(read)))
      files.set(path, content);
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

function damaged(cause: unknown): never {
  throw new Error("It is damaged, protected by a password, or not a zip file.", { cause });
}

export async function readZip(file: Blob): Promise<Files> {
  const { Uint8ArrayReader, ZipReader } = await zipLibrary();
  // One read of the whole file is far quicker than several for each entry.
  checkSize([file.size]);
  const reader = new ZipReader(new Uint8ArrayReader(new Uint8Array(await file.arrayBuffer())), { checkCrc32: true });
  const normalizeFilename = (name: string) => name.replaceAll("\\", "/").replace(/^(\.\/)+(?=.)/, "");
  const entries = await reader.getEntries({ normalizeFilename }).catch(damaged);
  return readAll(
    entries
      .filter((entry) => !entry.directory)
      .map((entry) => ({
        path: entry.filename,
        size: entry.uncompressedSize,
        read: () => entry.arrayBuffer().catch(damaged),
      })),
  );
}

export async function writeZip(files: Files, folder: string): Promise<Blob> {
  const { BlobReader, BlobWriter, ZipWriter } = await zipLibrary();
  const writer = new ZipWriter(new BlobWriter("application/zip"));
  for (const [path, content] of files) await writer.add(`${folder}/${path}`, new BlobReader(new Blob([content])));
  return writer.close();
}
