// Hands files to the user.

import { call, currentTree } from "../engine/client.ts";
import { state } from "../state.ts";
import { writeZip } from "../workspace/archive.ts";
import { fileName } from "../workspace/workspace.ts";
import { h } from "./dom.ts";
import { toast } from "./toast.ts";

export function download(name: string, content: Blob): void {
  const href = URL.createObjectURL(content);
  h("a", { href, download: name }).click();
  setTimeout(() => URL.revokeObjectURL(href), 10_000);
}

export async function downloadFiles(): Promise<void> {
  download("overseal-files.zip", await writeZip(state.files, "overseal-files"));
}

/** The output as `overseal build` prints it: masks would make it useless. */
export async function downloadOutput(): Promise<void> {
  const { value } = await call("build", currentTree());
  if (value === undefined) return toast("There is no output until the errors are fixed.", "error");
  const name = state.overlay === "." ? "output" : fileName(state.overlay);
  download(`${name}.yaml`, new Blob([value], { type: "application/yaml" }));
  if (state.secrets === "decrypt") toast("The download holds any secrets in clear text.", "warning");
}
