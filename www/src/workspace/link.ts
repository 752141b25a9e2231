// Share links. The files travel in the fragment, which a browser never sends to a server.

import { fromBase64, parse, serialize, toBase64, VERSION } from "./format.ts";
import { checkSize, type Workspace } from "./workspace.ts";

/** Chromium opens no longer address. */
const MAX_LENGTH = 2 << 20;
/** A stranger's link is unpacked without asking, so it may hold less than a folder. */
const MAX_BYTES = 20 << 20;
const TOO_LARGE = "These files are too large for a link. Download them as a zip instead.";

function sizeOf({ files }: Workspace): number {
  return [...files.values()].reduce((sum, content) => sum + content.length, 0);
}

export async function toLink(workspace: Workspace, page: string): Promise<string> {
  if (sizeOf(workspace) > MAX_BYTES) throw new Error(TOO_LARGE);
  const packed = new Blob([serialize(workspace)]).stream().pipeThrough(new CompressionStream("gzip"));
  const base64 = toBase64(new Uint8Array(await new Response(packed).arrayBuffer()));
  const link = new URL(`#v${VERSION}=${base64.replaceAll("+", "-").replaceAll("/", "_").replaceAll("=", "")}`, page)
    .href;
  if (link.length > MAX_LENGTH) throw new Error(TOO_LARGE);
  return link;
}

/** Gives up, with nothing, as soon as the text is more than files within the limit could need. */
async function unpack(base64url: string): Promise<string | undefined> {
  const bytes = fromBase64(base64url.replaceAll("-", "+").replaceAll("_", "/"));
  const unpacked = new Blob([bytes]).stream().pipeThrough(new DecompressionStream("gzip"));
  const reader = unpacked.pipeThrough(new TextDecoderStream()).getReader();
  let text = "";
  for (let chunk = await reader.read(); !chunk.done; chunk = await reader.read()) {
    text += chunk.value;
    if (text.length > 2 * MAX_BYTES) return reader.cancel().then(() => undefined);
  }
  return text;
}

export async function fromFragment(fragment: string): Promise<Workspace> {
  const [, version, payload = ""] = /^#v(\d+)=(.*)/.exec(fragment) ?? [];
  if (Number(version) > VERSION) throw new Error("It was made by a newer version of the playground.");
  let workspace;
  try {
    const json = await unpack(payload);
    workspace = json === undefined ? undefined : parse(json);
  } catch (cause) {
    throw new Error("It is damaged or was cut short.", { cause });
  }
  if (!workspace || sizeOf(workspace) > MAX_BYTES)
    throw new Error(`It holds more than a link's limit of ${MAX_BYTES >> 20} MiB.`);
  checkSize([...workspace.files.values()].map((content) => content.length));
  return { ...workspace, edited: false };
}
