// The fields of a kustomization file, less the deprecated ones. A test has the engine accept each.

/** A field holds other fields (alone or in a list), one of some values, or paths. Any other is described only. */
export interface Field {
  about: string;
  fields?: Fields;
  values?: string[];
  paths?: true;
}

export type Fields = Record<string, Field>;

const text = (about: string): Field => ({ about });
const paths = (about: string): Field => ({ about, paths: true });
const oneOf = (about: string, ...values: string[]): Field => ({ about, values });
const flag = (about: string): Field => oneOf(about, "true", "false");
const group = (about: string, fields: Fields): Field => ({ about, fields });

const IDENTITY: Fields = {
  group: text("API group"),
  version: text("API version"),
  kind: text("Kind of resource"),
  name: text("Name of the resource"),
  namespace: text("Namespace of the resource"),
};

const SELECTOR: Fields = {
  ...IDENTITY,
  labelSelector: text("Such as app=web"),
  annotationSelector: text("Such as team=shop"),
};

const GENERATOR_OPTIONS: Fields = {
  labels: text("Labels of the generated resource"),
  annotations: text("Annotations of the generated resource"),
  disableNameSuffixHash: flag("Leaves the hash off the name"),
  immutable: flag("Marks the resource immutable"),
};

const GENERATOR: Fields = {
  name: text("Name, before the hash suffix"),
  namespace: text("Namespace of the resource"),
  behavior: oneOf("What becomes of a base's resource", "create", "merge", "replace"),
  literals: text("KEY=value pairs"),
  files: paths("A key for each file"),
  envs: paths("Files of KEY=value lines"),
  options: group("Options of this generator", GENERATOR_OPTIONS),
};

const FIELD_OPTIONS = group("Picks a part of the value", {
  delimiter: text("Splits the value"),
  index: text("The part, from 0"),
  create: flag("Adds a missing field"),
});

export const KUSTOMIZATION: Fields = {
  apiVersion: oneOf("v1alpha1 for a component", "kustomize.config.k8s.io/v1beta1", "kustomize.config.k8s.io/v1alpha1"),
  kind: oneOf("What this file is", "Kustomization", "Component"),
  resources: paths("Files and bases to include"),
  components: paths("Components to apply"),
  namespace: text("Moves every resource there"),
  namePrefix: text("Goes before every name"),
  nameSuffix: text("Goes after every name"),
  labels: group("Labels to add", {
    pairs: text("Names and values"),
    includeSelectors: flag("Also in selectors and templates"),
    includeTemplates: flag("Also in pod templates"),
    fields: text("Further fields that get them"),
  }),
  commonAnnotations: text("Annotations to add"),
  images: group("Images to change", {
    name: text("The image to find"),
    newName: text("Its new name"),
    newTag: text("Its new tag"),
    digest: text("A digest in place of the tag"),
  }),
  replicas: group("Replica counts to set", { name: text("Name of the workload"), count: text("Number of replicas") }),
  patches: group("Strategic merge or JSON patches", {
    path: paths("File with the patch"),
    patch: text("The patch itself"),
    target: group("Resources to patch", SELECTOR),
    options: group("What the patch may change", {
      allowNameChange: flag("The name"),
      allowKindChange: flag("The kind"),
    }),
  }),
  replacements: group("Values to copy between fields", {
    path: paths("File with replacements"),
    source: group("Where the value is", {
      ...IDENTITY,
      fieldPath: text("Such as metadata.name"),
      options: FIELD_OPTIONS,
    }),
    sourceValue: text("A fixed value"),
    targets: group("Where the value goes", {
      select: group("Resources to change", SELECTOR),
      reject: group("Resources to leave alone", SELECTOR),
      fieldPaths: text("Fields to set"),
      options: FIELD_OPTIONS,
    }),
  }),
  configMapGenerator: group("ConfigMaps to generate", GENERATOR),
  secretGenerator: group("Secrets to generate", {
    ...GENERATOR,
    type: oneOf("Type of the Secret", "Opaque", "kubernetes.io/tls", "kubernetes.io/dockerconfigjson"),
  }),
  generatorOptions: group("Options of all generators here", GENERATOR_OPTIONS),
  helmCharts: group("Charts to render", {
    name: text("Name of the chart"),
    repo: text("URL of its repository"),
    version: text("Version of the chart"),
    releaseName: text("Name of the release"),
    namespace: text("Namespace of the release"),
    valuesFile: paths("File with values"),
    additionalValuesFiles: paths("Further files with values"),
    valuesInline: text("Values"),
    valuesMerge: oneOf("How inline values meet the file's", "merge", "override", "replace"),
    includeCRDs: flag("Also renders the chart's CRDs"),
    skipHooks: flag("Leaves hooks out"),
    skipTests: flag("Leaves tests out"),
    kubeVersion: text("Kubernetes version to render for"),
    apiVersions: text("API versions that the cluster has"),
  }),
  helmGlobals: group("Settings of all charts here", { chartHome: paths("Folder that holds the charts") }),
  generators: paths("Generator configurations, such as ksops"),
  transformers: paths("Transformer configurations"),
  validators: paths("Validator configurations"),
  configurations: paths("Fields that the transformers reach"),
  crds: paths("OpenAPI definitions of custom resources"),
  openapi: group("Schema for merging lists", { path: paths("File with the schema") }),
  sortOptions: group("Order of the output", { order: oneOf("By kind, or as listed", "legacy", "fifo") }),
  buildMetadata: oneOf(
    "Marks to add to each resource",
    "originAnnotations",
    "transformerAnnotations",
    "managedByLabel",
  ),
};
