// Editing an encrypted file. The workspace only ever receives ciphertext, and none that shows more than it did.

import type { Diagnostic } from "overseal";

import { setFiles } from "./actions.ts";
import { call, identities } from "./engine/client.ts";
import { latest } from "./latest.ts";
import { type Draft, state, update, type Version, watch } from "./state.ts";
import { exposedLines } from "./workspace/exposure.ts";

/** Sets a draft, and in the same step the file that it has written. */
function setDraft(path: string, draft: Draft, writes = false): void {
  const drafts = new Map(state.drafts).set(path, draft);
  if (writes) setFiles(new Map(state.files).set(path, draft.written), { drafts });
  else update({ drafts });
}

export function closeDrafts(paths: readonly string[]): void {
  update({ drafts: new Map([...state.drafts].filter(([path]) => !paths.includes(path))) });
}

/** Returns why the file cannot be decrypted, if it cannot. */
export async function openDraft(path: string): Promise<Diagnostic[]> {
  const { generation, keys, ignoreMac } = state;
  const encrypted = state.files.get(path);
  if (typeof encrypted !== "string") return [];
  const { value, diagnostics } = await call("decrypt", { content: encrypted, path, keys: identities(), ignoreMac });
  if (value !== undefined && state.generation === generation && state.keys === keys && state.files.has(path))
    setDraft(path, { text: value, status: "stored", checkpoint: { clear: value, encrypted }, written: encrypted });
  return diagnostics;
}

export function editDraft(path: string, text: string): void {
  const draft = state.drafts.get(path);
  if (!draft) return;
  const [before, after] = [draft.text.split("\n"), text.split("\n")];
  const line = after.findIndex((each, index) => each !== before[index]);
  const finished = line === draft.line ? draft.finished : draft.text;
  setDraft(path, { ...draft, text, line, finished, status: "pending" });
}

/** Stores a draft that was held back for what it shows, or for another tab's change. */
export function approveDraft(path: string): void {
  const draft = state.drafts.get(path);
  if (draft) setDraft(path, { ...draft, approved: draft.text, status: "pending" });
}

async function encrypt(
  path: string,
  clear: string,
  from: Version,
  isApproved: boolean,
): Promise<string | NonNullable<Draft["obstacle"]>> {
  if (clear === from.clear) return from.encrypted;
  const options = { path, previous: from.encrypted, keys: identities(), ignoreMac: state.ignoreMac };
  const { value, diagnostics } = await call("encrypt", { ...options, content: clear });
  if (value === undefined) return { problems: diagnostics };
  if (isApproved) return value;
  // The earlier version is written again, since the program that wrote it may spell its lines otherwise.
  const earlier = await call("encrypt", { ...options, content: from.clear });
  const exposed = exposedLines(earlier.value ?? from.encrypted, from.clear, value);
  return exposed.length > 0 ? { exposed } : value;
}

async function store(path: string, draft: Draft): Promise<void> {
  const { text, finished, approved } = draft;
  let { checkpoint } = draft;
  if (finished !== undefined) {
    const encrypted = await encrypt(path, finished, checkpoint, finished === approved);
    if (typeof encrypted === "string") checkpoint = { clear: finished, encrypted };
  }
  const isApproved = text === approved;
  const outcome = await encrypt(path, text, checkpoint, isApproved);
  if (isApproved && typeof outcome === "string") checkpoint = { clear: text, encrypted: outcome };

  // The user may have typed on, or closed the draft, and another tab may have written the file.
  const now = state.drafts.get(path);
  if (now?.checkpoint !== draft.checkpoint) return;
  const isLatest = now.text === text && now.approved === approved;
  const next = { ...now, checkpoint, finished: now.finished === finished ? undefined : now.finished };
  if (state.files.get(path) !== now.written && !isApproved)
    return setDraft(path, { ...next, status: isLatest ? "held" : "pending", obstacle: { conflict: true } });
  const [status, obstacle, written] =
    typeof outcome === "string"
      ? (["stored", undefined, outcome] as const)
      : (["held", outcome, checkpoint.encrypted] as const);
  setDraft(
    path,
    { ...next, status: isLatest ? status : "pending", obstacle, written },
    written !== state.files.get(path),
  );
}

/** Settles when each draft is stored or held back. */
export const storeDrafts = latest(async () => {
  for (const path of state.drafts.keys()) {
    const draft = state.drafts.get(path);
    if (draft?.status === "pending") await store(path, draft);
    else if (draft?.status === "stored" && state.files.get(path) !== draft.written) {
      // Another tab has changed the file, and nothing typed here would be lost.
      closeDrafts([path]);
      await openDraft(path);
    }
  }
});

watch(["drafts", "files"], storeDrafts);
