// Puts the page together, and keeps the output and the stored copy in step with the files.

import { openWorkspace, replaceWorkspace } from "./actions.ts";
import { call, currentTree } from "./engine/client.ts";
import { DEMO_KEY, FIRST_EXAMPLE } from "./examples.ts";
import { latest } from "./latest.ts";
import { state, update, watch } from "./state.ts";
import { compare } from "./ui/compare.ts";
import { h } from "./ui/dom.ts";
import { editor } from "./ui/editor.ts";
import { graph } from "./ui/graph.ts";
import { header } from "./ui/header.ts";
import { output } from "./ui/output.ts";
import { settings } from "./ui/settings.ts";
import { messageOf, toast, toasts } from "./ui/toast.ts";
import { tree } from "./ui/tree.ts";
import { fromFragment } from "./workspace/link.ts";
import { load, save } from "./workspace/storage.ts";

const render = latest(async () => {
  const { generation, overlay, revealed, keys } = state;
  if (overlay === "") return update({ rendering: undefined, diagnostics: [] });
  const { value, diagnostics } = await call("render", currentTree());
  // A result for text that has been typed over is still progress. One for other settings would mislead, or reveal.
  if (
    generation !== state.generation ||
    overlay !== state.overlay ||
    revealed !== state.revealed ||
    keys !== state.keys
  )
    return;
  update(value ? { rendering: value, diagnostics: value.warnings } : { diagnostics });
});

let storageWorks = true;

function reportStorage(error: unknown): void {
  if (storageWorks)
    toast(`This browser is not keeping your work (${messageOf(error)}). Download it before you leave.`, "error");
  storageWorks = false;
}

const store = latest(() => save(state).then(() => void (storageWorks = true), reportStorage));

/** The fragment is then removed, so that a reload shows later edits and not the link again. */
async function followLink(): Promise<void> {
  const fragment = location.hash;
  if (fragment === "") return;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    await replaceWorkspace(await fromFragment(fragment), "this link");
  } catch (error) {
    toast(`Could not open the link. ${messageOf(error)} Your files are unchanged.`, "error");
  }
}

update({ keys: [DEMO_KEY] });
openWorkspace((await load().catch(reportStorage)) ?? FIRST_EXAMPLE.workspace);

// First, so that a pane is visible by the time it scrolls or takes the focus.
watch(["view"], () => (document.body.dataset.view = state.view));
document.body.append(header(), h("main", {}, tree(), settings(), editor(), output(), compare(), graph()), toasts);
watch(["files", "overlay", "secrets", "keys", "revealed", "generation"], render);

// Nothing is stored until something changes, so a copy that could not be read is not overwritten by a mere visit.
let started = false;
watch(["files", "open", "overlay", "secrets"], () => started && store());
started = true;

addEventListener("hashchange", () => void followLink());
await followLink();

// A browser that refuses a service worker loses nothing but the offline copy.
if (import.meta.env.PROD && "serviceWorker" in navigator)
  navigator.serviceWorker.register("service-worker.js").catch(console.warn);
