// Keeps the stored copy and other tabs in step with this one, and asks before a reload would lose something.

import { openWorkspace, setFiles } from "./actions.ts";
import { latest } from "./latest.ts";
import { keysAtRisk } from "./keyring.ts";
import { state, unstoredDrafts, watch } from "./state.ts";
import { messageOf, toast } from "./ui/toast.ts";
import { type Changes, changesBetween, withChanges } from "./workspace/changes.ts";
import { isKeyFile } from "./workspace/sensitive.ts";
import { load, loadFiles, save } from "./workspace/storage.ts";
import type { Files, Workspace } from "./workspace/workspace.ts";

/** A tab names the files that it has stored, or says that it has replaced them all. */
type News = string[] | "all";

const tabs = new BroadcastChannel("overseal");
const news: News[] = [];

/** What storage is known to hold of which workspace, but for key files. */
let stored: { generation: number; files: Files } | undefined;
let hasChanged = false;
let storageWorks = true;

/** Storing a large workspace takes seconds, so a refusal is not tested again at each key press. */
const RETRY_MS = 60_000;
let refusal: { generation: number; time: number } | undefined;

function reportStorage(error: unknown): void {
  if (storageWorks)
    toast(`This browser is not keeping your work (${messageOf(error)}). Download it before you leave.`, "error");
  storageWorks = false;
}

/** Key files that were typed or changed here, and so may exist nowhere else. */
function changedKeyFiles(): Changes {
  const changes = changesBetween(state.original, state.files);
  return changes.filter(([path, content]) => content !== undefined && isKeyFile(path, content));
}

async function storeChanges(): Promise<void> {
  hasChanged = false;
  const workspace = { ...state };
  const { generation, files } = workspace;
  const before = stored?.generation === generation ? stored.files : undefined;
  if (!before && refusal?.generation === generation && performance.now() < refusal.time + RETRY_MS) return;
  const changes = changesBetween(before ?? new Map(), files);
  try {
    await save(workspace, changes, !before);
  } catch (error) {
    refusal = { generation, time: performance.now() };
    throw error;
  }
  stored = { generation, files };
  storageWorks = true;
  if (!before || changes.length > 0) tabs.postMessage((before ? changes.map(([path]) => path) : "all") satisfies News);
}

async function followFiles(paths: string[]): Promise<void> {
  const changes = await loadFiles(paths);
  if (stored?.generation !== state.generation) return;
  // What this tab has changed since it last stored is newer, and will be stored next.
  const own = new Set(changesBetween(stored.files, state.files).map(([path]) => path));
  const unstored = unstoredDrafts();
  const taken = changes.filter(
    ([path, content]) => !own.has(path) && (content !== undefined || !unstored.includes(path)),
  );
  stored.files = withChanges(stored.files, changes);
  setFiles(withChanges(state.files, taken));
}

/** What exists only in this tab's memory comes along. */
async function followAll(): Promise<void> {
  const found = await load();
  if (!found) return;
  const { files } = found.workspace;
  const unstored = unstoredDrafts();
  const drafts = new Map([...state.drafts].filter(([path]) => unstored.includes(path)));
  const drafted = unstored
    .filter((path) => !files.has(path))
    .map((path): Changes[number] => [path, state.files.get(path)]);
  openWorkspace({ ...found.workspace, files: withChanges(files, [...drafted, ...changedKeyFiles()]) }, drafts);
  stored = found.isCurrent ? { generation: state.generation, files } : undefined;
}

const synchronize = latest(async () => {
  try {
    if (hasChanged) await storeChanges();
    const heard = news.splice(0);
    if (heard.includes("all")) await followAll();
    else if (heard.length > 0) await followFiles([...new Set(heard.flat())]);
  } catch (error) {
    reportStorage(error);
  }
});

function hear(item: News): void {
  news.push(item);
  void synchronize();
}

function wouldLoseWork(): boolean {
  const isUnstored =
    state.edited && (!storageWorks || (stored !== undefined && stored.generation !== state.generation));
  return isUnstored || unstoredDrafts().length > 0 || keysAtRisk().length > 0 || changedKeyFiles().length > 0;
}

/** Opens the stored workspace, or else `fallback`. */
export async function restore(fallback: Workspace): Promise<void> {
  tabs.onmessage = ({ data }: MessageEvent<News>) => hear(data);
  const found = await load().catch(reportStorage);
  openWorkspace(found?.workspace ?? fallback);
  if (found?.isCurrent) stored = { generation: state.generation, files: state.files };

  watch(["files", "open", "overlay", "kind", "secrets", "generation"], () => ((hasChanged = true), synchronize()));
  // Nothing is stored until something changes, so a copy that could not be read is not overwritten by a mere visit.
  hasChanged = false;

  // A page that the Back button brings back has heard nothing meanwhile.
  addEventListener("pageshow", ({ persisted }) => persisted && hear("all"));
  addEventListener("beforeunload", (event) => wouldLoseWork() && event.preventDefault());
}
