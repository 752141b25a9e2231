// Lets the browser's Back and Forward buttons move between the files and views that were visited.

import { type State, state, update, watch } from "./state.ts";

/** The browser writes its history to disk, so an entry holds only an index into this list. */
const visited: Pick<State, "generation" | "open" | "view">[] = [];

function currentEntry(): (typeof visited)[number] | undefined {
  const entry = history.state as { visit: number; index: number } | null;
  return entry?.visit === performance.timeOrigin ? visited[entry.index] : undefined;
}

export function recordVisits(): void {
  watch(["open", "view", "generation"], () => {
    const { generation, open, view } = state;
    const entry = currentEntry();
    const isSameWorkspace = entry?.generation === generation;
    if (isSameWorkspace && entry.open === open && entry.view === view) return;
    const next = { visit: performance.timeOrigin, index: visited.push({ generation, open, view }) - 1 };
    if (isSameWorkspace) history.pushState(next, "");
    else history.replaceState(next, "");
  });
  addEventListener("popstate", () => {
    const entry = currentEntry();
    if (!entry) return;
    if (entry.generation !== state.generation || !state.files.has(entry.open))
      Object.assign(entry, { generation: state.generation, open: state.open });
    update({ open: entry.open, view: entry.view, spotlight: undefined });
  });
}
