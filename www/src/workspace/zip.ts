// Zip files. zip.js reads their directory. Its streams take milliseconds for each entry, so fflate does the rest.

import { configure, Uint8ArrayReader, ZipReader } from "@zip.js/zip.js/lib/zip-core-custom.js";
import CRC32 from "crc-32";
import { inflateSync, strToU8, zipSync } from "fflate";

import type { Content, Files } from "./workspace.ts";

const [STORED, DEFLATED] = [0, 8];
/** The size of an entry's own header, whose last two fields are the lengths of what follows it. */
const HEADER_BYTES = 30;

configure({ useWebWorkers: false });

/** `read` fails unless the content has the size and checksum that the directory gives. */
export async function zipEntries(bytes: Uint8Array<ArrayBuffer>, normalizeFilename: (name: string) => string) {
  const view = new DataView(bytes.buffer);
  const entries = await new ZipReader(new Uint8ArrayReader(bytes)).getEntries({ normalizeFilename });
  return entries
    .filter(({ directory }) => !directory)
    .map((entry) => {
      const { filename, offset, compressedSize, uncompressedSize: size, compressionMethod: method } = entry;
      const read = (): Uint8Array<ArrayBuffer> => {
        if (entry.encrypted || ![STORED, DEFLATED].includes(method)) throw new Error("cannot be unpacked");
        const end = offset + HEADER_BYTES;
        const start = end + view.getUint16(end - 4, true) + view.getUint16(end - 2, true);
        const packed = bytes.subarray(start, start + compressedSize);
        const content = method === STORED ? packed.slice() : inflateSync(packed, { out: new Uint8Array(size) });
        if (content.length !== size || CRC32.buf(content) >>> 0 !== entry.crc32) throw new Error("wrong checksum");
        return content;
      };
      return { path: filename, size, read };
    });
}

/** fflate's streaming writer gives an entry other flags in the directory than in its header, which strict readers refuse. */
export function zipOf(files: Files, folder: string): Blob {
  const bytes = (content: Content) => (typeof content === "string" ? strToU8(content) : content);
  const entries = Array.from(files, ([path, content]) => [`${folder}/${path}`, bytes(content)] as const);
  return new Blob([zipSync(Object.fromEntries(entries), { level: 1 })], { type: "application/zip" });
}
