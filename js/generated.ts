// The types of results, generated from the Rust source. src/ops/typescript.rs says how to update them.

export type AnyChange = "added" | "removed" | "changed" | "reordered";

export type CheckResult = { 
/**
 * The folders of the kustomizations that were found, less the components.
 */
kustomizations: Array<string>, 
/**
 * By file and line, each once however many builds ran into it.
 */
diagnostics: Array<Diagnostic>, notChecked: Array<Unchecked>, validation?: Coverage, };

export type Comparison = { before: string | null, after: string | null, 
/**
 * Only those that differ.
 */
resources: Array<ResourceChange>, 
/**
 * Only for redacted builds, where a change in such a file may show nowhere else.
 */
encryptedFiles: Array<EncryptedFileChange>, };

/**
 * How much was validated, and what was not.
 */
export type Coverage = { 
/**
 * The objects that had a schema.
 */
objects: number, 
/**
 * The number of other objects, by `apiVersion kind`.
 */
withoutSchema: { [key in string]: number }, 
/**
 * The values that are encrypted or still to be filled in, and the fields that a newer Kubernetes may have.
 */
unknownValues: number, 
/**
 * The CEL rules that could not be run.
 */
skippedRules: Array<string>, };

/**
 * An error or a warning. It never holds a decrypted value or a key.
 */
export type Diagnostic = { 
/**
 * Error or warning.
 */
severity: Severity, 
/**
 * A stable name for the kind of fault, such as `file-not-found`.
 */
code: string, 
/**
 * The cause, in one sentence.
 */
message: string, 
/**
 * Where the cause lies.
 */
place?: Place, 
/**
 * The resource at fault, as `Kind/name`.
 */
resource?: string, 
/**
 * The path of the field at fault.
 */
field?: string, 
/**
 * Further facts and places.
 */
notes: Array<Note>, 
/**
 * The kustomization entries that led to the fault, innermost first.
 */
trace: Array<Place>, 
/**
 * What to try next.
 */
hints: Array<string>, };

export type DiffReport = { 
/**
 * Whether the builds were made without a key.
 */
redacted: boolean, 
/**
 * One for each pair, changed or not.
 */
comparisons: Array<Comparison>, };

export type EncryptedFileChange = { change: "added" | "removed" | "changed", file: string, };

export type ExplainedField = { resource: ResourceName, field: string, 
/**
 * As YAML. Absent where a step removed the field.
 */
value: string | null, 
/**
 * Oldest first.
 */
writes: Array<FieldWrite>, };

export type ExplainedLine = { text: string, 
/**
 * The innermost field that the line shows.
 */
field: string, origin: Place | null, 
/**
 * Where the values that a chart's template printed in this field are set.
 */
values?: Array<Place>, 
/**
 * What last wrote the value; for a line that holds only a key, what added the key.
 */
step: string, };

/**
 * A rendered resource, line by line.
 */
export type ExplainedResource = { resource: ResourceName, lines: Array<ExplainedLine>, };

export type ExplanationData = { "layers": Array<Layer> } | { "resources": Array<ExplainedResource> } | { "fields": Array<ExplainedField> };

export type FieldChange = { change: AnyChange, field: string, 
/**
 * As YAML. For a reordered list, its items' names in their order.
 */
before: string | null, after: string | null, 
/**
 * Whether either value holds a secret. Masked values look alike though they differ.
 */
secret: boolean, };

export type FieldWrite = { step: string, 
/**
 * Where the value is written; for a removal, the step's entry.
 */
place: Place | null, 
/**
 * The entry that asked for the step, where that is not on the line of `place`.
 */
entry?: Place, 
/**
 * Where the values that a chart's template printed here are set.
 */
values?: Array<Place>, 
/**
 * As YAML. Absent where the step added the field.
 */
before: string | null, 
/**
 * As YAML. Absent where the step removed the field.
 */
value: string | null, 
/**
 * The SOPS files that went into the value.
 */
encryptedIn?: Array<string>, };

export type Layer = { folder: string, file: string, 
/**
 * In the order of their entries.
 */
inputs: Array<LayerInput>, };

export type LayerInput = { role: string, 
/**
 * Absent for an inline patch.
 */
path: string | null, 
/**
 * The entry that names or holds it.
 */
entry: Place | null, encrypted: boolean, 
/**
 * For a folder, the index of its kustomization.
 */
layer: number | null, };

/**
 * A further fact about a [`Diagnostic`].
 */
export type Note = { 
/**
 * The fact.
 */
message: string, 
/**
 * The place that it is about.
 */
place?: Place, };

/**
 * A place in a file.
 */
export type Place = { 
/**
 * The file, relative to the working folder where it lies near it.
 */
file: string, 
/**
 * The line, from 1 at the top of the file. Absent where the whole file is meant.
 */
line?: number, 
/**
 * The column in characters, from 1.
 */
column?: number, 
/**
 * The text of the line, with anything that may be secret masked.
 */
snippet?: string, };

export type ResourceChange = { change: "added" | "removed" | "changed", 
/**
 * As it is afterwards, unless it is removed.
 */
resource: ResourceName, fields: Array<FieldChange>, 
/**
 * The whole of an added or removed resource.
 */
yaml?: string, };

/**
 * A rendered resource's identity.
 */
export type ResourceName = { apiVersion: string, kind: string, name: string, namespace?: string, };

/**
 * Whether a [`Diagnostic`] stopped the work.
 */
export type Severity = "error" | "warning";

export type Unchecked = { path: string, reason: string, };

/**
 * Tells a unit from the others of its cluster. A name that is secret is masked.
 */
export type UnitId = { kind: string, namespace?: string, 
/**
 * For an entry or an overlay, its folder from the repository's top.
 */
name: string, };

export type UnitOutput = { 
/**
 * The path of the cluster's entry from the repository's top.
 */
cluster: string, owner?: UnitId, state: UnitState, 
/**
 * Where the unit is declared.
 */
place?: Place, 
/**
 * Why it is not rendered.
 */
reason?: Diagnostic, 
/**
 * Each resource's YAML.
 */
documents: Array<string>, 
/**
 * The list of resources.
 */
json?: string, kind: string, namespace?: string, 
/**
 * For an entry or an overlay, its folder from the repository's top.
 */
name: string, };

export type UnitState = "rendered" | "suspended" | "missing" | "needs-key" | "failed";
