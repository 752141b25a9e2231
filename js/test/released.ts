// A program that uses the whole API of the first release, 596a485. It must keep compiling and running unchanged.

import * as overseal from "overseal";

function expect(holds: boolean, what: string): void {
  if (!holds) throw new Error(`the package no longer offers ${what}`);
}

const generated: overseal.GeneratedKey = await overseal.generateKey({ postQuantum: false });
const keys: overseal.Content[] = [generated.identity];
const recipients: string[] = await overseal.recipientsOf(generated.identity);
expect(recipients[0] === generated.recipient, "recipientsOf");

const store: overseal.Store = "yaml";
const secret = "apiVersion: v1\nkind: Secret\nmetadata:\n    name: db\nstringData:\n    password: one\n";
const file: overseal.FileOptions = { path: "db.yaml", inputType: store, outputType: store, ignoreMac: false, keys };
const encrypting: overseal.EncryptOptions = { ...file, content: secret, recipients, encryptedRegex: "^stringData$" };
const first: string = await overseal.encrypt(encrypting);
const content: string = await overseal.encrypt({ ...file, content: secret.replace("one", "two"), previous: first });
const decrypting: overseal.DecryptOptions = { ...file, content, extract: '["stringData"]["password"]' };
const text: string = await overseal.decrypt({ ...decrypting, encoding: "utf8" });
const bytes: Uint8Array = await overseal.decrypt({ ...decrypting, encoding: "bytes" });
expect(text === "two" && bytes.length === 3, "encrypt and decrypt");

const files: overseal.Files = new Map([
  ["base/kustomization.yaml", "resources: [db.yaml]\nconfigMapGenerator: [{name: app, literals: [level=info]}]"],
  ["base/db.yaml", content],
  ["prod/kustomization.yaml", "resources: [../base]\nnamespace: shop\nlabels: [{pairs: {tier: prod}}]"],
  ["far/kustomization.yaml", "resources: ['git@example.com:org/bases.git//db?ref=v1']"],
]);
const remote: overseal.RemoteHook = ({ kind, url, ref, commit }: overseal.RemoteRequest) => {
  expect(kind === "git" && url.endsWith("bases.git") && ref === "v1" && commit === undefined, "the remote's request");
  return {
    "db/kustomization.yaml": "resources: [db.yaml]",
    "db/db.yaml": secret.replace("one", "<path:db#password#1>"),
  };
};
const placeholders: overseal.PlaceholderHook = ({ path, version }: overseal.SecretRequest) => {
  const password: overseal.Json = `${path}-${version}`;
  return Promise.resolve({ password });
};
const secrets: overseal.SecretMode = "decrypt";
const source: overseal.SourceOptions = { files, keys };
const rendering: overseal.RenderOptions = {
  ...source,
  secrets,
  ignoreMac: false,
  strict: true,
  loadRestrictor: "LoadRestrictionsRootOnly",
  reorder: "legacy",
  remote,
  placeholders,
};

const building: overseal.BuildOptions = { ...rendering, path: "far", mask: false };
const built: overseal.BuildResult = await overseal.build(building);
const [resource]: overseal.Resource[] = built.resources;
expect(built.yaml.includes("db-1") && resource?.metadata.name === "db" && built.diagnostics.length === 0, "build");

const explaining = { ...rendering, path: "prod", showSecrets: false } satisfies overseal.ExplainOptions;
const tree: overseal.LayersExplained = await overseal.explain(explaining);
const [layer]: overseal.Layer[] = tree.layers;
const input:
  | { role: string; path: string | null; entry: overseal.Place | null; encrypted: boolean; layer: number | null }
  | undefined = layer?.inputs[0];
expect(layer?.folder === "prod" && layer.file === "prod/kustomization.yaml" && input?.layer === 1, "layers");
const lines: overseal.ResourcesExplained = await overseal.explain({ ...explaining, resource: "Secret/db" });
const name: overseal.ResourceName | undefined = lines.resources[0]?.resource;
const line: overseal.ExplainedLine | undefined = lines.resources[0]?.lines[0];
expect(name?.apiVersion === "v1" && name.kind === "Secret" && name.name === "db" && name.namespace === "shop", "names");
expect(
  line?.text === "apiVersion: v1" && line.field === "apiVersion" && line.step === "resource" && line.origin?.line === 1,
  "lines",
);
const history: overseal.FieldsExplained = await overseal.explain({
  ...explaining,
  resource: "Secret/db",
  field: "stringData.password",
});
const write: overseal.FieldWrite | undefined = history.fields[0]?.writes.at(-1);
const entry: overseal.Place | undefined = write?.entry;
expect(
  write?.encryptedIn?.[0] === "base/db.yaml" && write.value !== write.before && (write.place ?? entry) !== undefined,
  "writes",
);
const explanations: overseal.Explanation[] = [tree, lines, history];
expect(
  explanations.every(({ diagnostics }) => diagnostics.length === 0),
  "explain's diagnostics",
);

const comparing: overseal.DiffOptions = { ...rendering, before: "base", after: "prod", showSecrets: false };
const compared: overseal.DiffResult = await overseal.diff(comparing);
const [changed]: overseal.ResourceChange[] = compared.resources;
const kinds: Record<overseal.Change, number> = { added: 0, removed: 0, changed: 1 };
const field: overseal.FieldChange | undefined = changed?.fields[0];
expect(changed !== undefined && kinds[changed.change] === 1 && changed.yaml === undefined, "diff's resources");
expect(field?.change === "added" && field.before === null && field.after !== null && !field.secret, "diff's fields");
expect(
  !compared.redacted && compared.encryptedFiles.map(({ change, file }) => file + kinds[change]).length === 0,
  "diff",
);

const checking: overseal.CheckOptions = { files, paths: ["prod"], loadRestrictor: "LoadRestrictionsNone", remote };
const checked: overseal.CheckResult = await overseal.check(checking);
expect(checked.kustomizations[0] === "prod" && checked.notChecked.every(({ path, reason }) => path && reason), "check");

const running: overseal.FunctionOptions = {
  input: "{apiVersion: config.kubernetes.io/v1, kind: ResourceList, items: []}",
  secrets: "keep",
};
const ran: overseal.FunctionResult = await overseal.runFunction(running);
expect(ran.output.includes("ResourceList") && Array.isArray(ran.diagnostics), "runFunction");

const error: unknown = await overseal.build({ files, path: "prod" }).catch((error: unknown) => error);
if (!(error instanceof overseal.OversealError)) throw new Error("a failure is no OversealError");
const [diagnostic]: overseal.Diagnostic[] = error.diagnostics;
const place: { file: string; line?: number; column?: number; snippet?: string } | undefined = diagnostic?.place;
const about: (string | undefined)[] = [diagnostic?.resource, diagnostic?.field, diagnostic?.notes[0]?.message];
expect(error.name === "OversealError" && error.code === "sops-no-key" && diagnostic?.severity === "error", "errors");
expect(
  place?.file === "base/db.yaml" && about.some(Boolean) && !!diagnostic?.trace[0] && !!diagnostic.hints[0],
  "places",
);
expect(
  new overseal.OversealError("made", error.diagnostics, { cause: error }).code === diagnostic?.code,
  "the error's constructor",
);
