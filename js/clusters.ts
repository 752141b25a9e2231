// Whole Flux and Argo CD clusters.

import { CLUSTER, withSession } from "./cluster-options.ts";
import { ask, type Call } from "./engine.ts";
import type { Diagnostic, UnitOutput } from "./generated.ts";
import { FLAG, listOf, OBJECT, prepare, SOURCE, TEXT } from "./options.ts";
import { filesOf, withResources } from "./results.ts";
import type { BuildResult, Files, FilesResult, RenderOptions, Resource, SourceOptions } from "./types.ts";
import { MemoryVolume } from "./volume.ts";

/** What every call that works on clusters takes. */
export interface ClusterOptions extends RenderOptions {
  /** The entry folders of clusters, in place of those that are found. */
  clusters?: readonly string[] | undefined;
  /** Only the units of these names, with what they make. */
  names?: readonly string[] | undefined;
  /** A folder in the tree for each `URL`, `URL@REF` or `KIND/NAME`. */
  sources?: Readonly<Record<string, string>> | undefined;
  /** Files with objects that the cluster has and the repository lacks. */
  with?: readonly string[] | undefined;
  /** A source, Secret or ConfigMap that cannot be had is a warning, and its unit stays unrendered. */
  allowMissing?: boolean | undefined;
  /** What a Flux variable that is not set stands for. Default `error`. */
  unsetVariables?: "error" | "empty" | undefined;
  /** URLs that mean this tree, besides the remotes of a git checkout on the disk. */
  remotes?: readonly string[] | undefined;
}

/** The options of `render`. */
export interface RenderClusterOptions extends ClusterOptions {
  /** A cluster's entry folder; or a file, whose units are rendered one level deep. Default: the clusters that are found. */
  path?: string | undefined;
  /** Puts a marker in the place of each secret value, for display. */
  mask?: boolean | undefined;
  /** Gives the other units when one fails. Its errors are then among the diagnostics. */
  keepGoing?: boolean | undefined;
  /** Renders again only the units that have changed since the last such call with the same options. */
  incremental?: boolean | undefined;
}

/** The options of `renderFiles`. */
export interface RenderFilesOptions extends Omit<RenderClusterOptions, "mask" | "keepGoing" | "incremental"> {
  /** The `files` of an earlier call. A sealed resource whose content and recipients are unchanged keeps its bytes. */
  previous?: Files | undefined;
}

/** One thing that is rendered: an entry folder, a Flux Kustomization or HelmRelease, an Argo CD Application. */
export interface RenderedUnit extends Omit<UnitOutput, "documents" | "json"> {
  yaml: string;
  /** The same documents, parsed when they are first read. */
  resources: Resource[];
}

/** What `render` gives. Its `yaml` and `resources` are those of all units together. */
export interface RenderResult extends BuildResult {
  units: RenderedUnit[];
}

/** The options of `findClusters` and `clearSecrets`. */
export interface SearchOptions extends Omit<SourceOptions, "keys" | "keyService"> {
  /** What to look at and below. Default: the whole tree. */
  paths?: readonly string[] | undefined;
}

const SEARCH = { files: SOURCE.files, root: SOURCE.root, signal: SOURCE.signal, paths: listOf(TEXT) };

function withPaths(call: Call, path: string | undefined): Call {
  return { ...call, settings: { ...call.settings, paths: path === undefined ? [] : [path], previous: undefined } };
}

/** Renders all that Flux or Argo CD would make from a cluster's entry folder. */
export async function render(options: RenderClusterOptions): Promise<RenderResult> {
  const call = prepare("render", options, { ...CLUSTER, path: TEXT, mask: FLAG, keepGoing: FLAG, incremental: FLAG });
  const { value, diagnostics } = await ask<{ units: UnitOutput[] }>(
    withSession(withPaths(call, options.path), options.incremental),
  );
  const units = value.units.map(({ documents, json = "[]", ...unit }) =>
    withResources(() => JSON.parse(json) as Resource[], { ...unit, yaml: documents.join("---\n") }),
  );
  const yaml = value.units.flatMap(({ documents }) => documents).join("---\n");
  return withResources(() => units.flatMap(({ resources }) => resources), { yaml, units, diagnostics });
}

/** `render`, with a folder for each unit and in it a file for each resource. It writes nothing. */
export async function renderFiles(options: RenderFilesOptions): Promise<FilesResult> {
  const call = prepare("renderFiles", options, { ...CLUSTER, path: TEXT, previous: OBJECT });
  call.around.previous = new MemoryVolume(options.previous ?? {});
  return filesOf(await ask(withPaths(call, options.path)));
}

/** The entry folders of the clusters in the tree. It renders none of them. */
export async function findClusters(options: SearchOptions): Promise<string[]> {
  return (await ask<string[]>(prepare("findClusters", options, SEARCH))).value;
}

/** A warning for each secret value that the files show in clear text. It also goes by names such as `password`. */
export async function clearSecrets(options: SearchOptions): Promise<Diagnostic[]> {
  return (await ask<Diagnostic[]>(prepare("clearSecrets", options, SEARCH))).value;
}
