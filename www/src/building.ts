// Keeps the output, and the findings of `check`, in step with the files.

import { call, callInBackground, currentTree } from "./engine/client.ts";
import { isExample } from "./examples.ts";
import { latest } from "./latest.ts";
import { sameSettings, SETTINGS, state, update, watch } from "./state.ts";
import { mayHoldClusters } from "./workspace/targets.ts";

/** How long typing must pause before all files are checked. */
const PAUSE_MS = 300;

/** Whether the output on screen was made with the present settings. */
let isCurrent = () => true;

const render = latest(async () => {
  if (state.overlay === "") return update({ rendering: undefined, diagnostics: [] });
  const stillWanted = sameSettings();
  const { value, diagnostics } = await call("render", currentTree());
  // A result for text that has been typed over is still progress.
  if (!stillWanted()) return;
  if (!value) return update({ diagnostics, rendering: isCurrent() ? state.rendering : undefined });
  isCurrent = stillWanted;
  update({ rendering: value, diagnostics: value.diagnostics });
});

/** Settles when the output has caught up with the files. */
let rendered = Promise.resolve();

const check = latest(async () => {
  await rendered;
  const { generation, open, loadAnywhere, emptyVariables } = state;
  if (mayHoldClusters(state.files) || state.clusters.length > 0) {
    const { value: clusters } = await callInBackground("clusters", undefined);
    if (generation === state.generation && clusters) update({ clusters });
  }
  // An example has no fault that its build does not show, and the first visit need not load the code that checks.
  if (isExample(state.files)) return update({ findings: [] });
  const { value, diagnostics } = await callInBackground("check", { open, loadAnywhere, emptyVariables });
  if (generation === state.generation) update({ findings: value ?? diagnostics });
});

export function startBuilding(): void {
  // Output with clear secrets goes at once, and does not wait for a build that may be slow.
  watch(SETTINGS, () => state.rendering?.showsSecrets && !isCurrent() && update({ rendering: undefined }));
  watch(["overlay", "kind"], () => update({ rendering: undefined, diagnostics: [] }));
  watch(["files", ...SETTINGS], () => (rendered = render()));
  let timer: ReturnType<typeof setTimeout> | undefined;
  watch(["files", "open", "loadAnywhere", "emptyVariables", "generation"], () => {
    clearTimeout(timer);
    timer = setTimeout(() => void check(), PAUSE_MS);
  });
}
