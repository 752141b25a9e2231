// The hook `http`. It is built on Node's own client, because `fetch` unpacks bodies and takes no certificate.

import { readFile } from "node:fs/promises";
import type { IncomingMessage } from "node:http";

import { fault, reason } from "../fault.ts";
import type { HookContext, HttpRequest, HttpResponse } from "../hooks.ts";
import { MAX_FILE_BYTES } from "../volume.ts";

async function certificates({ authority, clientCertificate }: HttpRequest): Promise<object> {
  const { rootCertificates } = await import("node:tls");
  return {
    ...(authority && { ca: [...rootCertificates, await readFile(authority)] }),
    ...(clientCertificate && {
      cert: await readFile(clientCertificate.certificate),
      key: await readFile(clientCertificate.key),
    }),
  };
}

async function exchange(request: HttpRequest, signal: AbortSignal): Promise<HttpResponse> {
  const { url, method, body } = request;
  const isSecure = url.startsWith("https:");
  const client = await (isSecure ? import("node:https") : import("node:http"));
  const headers = { "user-agent": "overseal", ...Object.fromEntries(request.headers) };
  const options = { method, headers, signal, ...(isSecure && (await certificates(request))) };
  const response = await new Promise<IncomingMessage>((resolve, reject) =>
    client.request(url, options, resolve).on("error", reject).end(body),
  );
  const chunks: Buffer[] = [];
  let length = 0;
  for await (const chunk of response as AsyncIterable<Buffer>) {
    length += chunk.length;
    if (length > MAX_FILE_BYTES) throw fault("limit", "the answer is too large");
    chunks.push(chunk);
  }
  const pairs = Object.entries(response.headersDistinct).flatMap(([name, values = []]) =>
    values.map((value) => [name, value] as const),
  );
  return { status: response.statusCode ?? 0, headers: pairs, body: Buffer.concat(chunks) };
}

/** Sends one request. It trusts the authorities that Node trusts, and uses no proxy. */
export async function http(request: HttpRequest, { signal }: HookContext = {}): Promise<HttpResponse> {
  if (request.proxy) throw fault("remote-failed", "a proxy is set, and this client cannot use one");
  const timeout = AbortSignal.timeout(request.timeout);
  try {
    return await exchange(request, signal ? AbortSignal.any([signal, timeout]) : timeout);
  } catch (cause) {
    if (timeout.aborted) throw fault("remote-timeout", "there was no answer in time", { cause });
    if (/CERT|UNABLE_TO_VERIFY/.test((cause as NodeJS.ErrnoException).code ?? ""))
      throw fault("remote-certificate", reason(cause), { cause });
    throw cause;
  }
}
