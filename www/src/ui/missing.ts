// The dialog that takes a chart or repository which is not among the files.

import { setFiles } from "../actions.ts";
import { state } from "../state.ts";
import { chartName, withFolder, withSource } from "../workspace/sources.ts";
import { checkSize, type Files, folderOf, pathProblem } from "../workspace/workspace.ts";
import { dialog } from "./dialog.ts";
import { button, type Child, fill, h } from "./dom.ts";
import { acceptDrops, pickArchive, pickFolder, type Receiver } from "./picking.ts";
import { messageOf, toast } from "./toast.ts";

/** `place` says where the files go, and gives the workspace's files with any note of that. */
function ask(
  name: string,
  place: (added: Files) => [folder: string, files: Files],
  extra?: (close: () => void) => Child,
): void {
  const problem = h("p", { class: "form-problem", role: "alert" });
  const receive: Receiver = async (what, reading) => {
    try {
      const added = await reading;
      const [folder, files] = place(added);
      const refusal = pathProblem(folder, [...files.keys()]);
      if (refusal !== undefined) throw new Error(refusal);
      const all = withFolder(files, folder, added);
      checkSize(Array.from(all.values(), ({ length }) => length));
      setFiles(all);
      element.close();
      toast(`Added ${folder}.`);
    } catch (error) {
      fill(problem, `Could not add ${what}. ${messageOf(error)}`);
    }
  };
  const body = [
    h("p", {}, "The playground fetches nothing, so it needs a copy of ", h("strong", {}, name), "."),
    h("p", { class: "drop-zone" }, "Drop its folder, .tgz or .zip here"),
    extra?.(() => element.close()),
    problem,
  ];
  const element = dialog("Add what is missing", body, [
    button("Choose a folder", () => pickFolder(receive)),
    button("Choose an archive", () => pickArchive(receive), { kind: "primary" }),
  ]);
  acceptDrops(element, receive);
}

/** For a cluster. `source` is a URL or `KIND/NAME`. */
export function addSource(source: string, isChart: boolean): void {
  const stem = `sources/${source
    .replace(/^\w+:\/\//, "")
    .replace(/[^\w.-]+/g, "-")
    .replace(/^\.+/, "")}`;
  const place = (added: Files): [string, Files] => {
    // A chart repository is a folder of charts, and any other source is the files themselves.
    const chart = chartName(added);
    const isItself = chart === undefined || !source.startsWith("HelmRepository/");
    return [isItself ? stem : `${stem}/${chart}`, withSource(state.files, source, stem)];
  };
  const isThis = (close: () => void) =>
    button("It is the repository that is open", () => (setFiles(withSource(state.files, source, ".")), close()));
  ask(source, place, isChart || /^(oci:|OCI|Helm)/.test(source) ? undefined : isThis);
}

/** For a chart that the kustomization or Chart.yaml at `file` names. It goes where kustomize or helm looks for it. */
export function addChart(file: string, name: string, version: string | undefined): void {
  const charts = folderOf(file) !== "." ? `${folderOf(file)}/charts` : "charts";
  const folder =
    version === undefined || file.endsWith("Chart.yaml") ? `${charts}/${name}` : `${charts}/${name}-${version}/${name}`;
  ask(`the chart ${name} ${version ?? ""}`.trim(), (added) => {
    if (!added.has("Chart.yaml")) throw new Error("It has no Chart.yaml at its top.");
    return [folder, state.files];
  });
}
