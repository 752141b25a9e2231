// The functions by which a caller lets the package reach the network. `overseal/node` has ready-made ones.

import type { Content, Files, Json, Signal } from "./types.ts";

/** A hook's second argument. */
export interface HookContext {
  /** That of the call. */
  signal?: Signal | undefined;
}

/** A remote base or file that a kustomization names. */
export interface RemoteRequest {
  /** A whole git repository, or one file on a web server. With the hook `http`, files go to that. */
  kind: "git" | "file";
  /** It holds no password. */
  url: string;
  /** Absent for the default branch. */
  ref?: string;
  /** The commit that `overseal.lock` pins. */
  commit?: string;
  /** The header for the login in the URL as it was written. */
  authorization?: string;
  /** The entry asks to leave submodules out. */
  skipSubmodules?: boolean;
  /** `allowRemote` is set, so no URL but this one may be contacted, by a redirect or for a submodule. */
  confined?: boolean;
}

/** All of a repository at one commit. Unlike a bare tree of files, it is always verified against `overseal.lock`. */
export interface Checkout {
  files: Files;
  /** The target of each symbolic link, by its path. */
  links?: Readonly<Record<string, string>> | undefined;
  commit: string;
}

/** Gives a repository's files from its top, or a file's content, or nothing if there is no such source. */
export interface RemoteHook {
  (
    request: RemoteRequest,
    context?: HookContext,
  ): Promise<Files | Checkout | Content | undefined> | Files | Checkout | Content | undefined;
  /** Gives the names of a repository's tags, for a source that asks for a range of versions. */
  tags?: ((request: RemoteRequest, context?: HookContext) => Promise<string[]>) | undefined;
}

/** The secret that a placeholder such as `<path:secret/data/shop#password>` names. */
export interface SecretRequest {
  path: string;
  version?: string;
}

/** Gives the keys and values of a secret, or nothing if there is no such secret. Bytes must be UTF-8 text. */
export type PlaceholderHook = (
  request: SecretRequest,
  context?: HookContext,
) => Promise<Record<string, Json | Uint8Array> | undefined> | Record<string, Json | Uint8Array> | undefined;

/** A key that stays in a service, by the fields of its entry in a SOPS file. Whoever wrote the file chose them. */
export type ServiceKey =
  | { service: "kms"; arn: string; role?: string; context?: Record<string, string>; aws_profile: string }
  | { service: "gcp_kms"; resource_id: string }
  | { service: "azure_kv"; vault_url: string; name: string; version: string }
  | { service: "hc_vault"; vault_address: string; engine_path: string; key_name: string }
  | { service: "hckms"; key_id: string };

/** Calls a key service. Each method gives nothing for a key that it does not serve. */
export interface KeyServiceHook {
  /** Decrypts `enc`, the text that the file stores, and gives the data key. */
  unwrap?:
    | ((
        key: ServiceKey,
        enc: string,
        context?: HookContext,
      ) => Promise<Uint8Array | undefined> | Uint8Array | undefined)
    | undefined;
  /** Encrypts a data key, and gives the text for the file to store. */
  wrap?:
    | ((
        key: ServiceKey,
        dataKey: Uint8Array,
        context?: HookContext,
      ) => Promise<string | undefined> | string | undefined)
    | undefined;
}

/** One request for a file, a chart, an OCI artifact or Vault. */
export interface HttpRequest {
  method: "GET" | "POST";
  url: string;
  headers: [name: string, value: string][];
  body?: string;
  /** The limit for the whole exchange, in milliseconds. */
  timeout: number;
  /** The path of a PEM file with authorities to trust besides the usual ones. */
  authority?: string;
  /** The paths of two PEM files. */
  clientCertificate?: { certificate: string; key: string };
  /** The URL of a proxy that a setting names. */
  proxy?: string;
}

/** The answer to an `HttpRequest`, whatever its status. */
export interface HttpResponse {
  status: number;
  headers?: Iterable<readonly [string, string]> | Readonly<Record<string, string>> | undefined;
  /** As the server sent it. Leave out `content-encoding` if it has been undone. */
  body: Content;
}

/** Sends a request once. It should follow no redirect, since the core checks where each one leads. */
export type HttpHook = (request: HttpRequest, context?: HookContext) => Promise<HttpResponse>;
