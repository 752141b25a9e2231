/**
 * Writes src/model/schema/table.rs, the merge keys of Kubernetes types, from the schemas inside the kustomize program.
 * Another version's schema would change the output of patches, so the data comes from that program and nowhere else.
 *
 *     npx tsx scripts/merge-keys.ts [--check]
 */
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { fileURLToPath } from "node:url";
import { inflateRawSync } from "node:zlib";

const KUSTOMIZE_VERSION = "v5.8.1";
const PROJECT = fileURLToPath(new URL("..", import.meta.url));
const TABLE = join(PROJECT, "src/model/schema/table.rs");

interface Schema {
  $ref?: string;
  items?: Schema;
  properties?: Record<string, Schema>;
  "x-kubernetes-group-version-kind"?: { group: string; version: string; kind: string }[];
  "x-kubernetes-list-map-keys"?: string[];
  "x-kubernetes-patch-merge-key"?: string;
  "x-kubernetes-patch-strategy"?: string;
}
type Definitions = Record<string, Schema>;

function findKustomize(): string {
  const folders = [join(PROJECT, ".tools/bin"), ...(process.env.PATH ?? "").split(delimiter)];
  const program = folders.map((folder) => join(folder, "kustomize")).find(existsSync);
  if (program === undefined || execFileSync(program, ["version"], { encoding: "utf8" }).trim() !== KUSTOMIZE_VERSION) {
    throw new Error(`kustomize ${KUSTOMIZE_VERSION} is needed; scripts/setup installs it`);
  }
  return program;
}

/** The gzip streams in a program that carry no file name, which is how kustomize embeds its schemas. */
function* embeddedFiles(program: Buffer): Generator<Buffer> {
  const header = Buffer.from([0x1f, 0x8b, 8, 0, 0, 0, 0, 0]);
  for (let at = program.indexOf(header); at >= 0; at = program.indexOf(header, at + 1)) {
    try {
      yield inflateRawSync(program.subarray(at + 10));
    } catch {
      // The header's bytes also occur by chance.
    }
  }
}

/** The length-delimited fields of a protocol buffer message that have the given number. */
function fields(message: Buffer, wanted: number): Buffer[] {
  const found: Buffer[] = [];
  let at = 0;
  const varint = (): number => {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = message.readUInt8(at++);
      value += (byte & 127) * scale;
      if (byte < 128) return value;
    }
  };
  while (at < message.length) {
    const tag = varint();
    const wireType = tag & 7;
    const length = wireType === 2 ? varint() : wireType === 1 ? 8 : wireType === 5 ? 4 : 0;
    if (wireType === 0) varint();
    if (wireType === 2 && tag >> 3 === wanted) found.push(message.subarray(at, at + length));
    at += length;
  }
  return found;
}

const text = (message: Buffer, number: number): string | undefined => fields(message, number)[0]?.toString();

/** The values of vendor extensions are small YAML texts: a word, a list of words, or a list of flat maps. */
function extensionValue(yaml: string): unknown {
  if (!yaml.startsWith("- ")) return yaml.trim();
  const pair = (line: string): string[] => line.split(": ").map((part) => part.trim().replaceAll('"', ""));
  const items = yaml
    .split(/^- /m)
    .slice(1)
    .map((item) => item.trim());
  return items.map((item): unknown => (item.includes(": ") ? Object.fromEntries(item.split("\n").map(pair)) : item));
}

// Field numbers are those of the OpenAPI v2 messages of the gnostic project.
function namedSchemas(holders: Buffer[]): Definitions {
  const named = holders.flatMap((holder) => fields(holder, 1));
  return Object.fromEntries(
    named.flatMap((entry) => fields(entry, 2).map((value) => [text(entry, 1) ?? "", schema(value)])),
  );
}

