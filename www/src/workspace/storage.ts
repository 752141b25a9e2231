// Keeps the workspace in IndexedDB, so that it survives a reload. Each file is a record, so an edit writes one file,
// and a tab never overwrites a file that it has not changed.

import type { Changes } from "./changes.ts";
import { parse, withSettings } from "./format.ts";
import { holdsPrivateKey, isKeyFile } from "./sensitive.ts";
import type { Content, Workspace } from "./workspace.ts";

const STORE = "workspace";
const VERSION = 2;
const SETTINGS = "settings";
/** Version 1 kept everything in this record, as JSON. */
const WHOLE = "current";
/** A file's key is this and its path. */
const FILE = "file/";

function result<T>(request: IDBRequest<T>): Promise<T> {
  return new Promise((resolve, reject) => {
    request.onsuccess = () => resolve(request.result);
    request.onerror = () => reject(request.error ?? new Error("storage failed"));
  });
}

let opened: Promise<IDBDatabase> | undefined;

async function store(mode: IDBTransactionMode): Promise<IDBObjectStore> {
  if (!opened) {
    const request = indexedDB.open("overseal");
    request.onupgradeneeded = () => request.result.createObjectStore(STORE);
    opened = result(request);
  }
  return (await opened).transaction(STORE, mode).objectStore(STORE);
}

/** `isCurrent` is false for the format of version 1, which only a save of the whole workspace replaces. */
export async function load(): Promise<{ workspace: Workspace; isCurrent: boolean } | undefined> {
  const records = await store("readonly");
  // "0" follows "/".
  const range = IDBKeyRange.bound(FILE, "file0", false, true);
  const [whole, settings, keys, contents] = await Promise.all([
    result<unknown>(records.get(WHOLE)),
    result(records.get(SETTINGS) as IDBRequest<{ version: number } | undefined>),
    result(records.getAllKeys(range)),
    result(records.getAll(range) as IDBRequest<Content[]>),
  ]);
  if (typeof whole === "string") return { workspace: parse(whole), isCurrent: false };
  if (!settings) return undefined;
  if (settings.version !== VERSION) throw new Error("it was saved by a newer version of the playground");
  const files = new Map(contents.map((content, index) => [(keys[index] as string).slice(FILE.length), content]));
  return { workspace: withSettings(files, settings), isCurrent: true };
}

export async function loadFiles(paths: readonly string[]): Promise<Changes> {
  const records = await store("readonly");
  const read = (path: string) => result(records.get(FILE + path) as IDBRequest<Content | undefined>);
  return Promise.all(paths.map(async (path): Promise<Changes[number]> => [path, await read(path)]));
}

/** With `isWhole`, `changes` take the place of all that is stored. No file that holds a private key is written. */
export async function save(workspace: Workspace, changes: Changes, isWhole: boolean): Promise<void> {
  const records = await store("readwrite");
  const { transaction } = records;
  if (isWhole) records.clear();
  for (const [path, content] of changes) {
    if (content !== undefined && !isKeyFile(path, content)) records.put(content, FILE + path);
    else if (!isWhole) records.delete(FILE + path);
  }
  const [open, overlay] = [workspace.open, workspace.overlay].map((path) => (holdsPrivateKey(path) ? "" : path));
  const { kind, secrets, edited } = workspace;
  records.put({ version: VERSION, open, overlay, kind, secrets, edited }, SETTINGS);
  // Committing by hand lets the write finish even if the page closes now.
  transaction.commit();
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error ?? new Error("storage failed"));
  });
}
