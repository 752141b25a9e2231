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

/** A place in a file. */
export interface Place {
  file: string;
  /** From 1. Absent where the whole file is meant. */
  line?: number;
  /** In characters, from 1. */
  column?: number;
  /** The text of the line, with anything that may be secret masked. */
  snippet?: string;
}

/** An error or a warning. It never holds a decrypted value or a key. */
export interface Diagnostic {
  severity: "error" | "warning";
  /** A stable name for the kind of fault, such as `file-not-found`. */
  code: string;
  /** The cause, in one sentence. */
  message: string;
  place?: Place;
  /** The resource at fault, as `Kind/name`. */
  resource?: string;
  /** The path of the field at fault. */
  field?: string;
  notes: { message: string; place?: Place }[];
  /** The kustomization entries that led to the fault, innermost first. */
  trace: Place[];
  /** What to try next. */
  hints: string[];
}

/** A remote base or file that a kustomization names. */
export interface RemoteRequest {
  /** A whole git repository, or one file on a web server. */
  kind: "git" | "file";
  url: string;
  /** Absent for the default branch. */
  ref?: string;
  /** The commit that `overseal.lock` pins. */
  commit?: string;
}

/** Gives a repository's files from its top, or a file's content, or nothing if there is no such source. */
export type RemoteHook = (request: RemoteRequest) => Promise<Files | Content | undefined> | Files | Content | undefined;

/** The secret that a placeholder such as `<path:secret/data/shop#password>` names. */
export interface SecretRequest {
  path: string;
  version?: string;
}

/** Gives the keys and values of a secret, or nothing if there is no such secret. */
export type PlaceholderHook = (
  request: SecretRequest,
) => Promise<Record<string, Json> | undefined> | Record<string, Json> | undefined;

/** Where files and keys come from. */
export interface SourceOptions {
  /** The tree, in memory. */
  files?: Files;
  /** In Node, a folder to read in place of `files`. Nothing outside it is read, but for keys, which are found where sops finds them. */
  root?: string;
  /** age identity files, SSH private keys and armored PGP keys: their text, not their paths. */
  keys?: readonly Content[];
}

/** What every call that builds a kustomization takes. */
export interface RenderOptions extends SourceOptions {
  /** Default `decrypt`. */
  secrets?: SecretMode;
  /** Skips the MAC check, as Flux does. */
  ignoreMac?: boolean;
  /** Warnings fail the call. */
  strict?: boolean;
  /** `LoadRestrictionsNone` lets a kustomization read files outside its own folder. */
  loadRestrictor?: "LoadRestrictionsRootOnly" | "LoadRestrictionsNone";
  /** The order of the output where the kustomization has no `sortOptions`. */
  reorder?: "legacy" | "none";
  /** Supplies remote bases. The package itself never uses the network. */
  remote?: RemoteHook;
  /** Resolves `<path:...>` placeholders. Without it they stay as they are. */
  placeholders?: PlaceholderHook;
}

/** The options of `build`. */
export interface BuildOptions extends RenderOptions {
  /** The kustomization's folder. Default: the top of the tree. */
  path?: string;
  /** Puts a marker in the place of each secret value, for display. Unlike `redact`, it leaves hash suffixes as they are. */
  mask?: boolean;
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
  secrets?: SecretMode;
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
  path?: string;
  /** Default: the file at `path`. */
  content?: Content;
  /** Overrides the format that the name gives. */
  inputType?: Store;
  /** Default: the same as the input's. */
  outputType?: Store;
  /** Skips the MAC check. */
  ignoreMac?: boolean;
}

/** The options of `decrypt`. */
export interface DecryptOptions extends FileOptions {
  /** The one value to give, such as `["stringData"]["password"]`. */
  extract?: string;
}

/** The options of `encrypt`. */
export interface EncryptOptions extends FileOptions {
  /** age or SSH public keys, or the fingerprints of PGP keys that are in `keys`. Default: those that `.sops.yaml` names. */
  recipients?: readonly string[];
  /** Only the values below keys that match are encrypted. */
  encryptedRegex?: string;
  /** The file's last encrypted text, which `keys` must open. Its recipients, rule and unchanged values carry over. */
  previous?: string;
}

/** What `generateKey` gives. */
export interface GeneratedKey {
  /** The private key, as age-keygen writes it. */
  identity: string;
  /** The public key. */
  recipient: string;
}
