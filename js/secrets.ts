// SOPS files and keys.

import { ask } from "./engine.ts";
import { fault } from "./fault.ts";
import { CONTENT, FLAG, listOf, oneOf, prepare, type Schema, SIGNAL, SOURCE, STORES, TEXT } from "./options.ts";
import type {
  Content,
  DecryptOptions,
  EncryptOptions,
  FileOptions,
  GeneratedKey,
  GenerateKeyOptions,
} from "./types.ts";
import { toBytes, toText } from "./volume.ts";

const FILE: Schema<FileOptions> = {
  ...SOURCE,
  path: TEXT,
  content: CONTENT,
  inputType: oneOf(STORES),
  outputType: oneOf(STORES),
  ignoreMac: FLAG,
};

async function convert<Options extends FileOptions>(
  operation: string,
  options: Options,
  schema: Schema<Options>,
): Promise<Uint8Array> {
  const call = prepare(operation, options, schema);
  const { content, path, inputType, outputType, ignoreMac } = options;
  if (content === undefined && path === undefined)
    throw fault("usage", `\`${operation}\` needs \`content\` or \`path\``);
  const { recipients, encryptedRegex, macOnlyEncrypted }: EncryptOptions = options;
  const settings = {
    ...call.settings,
    content: undefined,
    hasContent: content !== undefined,
    file: { path: path ?? "content", inputType, outputType, ignoreMac },
    rule: { recipients, encryptedRegex, macOnlyEncrypted },
  };
  return (await ask({ ...call, settings, input: toBytes(content ?? "") })).output;
}

/** What `sops decrypt` prints for a file. It must be UTF-8 text. */
export async function decrypt(options: DecryptOptions & { encoding?: "utf8" | undefined }): Promise<string>;
/** What `sops decrypt` prints for a file, which need not be text. */
export async function decrypt(options: DecryptOptions & { encoding: "bytes" }): Promise<Uint8Array>;
export async function decrypt(options: DecryptOptions & { encoding?: string | undefined }): Promise<Content> {
  const clear = await convert("decrypt", options, { ...FILE, extract: TEXT, encoding: oneOf(["utf8", "bytes"]) });
  if (options.encoding === "bytes") return clear;
  try {
    return new TextDecoder("utf-8", { fatal: true, ignoreBOM: true }).decode(clear);
  } catch {
    throw fault("not-text", "the decrypted file is not UTF-8 text", { hint: 'pass `encoding: "bytes"`' });
  }
}

/** Encrypts a file as `sops encrypt` does. A file whose name gives no format is encrypted whole. */
export async function encrypt(options: EncryptOptions): Promise<string> {
  const schema = { ...FILE, recipients: listOf(TEXT), encryptedRegex: TEXT, macOnlyEncrypted: FLAG, previous: TEXT };
  if (options?.previous !== undefined && (options.recipients ?? options.encryptedRegex) !== undefined) {
    throw fault(
      "usage",
      "`previous` brings its own recipients and rule, so it takes no `recipients` or `encryptedRegex`",
    );
  }
  return toText(await convert("encrypt", options, schema));
}

/** A new age key: X25519, or with `postQuantum` a hybrid of that and ML-KEM-768. */
export async function generateKey(options: GenerateKeyOptions = {}): Promise<GeneratedKey> {
  const { output, value } = await ask<string>(prepare("generateKey", options, { postQuantum: FLAG, signal: SIGNAL }));
  return { identity: toText(output), recipient: value };
}

/** The public keys of an age identity file or an SSH private key. A PGP key yields none. */
export async function recipientsOf(key: Content): Promise<string[]> {
  if (!CONTENT[1](key)) throw fault("usage", `the key must be ${CONTENT[0]}`);
  return (await ask<string[]>({ ...prepare("recipientsOf", {}, {}), input: toBytes(key) })).value;
}
