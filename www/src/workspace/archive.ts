// Folders and zip files, in and out.

import { checkSize, contentOf, type Files, isCleanPath } from "./workspace.ts";

interface Entry {
  path: string;
  size: number;
  read(): Promise<ArrayBuffer>;
}

const CLUTTER = /(^|\/)(\.git|node_modules|__MACOSX|\.DS_Store)(\/|$)/;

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
  return new Map(await Promise.all(entries.map(read)));
}

export function readFolder(files: readonly File[]): Promise<Files> {
  return readAll(
    files.map((file) => ({ path: file.webkitRelativePath, size: file.size, read: () => file.arrayBuffer() })),
  );
}

function damaged(cause: unknown): never {
  throw new Error("It is damaged, protected by a password, or not a zip file.", { cause });
}

export async function readZip(file: Blob): Promise<Files> {
  const { BlobReader, ZipReader } = await zipLibrary();
  const entries = await new ZipReader(new BlobReader(file), { checkCrc32: true }).getEntries().catch(damaged);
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
