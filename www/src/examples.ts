// The examples, and the demo key that decrypts their secrets. Only the first example is loaded with the page.

import type { Place } from "overseal";

import identity from "../../examples/demo-key.txt?raw";
import type { Key } from "./state.ts";
import { changesBetween } from "./workspace/changes.ts";
import { settle } from "./workspace/targets.ts";
import type { Files, Workspace } from "./workspace/workspace.ts";

export const DEMO_KEY: Key = {
  label: "Demo key (anyone has it)",
  identity,
  recipients: /age1\w+/.exec(identity) ?? [],
};

/** The files of the examples that have been loaded. */
const loaded = new Map<string, Files>();

function workspaceOf(bundled: Record<string, string>, folder: string, start?: Partial<Workspace>): Workspace {
  const own = Object.entries(bundled).filter(([path]) => path.startsWith(folder));
  const files = new Map(own.map(([path, text]) => [path.slice(folder.length), text]));
  loaded.set(folder, files);
  return { ...settle(files, start), secrets: "decrypt", edited: false };
}

function example(folder: string, title: string, detail: string, start?: Partial<Workspace>) {
  return { title, detail, load: async () => workspaceOf((await import("./example-files.ts")).default, folder, start) };
}

export const FIRST_EXAMPLE = workspaceOf(
  import.meta.glob<string>("../../examples/shop/**", {
    query: "?raw",
    import: "default",
    eager: true,
    exhaustive: true,
  }),
  "../../examples/shop/",
);

export const EXAMPLES = [
  {
    title: "A small shop",
    detail: "A base, a component, two overlays and their secrets",
    load: () => Promise.resolve(FIRST_EXAMPLE),
  },
  example(
    "../../examples/wiki/",
    "A chart with encrypted values",
    "Templates, a schema, and a password from a SOPS file",
    { open: "values.yaml" },
  ),
  example("../../examples/flux/", "A Flux cluster", "Kustomizations, variables and a HelmRelease", {
    kind: "cluster",
    overlay: "clusters/prod",
  }),
  example("../../examples/argocd/", "An ApplicationSet", "Argo CD makes an Application for each environment", {
    kind: "cluster",
    overlay: "root",
    open: "root/shop.yaml",
  }),
  example("../examples/replace/", "Replacing a base's Secret", "An overlay brings its own, and references follow"),
  example("../examples/fan-out/", "One Secret in many namespaces", "Encrypted once, copied by a label selector"),
  example(
    "../examples/components/",
    "Components over several levels",
    "Overlays on overlays, components in components",
  ),
  example("../examples/faulty/", "A faulty Secret", "What the API server would reject, and why", {
    open: "database.enc.yaml",
  }),
];

/** Whether these are the files of a loaded example, unchanged. */
export function isExample(files: Files): boolean {
  return [...loaded.values()].some((own) => own.size === files.size && changesBetween(own, files).length === 0);
}

/** Leaves out the places where an example has the same line in the same file: anyone can read those already. */
export async function withoutPublic(places: readonly Place[], files: Files): Promise<Place[]> {
  const examples = await Promise.all(EXAMPLES.map(({ load }) => load()));
  function isPublic({ file, line }: Place): boolean {
    const linesOf = (files: Files) => {
      const content = files.get(file);
      return typeof content === "string" ? content.split("\n") : [];
    };
    const own = line === undefined ? undefined : linesOf(files)[line - 1];
    return examples.some(
      (each) => each.files.get(file) === files.get(file) || (own !== undefined && linesOf(each.files).includes(own)),
    );
  }
  return places.filter((place) => !isPublic(place));
}
