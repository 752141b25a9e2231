import type { Diagnostic } from "./generated.ts";
import type { HttpHook, KeyServiceHook, PlaceholderHook, RemoteHook } from "./hooks.ts";

/** The content of a file. */
export type Content = string | Uint8Array;

/** A tree of files, by slash-separated path. */
export type Files = Readonly<Record<string, Content>> | ReadonlyMap<string, Content>;

/** What a build does with SOPS files: clear text, encrypted again, a marker for each value, or left as they are. */
export type SecretMode = "decrypt" | "seal" | "redact" | "keep";

/** The format of a SOPS file. */
export type Store = "yaml" | "json" | "dotenv" | "ini" | "binary";

/** A value that JSON can hold. */
export type Json = null | boolean | number | string | Json[] | { [key: string]: Json };

/** `AbortSignal`, where the types of Node or the DOM are present. */
export type Signal = typeof globalThis extends { AbortSignal: { prototype: infer Instance } } ? Instance : never;

/** The bytes of a module, a `WebAssembly.Module`, or a function that gives one of those when it is first needed. */
export type ModuleSource = Uint8Array | ArrayBuffer | object;

/** What `setModules` takes. */
export interface ModuleSources {
  small?: ModuleSource | undefined;
  full?: ModuleSource | undefined;
}

/** Where files and keys come from. Without `files` and `root`, paths start at the working folder. */
export interface SourceOptions {
  /** The tree, in memory. With `root`, these files lie over those on the disk. */
  files?: Files | undefined;
  /** In Node, the top of the tree on the disk. Nothing outside it is read, but for keys. */
  root?: string | undefined;
  /** age identity files, SSH private keys and armored PGP keys: their text, not their paths. Without `files`, keys are also found where sops finds them. */
  keys?: readonly Content[] | undefined;
  /** Unwraps and wraps data keys with a cloud's key service. It is asked only for a file that no other key opens. */
  keyService?: KeyServiceHook | undefined;
  /** Rejects the call with the signal's reason, before it starts or while it waits for a hook. */
  signal?: Signal | undefined;
}

/** What every call that builds a kustomization takes. */
export interface RenderOptions extends SourceOptions {
  /** Default `decrypt`. */
  secrets?: SecretMode | undefined;
  /** Skips the MAC check, as Flux does. */
  ignoreMac?: boolean | undefined;
  /** Warnings fail the call. */
  strict?: boolean | undefined;
  /** `LoadRestrictionsNone` lets a kustomization read files outside its own folder. */
  loadRestrictor?: "LoadRestrictionsRootOnly" | "LoadRestrictionsNone" | undefined;
  /** The order of the output where the kustomization has no `sortOptions`. */
  reorder?: "legacy" | "none" | undefined;
  /** The version for `Capabilities.KubeVersion`, where a chart's entry has none. */
  kubeVersion?: string | undefined;
  /** The versions for `Capabilities.APIVersions`, where a chart's entry lists none. */
  apiVersions?: readonly string[] | undefined;
  /** Fails unless `overseal.lock` pins every remote, and verifies the files of each against its hash. */
  locked?: boolean | undefined;
  /** The hooks are asked only for URLs under one of these prefixes. */
  allowRemote?: readonly string[] | undefined;
  /** Supplies remote bases. The package itself never uses the network. */
  remote?: RemoteHook | undefined;
  /** Makes the requests for remote files, charts, OCI artifacts and Vault. */
  http?: HttpHook | undefined;
  /** Reads placeholders and transit keys from Vault, as the `VAULT_*` and `AVP_*` variables in here say. Needs `http`. */
  vault?: Readonly<Record<string, string | undefined>> | undefined;
  /** Resolves `<path:...>` placeholders. Without it or `vault` they stay as they are. */
  placeholders?: PlaceholderHook | undefined;
}

/** The options of `build`. */
export interface BuildOptions extends RenderOptions {
  /** The kustomization's folder. Default: the top of the tree. */
  path?: string | undefined;
  /** Puts a marker in the place of each secret value, for display. Unlike `redact`, it leaves hash suffixes as they are. */
  mask?: boolean | undefined;
}