function schema(message: Buffer): Schema {
  const extensions = fields(message, 31).flatMap((entry) =>
    fields(entry, 2).map((value): [string, unknown] => [text(entry, 1) ?? "", extensionValue(text(value, 2) ?? "")]),
  );
  const items = fields(message, 23).flatMap((holder) => fields(holder, 1).map(schema))[0];
  return {
    $ref: text(message, 1),
    items,
    properties: namedSchemas(fields(message, 25)),
    ...Object.fromEntries(extensions),
  };
}

function readDefinitions(): Definitions {
  const files = [...embeddedFiles(readFileSync(findKustomize()))];
  const kubernetes = files.find((file) => file.includes("io.k8s.api.core.v1.PodSpec"));
  const kustomization = files.find((file) => file.includes("io.k8s.api.apps.v1.Kustomization"));
  if (kubernetes === undefined || kustomization === undefined) throw new Error("kustomize holds no schemas");
  const own = JSON.parse(kustomization.toString()) as { definitions: Definitions };
  return { ...namedSchemas(fields(kubernetes, 9)), ...own.definitions };
}

const typeOf = (field: Schema): string => (field.$ref ?? field.items?.$ref ?? "").replace("#/definitions/", "");

function mergeKeys(field: Schema): string[] | undefined {
  if (field.items === undefined || !field["x-kubernetes-patch-strategy"]?.split(",").includes("merge"))
    return undefined;
  const single = field["x-kubernetes-patch-merge-key"];
  return field["x-kubernetes-list-map-keys"] ?? (single === undefined ? [] : [single]);
}

/** The sorted names of the types from which a mergeable list can be reached. */
function relevantTypes(definitions: Definitions): string[] {
  const relevant = new Set<string>();
  for (let known = -1; known < relevant.size;) {
    known = relevant.size;
    for (const [name, { properties = {} }] of Object.entries(definitions)) {
      if (Object.values(properties).some((field) => mergeKeys(field) ?? relevant.has(typeOf(field))))
        relevant.add(name);
    }
  }
  return [...relevant].sort();
}

function rustField(name: string, field: Schema, types: string[]): string[] {
  const index = types.indexOf(typeOf(field));
  const keys = mergeKeys(field);
  if (keys !== undefined) {
    return [`("${name}", Merged(&${JSON.stringify(keys)}, ${index < 0 ? "None" : `Some(${String(index)})`}))`];
  }
  return index < 0 ? [] : [`("${name}", ${field.items ? "List" : "Object"}(${String(index)}))`];
}

function rustTable(definitions: Definitions): string {
  const types = relevantTypes(definitions);
  const typeRows = types.map((name) => {
    const row = Object.entries(definitions[name]?.properties ?? {}).flatMap(([key, field]) =>
      rustField(key, field, types),
    );
    return `    Type { name: "${name}", fields: &[${row.join(", ")}] },`;
  });
  const kindRows = types.flatMap((name, index) =>
    (definitions[name]?.["x-kubernetes-group-version-kind"] ?? []).map(
      ({ group, version, kind }) => `    ("${kind}", "${group ? `${group}/` : ""}${version}", ${String(index)}),`,
    ),
  );
  return [
    "//! Generated by scripts/merge-keys.ts from the Kubernetes schema; do not edit. NOTICE has the data's licence.\n",
    "use super::Field::{List, Merged, Object};\nuse super::Type;\n",
    "/// Sorted by name.\npub static TYPES: &[Type] = &[",
    ...typeRows,
    "];\n\n/// Kind, apiVersion and type, sorted.\npub static KINDS: &[(&str, &str, u16)] = &[",
    ...kindRows.sort(),
    "];\n",
  ].join("\n");
}

const table = rustTable(readDefinitions());
if (!process.argv.includes("--check")) {
  writeFileSync(TABLE, table);
} else if (readFileSync(TABLE, "utf8") !== table) {
  console.error("src/model/schema/table.rs is stale; run `npx tsx scripts/merge-keys.ts`");
  process.exitCode = 1;
}
