/**
 * Writes the table of built-in types that `check` validates against, from what real API servers publish.
 *
 *     scripts/setup servers && npx tsx scripts/kubernetes-schemas.ts [--check]
 *
 * Each server runs on loopback with every API switched on, since a cluster may serve any of them.
 */
import { type ChildProcess, spawn } from "node:child_process";
import { generateKeyPairSync, randomUUID } from "node:crypto";
import { once } from "node:events";
import { mkdtempSync, readFileSync, readdirSync, rmSync, writeFileSync } from "node:fs";
import type { IncomingMessage } from "node:http";
import { get } from "node:https";
import { type AddressInfo, createServer } from "node:net";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { fileURLToPath } from "node:url";

const PROJECT = fileURLToPath(new URL("..", import.meta.url));
const PROGRAMS = join(PROJECT, ".tools/bin");
const TABLE = join(PROJECT, "src/inspect/validate/builtin/types.txt");
const START_TIMEOUT_MS = 180_000;

interface Kind {
  group: string;
  version: string;
  kind: string;
}
interface Schema {
  $ref?: string;
  allOf?: Schema[];
  type?: string;
  format?: string;
  enum?: string[];
  items?: Schema;
  additionalProperties?: Schema;
  properties?: Record<string, Schema>;
  "x-kubernetes-group-version-kind"?: Kind[];
}
interface OpenApi {
  paths: Record<string, { post?: { "x-kubernetes-group-version-kind"?: Kind } }>;
  components: { schemas?: Record<string, Schema> };
}

/** Types that Go reads by a method of their own. */
const SCALARS: Record<string, string> = {
  Quantity: "quantity",
  IntOrString: "int-or-string",
  Time: "time",
  MicroTime: "time",
};

async function freePort(): Promise<string> {
  const server = createServer().listen(0, "127.0.0.1");
  await once(server, "listening");
  const { port } = server.address() as AddressInfo;
  server.close();
  return String(port);
}

async function readOpenApi(program: string): Promise<OpenApi[]> {
  const folder = mkdtempSync(join(tmpdir(), "kubernetes-schemas-"));
  const [token, port] = [randomUUID(), await freePort()];
  const [etcd, peers] = [`http://127.0.0.1:${await freePort()}`, `http://127.0.0.1:${await freePort()}`];
  const { privateKey } = generateKeyPairSync("rsa", { modulusLength: 2048 });
  writeFileSync(join(folder, "accounts.key"), privateKey.export({ type: "pkcs1", format: "pem" }));
  writeFileSync(join(folder, "tokens.csv"), `${token},admin,1,system:masters`);
  const start = (name: string, flags: string[]): ChildProcess =>
    spawn(join(PROGRAMS, name), flags, { cwd: folder, stdio: "ignore" });
  const children = [
    start("etcd", [
      `--listen-client-urls=${etcd}`,
      `--advertise-client-urls=${etcd}`,
      `--listen-peer-urls=${peers}`,
      `--initial-advertise-peer-urls=${peers}`,
      `--initial-cluster=default=${peers}`,
    ]),
    start(program, [
      "--bind-address=127.0.0.1",
      "--advertise-address=127.0.0.1",
      "--endpoint-reconciler-type=none",
      `--secure-port=${port}`,
      `--etcd-servers=${etcd}`,
      "--cert-dir=.",
      "--token-auth-file=tokens.csv",
      "--service-cluster-ip-range=10.0.0.0/24",
      "--service-account-issuer=https://127.0.0.1",
      "--service-account-key-file=accounts.key",
      "--service-account-signing-key-file=accounts.key",
      "--runtime-config=api/all=true",
      "--feature-gates=AllAlpha=true,AllBeta=true",
    ]),
  ];
  const ask = async (path: string): Promise<unknown> => {
    const options = { ca: readFileSync(join(folder, "apiserver.crt")), headers: { authorization: `Bearer ${token}` } };
    const [response] = (await once(get(`https://127.0.0.1:${port}${path}`, options), "response")) as [IncomingMessage];
    if (response.statusCode !== 200) throw new Error(`${path} gives status ${String(response.statusCode)}`);
    return json(response);
  };
  const askAll = async (): Promise<OpenApi[]> => {
    await ask("/api/v1/namespaces/default");
    const { paths } = (await ask("/openapi/v3")) as { paths: object };
    if (!("apis/apiextensions.k8s.io/v1" in paths && "api/v1" in paths)) throw new Error("the list is not yet whole");
    return (await Promise.all(Object.keys(paths).map((path) => ask(`/openapi/v3/${path}`)))) as OpenApi[];
  };
  try {
    for (const deadline = Date.now() + START_TIMEOUT_MS; ; await sleep(1000)) {
      try {
        return await askAll();
      } catch (cause) {
        const hasEnded = children.some((child) => child.exitCode !== null);
        if (hasEnded || Date.now() > deadline) throw new Error(`${program} does not answer`, { cause });
      }
    }
  } finally {
    await Promise.all(children.filter((child) => child.kill("SIGKILL")).map((child) => once(child, "exit")));
    rmSync(folder, { recursive: true });
  }
}