/** The options of `buildFiles`. */
export interface BuildFilesOptions extends BuildOptions {
  /** The `files` of an earlier call. A sealed resource whose content and recipients are unchanged keeps its bytes. */
  previous?: Files | undefined;
}

/** Files for the caller to write. */
export interface FilesResult {
  /** The text of each, by its path. */
  files: Record<string, string>;
  /** The warnings. */
  diagnostics: Diagnostic[];
}

/** The options of `pack`. */
export interface PackOptions extends RenderOptions {
  /** The folder that holds the overlays and their bases. Default: the top of the tree. */
  path?: string | undefined;
  /** The overlays to render, relative to `path`. Default: those packed before, or else all. */
  overlays?: readonly string[] | undefined;
  /** What the function is to do with SOPS files. */
  secrets?: SecretMode | undefined;
  /** The function as a program or a wasm module. Default `overseal`. */
  exec?: string | undefined;
  /** The function as an image. */
  image?: string | undefined;
  /** Fails if the package is stale. */
  check?: boolean | undefined;
}

/** A Kubernetes object. */
export interface Resource {
  apiVersion?: string;
  kind: string;
  metadata: { name: string; namespace?: string; labels?: Record<string, string>; annotations?: Record<string, string> };
  [field: string]: unknown;
}

/** What `build` gives. */
export interface BuildResult {
  /** What `kustomize build` prints. */
  yaml: string;
  /** The same documents, parsed when they are first read. */
  resources: Resource[];
  /** The warnings. */
  diagnostics: Diagnostic[];
}

/** The options of `runFunction`. */
export interface FunctionOptions extends RenderOptions {
  /** A ResourceList, as YAML or JSON. */
  input: Content;
  /** Overrides the mode that the function would choose for its host, as `OVERSEAL_FN_SECRETS` does for the command. */
  secrets?: SecretMode | undefined;
}

/** What `runFunction` gives. */
export interface FunctionResult {
  /** The ResourceList to hand back to the host. */
  output: string;
  /** The warnings. */
  diagnostics: Diagnostic[];
}

/** What `decrypt` and `encrypt` both take. They need `path`, `content` or both. */
export interface FileOptions extends SourceOptions {
  /** The file's name, which gives its format and picks its rule in `.sops.yaml`. */
  path?: string | undefined;
  /** Default: the file at `path`. */
  content?: Content | undefined;
  /** Overrides the format that the name gives. */
  inputType?: Store | undefined;
  /** Default: the same as the input's. */
  outputType?: Store | undefined;
  /** Skips the MAC check. */
  ignoreMac?: boolean | undefined;
}

/** The options of `decrypt`. */
export interface DecryptOptions extends FileOptions {
  /** The one value to give, such as `["stringData"]["password"]`. */
  extract?: string | undefined;
}

/** The options of `encrypt`. */
export interface EncryptOptions extends FileOptions {
  /** age or SSH public keys, the fingerprints of PGP keys that are in `keys`, or the names of keys for `keyService`. Default: those that `.sops.yaml` names. */
  recipients?: readonly string[] | undefined;
  /** Only the values below keys that match are encrypted. */
  encryptedRegex?: string | undefined;
  /** Leaves clear values out of the MAC, so that they can be edited by hand. */
  macOnlyEncrypted?: boolean | undefined;
  /** The file's last encrypted text, which `keys` must open. Its recipients, rule and unchanged values carry over. */
  previous?: string | undefined;
}

/** The options of `generateKey`. */
export interface GenerateKeyOptions extends Pick<SourceOptions, "signal"> {
  /** Makes a hybrid of X25519 and ML-KEM-768. */
  postQuantum?: boolean | undefined;
}

/** What `generateKey` gives. */
export interface GeneratedKey {
  /** The private key, as age-keygen writes it. */
  identity: string;
  /** The public key. */
  recipient: string;
}
