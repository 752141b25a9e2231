// The types of results, generated from the Rust source. src/ops/tests.rs says how to update them.

export type AnyChange = "added" | "removed" | "changed" | "reordered";

export type CheckResult = { 
/**
 * The folders of the kustomizations that were found, without the components.
 */
kustomizations: Array<string>, 
/**
 * The entry folders of the clusters.
 */
clusters: Array<string>, 
/**
 * How many units they have.
 */
units: number, 
/**
 * By file and line, each once however many builds ran into it.
 */
diagnostics: Array<Diagnostic>, 
/**
 * How many more there are, which the repository has waived.
 */
waived: number, notChecked: Array<Unchecked>, validation?: Coverage, };

/**
 * A unit, and the cluster that it belongs to.
 */
export type ClusterUnit = { 
/**
 * The cluster's entry, from the repository's top. An overlay has none.
 */
cluster: string | null, kind: string, namespace?: string, 
/**
 * For an entry or an overlay, its folder from the repository's top.
 */
name: string, };

export type Comparison = { 
/**
 * This field and the next are absent for an overlay.
 */
unit?: ClusterUnit, destination?: Destination, before: string | null, after: string | null, 
/**
 * Only those that differ.
 */
resources: Array<ResourceChange>, 
/**
 * Only for redacted builds, where a change in such a file may show nowhere else.
 */
encryptedFiles: Array<EncryptedFileChange>, images?: Array<ImageChange>, warnings?: Array<DiffWarning>, };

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
 * Where a unit's objects go.
 */
export type Destination = { 
/**
 * Empty for the cluster that holds the unit.
 */
cluster?: string, 
/**
 * The namespace of the objects that name none.
 */
namespace?: string, };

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
 * Where the cause is.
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
 * One for each overlay, changed or not, and one for each unit of a cluster that has changed.
 */
comparisons: Array<Comparison>, notCompared?: Array<NotCompared>, };

export type DiffWarning = { kind: WarningKind, resource?: ResourceName, field?: string, message: string, };

export type EncryptedFileChange = { change: "added" | "removed" | "changed", file: string, };

export type ExplainedField = { resource: ResourceName, 
/**
 * In a cluster, the unit that makes it.
 */
unit: ClusterUnit | null, field: string, 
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
export type ExplainedResource = { resource: ResourceName, 
/**
 * In a cluster, the unit that makes it.
 */
unit: ClusterUnit | null, lines: Array<ExplainedLine>, };

export type ExplanationData = { "layers": Array<Layer> } | { "resources": Array<ExplainedResource> } | { "fields": Array<ExplainedField> };

export type FieldChange = { change: AnyChange, field: string, 
/**
 * As YAML. For a reordered list, its items' names in their order.
 */
before: string | null, after: string | null, 
/**
 * Whether either value holds a secret. Masked values look alike though they differ.
 */
secret: boolean, 
/**
 * It only repeats a chart's version or a checksum, so the text leaves it out.
 */
folded: boolean, };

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

/**
 * The versions of one image that only one side runs.
 */
export type ImageChange = { before: Array<string>, after: Array<string>, };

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

export type ListedImage = { image: string, units: Array<ClusterUnit>, };

export type ListedUnit = { owner?: UnitId, destination: Destination, state: UnitState, 
/**
 * How many objects it renders.
 */
objects: number, 
/**
 * Where it is declared.
 */
place?: Place, 
/**
 * Why it is not rendered.
 */
reason?: Diagnostic, 
/**
 * The cluster's entry, from the repository's top. An overlay has none.
 */
cluster: string | null, kind: string, namespace?: string, 
/**
 * For an entry or an overlay, its folder from the repository's top.
 */
name: string, };

export type Listing = { 
/**
 * The entry folders, from the repository's top.
 */
clusters: Array<string>, 
/**
 * Each stands after its owner.
 */
units: Array<ListedUnit>, images: Array<ListedImage>, };

/**
 * A unit that one side, or both, could not render.
 */
export type NotCompared = { state: UnitState, 
/**
 * Only the earlier version is at fault.
 */
inBase: boolean, reason: string, 
/**
 * The cluster's entry, from the repository's top. An overlay has none.
 */
cluster: string | null, kind: string, namespace?: string, 
/**
 * For an entry or an overlay, its folder from the repository's top.
 */
name: string, };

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
 * The file, relative to the working folder where it is near it.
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

export type Unchecked = { 
/**
 * For a unit, the entry of its cluster.
 */
path: string, unit?: string, reason: string, };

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

export type UnitState = "rendered" | "suspended" | "skipped" | "missing" | "needs-key" | "failed";

export type WarningKind = "immutable-field" | "pruned" | "suspended";
