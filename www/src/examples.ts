// The examples, and the demo key that opens their secrets.

import identity from "../../examples/demo-key.txt?raw";
import type { Key } from "./state.ts";
import { settle, type Workspace } from "./workspace/workspace.ts";

const bundled = Object.entries(
  import.meta.glob<string>(["../examples/**", "../../examples/shop/**"], {
    query: "?raw",
    import: "default",
    eager: true,
    exhaustive: true,
  }),
);

export const DEMO_KEY: Key = { label: "Demo key (anyone has it)", identity, recipient: /age1\w+/.exec(identity)?.[0] };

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
