// Puts the page together.

import { startBuilding } from "./building.ts";
import { DEMO_KEY, FIRST_EXAMPLE } from "./examples.ts";
import { recordVisits } from "./navigation.ts";
import { restore } from "./saving.ts";
import { state, update, type View, watch } from "./state.ts";
import { h } from "./ui/dom.ts";
import { editor } from "./ui/editor/editor.ts";
import { header } from "./ui/header.ts";
import { introduction } from "./ui/introduction.ts";
import { followLink, openFiles } from "./ui/opening.ts";
import { output } from "./ui/output/output.ts";
import { acceptDrops } from "./ui/picking.ts";
import { settings } from "./ui/settings.ts";
import { messageOf, toast, toasts } from "./ui/toast.ts";
import { tree } from "./ui/tree/tree.ts";

/** The code of these views is loaded when they are first shown. */
const later = new Map<View, () => Promise<HTMLElement>>([
  ["changes", async () => (await import("./ui/compare/compare.ts")).changes()],
  ["compare", async () => (await import("./ui/compare/compare.ts")).compare()],
  ["graph", async () => (await import("./ui/graph/graph.ts")).graph()],
]);

function loadView(main: HTMLElement): void {
  const { view } = state;
  const load = later.get(view);
  if (!load) return;
  later.delete(view);
  load().then(
    (section) => main.append(section),
    (error) => (later.set(view, load), toast(`Could not load this view: ${messageOf(error)}`, "error")),
  );
}

update({ keys: [DEMO_KEY] });
await restore(FIRST_EXAMPLE);
startBuilding();

// First, so that a pane is visible by the time it scrolls or takes the focus.
watch(["view"], () => (document.body.dataset.view = state.view));
const main = h("main", {}, tree(), settings(), editor(), output());
document.body.append(header(), introduction(), main, toasts);
watch(["view"], () => loadView(main));

acceptDrops(document.body, openFiles);
addEventListener("hashchange", () => void followLink());
await followLink();
recordVisits();

// A browser that refuses a service worker loses nothing but the offline copy.
if (import.meta.env.PROD && "serviceWorker" in navigator) {
  navigator.serviceWorker.register("service-worker.js").catch(console.warn);
  // A visitor who only looks does not pay for the code that explains, checks and renders charts.
  const keepAll = () => void navigator.serviceWorker.ready.then(({ active }) => active?.postMessage("keep all"));
  for (const use of ["pointerdown", "keydown"]) addEventListener(use, keepAll, { once: true });
}
