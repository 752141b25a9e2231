// The examples, and the demo key that opens their secrets.

import type { Place } from "overseal";

import identity from "../../examples/demo-key.txt?raw";
import type { Key } from "./state.ts";
import { changesBetween } from "./workspace/changes.ts";
import { type Files, settle, type Workspace } from "./workspace/workspace.ts";

const bundled = Object.entries(
  import.meta.glob<string>(["../examples/**", "../../examples/shop/**"], {
    query: "?raw",
    import: "default",
    eager: true,
    exhaustive: true,
  }),
);

export const DEMO_KEY: Key = {
  label: "Demo key (anyone has it)",
  identity,
  recipients: /age1\w+/.exec(identity) ?? [],
};

function example(folder: string, title: string, detail: string, open?: string) {
  const own = bundled.filter(([path]) => path.startsWith(folder));
  const files = new Map(own.map(([path, text]) => [path.slice(folder.length), text]));
  const workspace: Workspace = { ...settle(files, { open }), secrets: "decrypt", edited: false };
  return { title, detail, workspace };
}

export const FIRST_EXAMPLE = example(
  "../../examples/shop/",
  "A small shop",
  "A base, a component, two overlays and their secrets",
);

export const EXAMPLES = [
  FIRST_EXAMPLE,
  example("../examples/replace/", "Replacing a base's Secret", "An overlay brings its own, and references follow"),
  example("../examples/fan-out/", "One Secret in many namespaces", "Encrypted once, copied by a label selector"),
  example(
    "../examples/components/",
    "Components over several levels",
    "Overlays on overlays, components in components",
  ),
  example("../examples/faulty/", "A faulty Secret", "What the API server would reject, and why", "database.enc.yaml"),
];

/** Whether these are the files of an example, unchanged. */
export function isExample(files: Files): boolean {
  return EXAMPLES.some(
    ({ workspace }) => workspace.files.size === files.size && changesBetween(workspace.files, files).length === 0,
  );
}

/** Whether an example has the same line in the same file, so that anyone can read it already. */
export function isPublic({ file, line }: Place, files: Files): boolean {
  const linesOf = (files: Files) => {
    const content = files.get(file);
    return typeof content === "string" ? content.split("\n") : [];
  };
  const own = line === undefined ? undefined : linesOf(files)[line - 1];
  return EXAMPLES.some(
    ({ workspace }) =>
      workspace.files.get(file) === files.get(file) || (own !== undefined && linesOf(workspace.files).includes(own)),
  );
}
