// Keeps the workspace in IndexedDB, so that it survives a reload.

import { parse, serialize } from "./format.ts";
import type { Workspace } from "./workspace.ts";

const STORE = "workspace";
const RECORD = "current";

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

export async function load(): Promise<Workspace | undefined> {
  const json: unknown = await result((await store("readonly")).get(RECORD));
  return typeof json === "string" ? parse(json) : undefined;
}

export async function save(workspace: Workspace): Promise<void> {
  const records = await store("readwrite");
  const { transaction } = records;
  records.put(serialize(workspace), RECORD);
  // Committing by hand lets the write finish even if the page closes now.
  transaction.commit();
  await new Promise((resolve, reject) => {
    transaction.oncomplete = resolve;
    transaction.onabort = () => reject(transaction.error ?? new Error("storage failed"));
  });
}
