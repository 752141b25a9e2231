// Hands files to the user.

import { call, currentTree } from "../engine/client.ts";
import type { Rendered } from "../engine/protocol.ts";
import { type Key, state, update } from "../state.ts";
import { writeZip } from "../workspace/archive.ts";
import { fileName, type Files } from "../workspace/workspace.ts";
import { h } from "./dom.ts";
import { isAllStored } from "./held.ts";
import { toast } from "./toast.ts";

function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

export function downloadKey(key: Key): void {
  download("overseal-key.txt", new Blob([key.identity]));
  update({ keys: state.keys.map((each) => (each.identity === key.identity ? { ...each, isOnlyCopy: false } : each)) });
}

export async function downloadFiles(): Promise<void> {
  if (await isAllStored()) download("overseal-files.zip", await writeZip(state.files, "overseal-files"));
}

function fileForEach(resources: readonly Rendered[]): Files {
  const files = new Map<string, string>();
  for (const [index, { apiVersion, kind, name, namespace, text }] of resources.entries()) {
    const stem = [namespace, apiVersion, kind, name]
      .filter(Boolean)
      .join("_")
      .toLowerCase()
      .replace(/[^\w.-]/g, "_");
    files.set(files.has(`${stem}.yaml`) ? `${stem}_${index}.yaml` : `${stem}.yaml`, text);
  }
  return files;
}

/** The output as the command prints it: masks would make it useless. */
export async function downloadOutput(): Promise<void> {
  if (!(await isAllStored())) return;
  const tree = currentTree();
  const { value } = await call("render", { ...tree, revealed: true });
  if (!value || value.diagnostics.some(({ severity }) => severity === "error"))
    return void toast("There is no output until the errors are fixed.", "error");
  const { resources } = value;
  const name = tree.path === "." ? "output" : fileName(tree.path);
  // Each sealed resource has a MAC of its own, and sops expects one in a file.
  if (tree.secrets === "seal" && resources.length > 1)
    return download(`${name}.zip`, await writeZip(fileForEach(resources), name));
  download(`${name}.yaml`, new Blob([resources.map(({ text }) => text).join("---\n")], { type: "application/yaml" }));
  if (tree.secrets === "decrypt") toast("The download holds any secrets in clear text.", "warning");
}
