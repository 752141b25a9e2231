// The private keys in memory.

import { closeDrafts } from "./drafts.ts";
import { call } from "./engine/client.ts";
import { summary } from "./messages.ts";
import { type Key, state, update } from "./state.ts";

/** Returns why `identity` is not a key that works here, if it is none. */
export async function addKey(identity: string, label: string): Promise<string | undefined> {
  const { value: recipients, diagnostics } = await call("recipientsOf", identity);
  if (!recipients) return summary(diagnostics);
  const covers = (key: Key) => recipients.length > 0 && recipients.every((each) => key.recipients.includes(each));
  if (!state.keys.some((key) => key.identity === identity || covers(key)))
    update({ keys: [...state.keys, { label, identity, recipients }] });
  return undefined;
}

/** Generated keys that files are encrypted to, and that exist nowhere else. */
export function keysAtRisk(): Key[] {
  const isUsed = (recipient: string) =>
    [...state.files.values()].some((content) => typeof content === "string" && content.includes(recipient));
  return state.keys.filter(({ isOnlyCopy, recipients }) => isOnlyCopy && recipients.some(isUsed));
}

/** The drafts whose files no other key decrypts. */
export async function draftsThatNeed(key: Key): Promise<string[]> {
  const keys = state.keys.filter((other) => other !== key).map(({ identity }) => identity);
  const paths = [];
  for (const [path, { checkpoint }] of state.drafts) {
    const { value } = await call("decrypt", { content: checkpoint.encrypted, path, keys, ignoreMac: true });
    if (value === undefined) paths.push(path);
  }
  return paths;
}

export function forgetKey(key: Key, drafts: readonly string[]): void {
  closeDrafts(drafts);
  update({ keys: state.keys.filter((other) => other !== key), revealed: false, rendering: undefined });
}