/** `io.k8s.api.apps.v1.Deployment` is `apps.v1.Deployment`, and the types that all groups use need no prefix. */
const shortName = (name: string): string =>
  name
    .split(".")
    .slice(-3)
    .join(".")
    .replace(/^(core|meta)\.v1\./, "");

/** One server's facts, as pairs of a table line's head and one word of that line. */
function facts(documents: OpenApi[]): Set<string> {
  const schemas = Object.fromEntries(documents.flatMap(({ components }) => Object.entries(components.schemas ?? {})));
  const found = new Set<string>();
  const reached = new Set<string>();
  const named = (name: string): string => {
    const { properties } = schemas[name] ?? {};
    if (properties === undefined) return SCALARS[name.split(".").at(-1) ?? ""] ?? "any";
    if (!reached.has(name)) {
      reached.add(name);
      for (const [key, field] of Object.entries(properties))
        found.add(`type ${shortName(name)}\t${key}:${typeOf(field)}`);
    }
    return shortName(name);
  };
  const typeOf = (schema: Schema): string => {
    const reference = schema.$ref ?? schema.allOf?.[0]?.$ref;
    if (reference !== undefined) return named(reference.replace("#/components/schemas/", ""));
    if (schema.items !== undefined) return `[${typeOf(schema.items)}`;
    if (schema.additionalProperties !== undefined) return `{${typeOf(schema.additionalProperties)}`;
    const choices = schema.enum?.filter((value) => value !== "").map((value) => value.replaceAll(" ", "+"));
    if (choices !== undefined) return `=${[...new Set(choices)].sort().join("|")}`;
    return schema.format ?? schema.type ?? "any";
  };
  const key = ({ group, version, kind }: Kind): string => `${group ? `${group}/` : ""}${version}\t${kind}`;
  const typeOfKind = new Map(
    Object.entries(schemas).flatMap(([name, schema]) =>
      (schema["x-kubernetes-group-version-kind"] ?? []).map((kind) => [key(kind), name] as const),
    ),
  );
  for (const [path, { post }] of documents.flatMap(({ paths }) => Object.entries(paths))) {
    const kind = post?.["x-kubernetes-group-version-kind"];
    if (kind === undefined || path.includes("{name}")) continue;
    const scope = path.includes("{namespace}") ? "namespaced" : "cluster";
    found.add(`${scope} ${key(kind)}:${named(typeOfKind.get(key(kind)) ?? "")}`);
  }
  return found;
}

const minors = readdirSync(PROGRAMS)
  .flatMap((name) => /^kube-apiserver-1\.(\d+)$/.exec(name)?.slice(1).map(Number) ?? [])
  .sort((a, b) => a - b);
if (minors.length === 0) throw new Error("no API server is installed; run `scripts/setup servers`");

const versionsOf = new Map<string, number[]>();
for (const minor of minors) {
  for (const fact of facts(await readOpenApi(`kube-apiserver-1.${String(minor)}`))) {
    versionsOf.set(fact, [...(versionsOf.get(fact) ?? []), minor]);
  }
}
const lines = new Map<string, string>();
for (const fact of [...versionsOf.keys()].sort()) {
  const [head = "", word = ""] = fact.split("\t");
  const versions = versionsOf.get(fact) ?? [];
  lines.set(
    head,
    `${lines.get(head) ?? head} ${word}${versions.length < minors.length ? `@${versions.join(",")}` : ""}`,
  );
}
const table = [
  "# Generated by scripts/kubernetes-schemas.ts; do not edit. NOTICE has the data's licence.",
  "# A word is NAME:TYPE, with @ and the minor versions if not all have it. [T is a list, {T a map, =A|B a choice (+ is a space).",
  `versions ${minors.join(" ")}`,
  ...lines.values(),
  "",
].join("\n");

if (!process.argv.includes("--check")) {
  writeFileSync(TABLE, table);
} else if (readFileSync(TABLE, "utf8") !== table) {
  console.error("the table of built-in types is stale; run `npx tsx scripts/kubernetes-schemas.ts`");
  process.exitCode = 1;
}
