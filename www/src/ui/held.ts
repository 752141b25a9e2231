// What is asked before a step would lose, or leave out, a decrypted text that is held back.

import { openFile } from "../actions.ts";
import { storeDrafts } from "../drafts.ts";
import { unstoredDrafts } from "../state.ts";
import { confirm } from "./dialog.ts";
import { type Child, h } from "./dom.ts";
import { pathList } from "./places.ts";

/** Waits for the last key press to be encrypted. Without `among`, it looks at all files. */
export async function heldDrafts(among?: readonly string[]): Promise<string[]> {
  await storeDrafts();
  return unstoredDrafts().filter((path) => among?.includes(path) ?? true);
}

export function lossWarning(held: readonly string[]): Child {
  return (
    held.length > 0 &&
    h(
      "div",
      {},
      h("p", {}, "Your last changes to these decrypted files are not stored, and would be lost:"),
      pathList(held),
    )
  );
}

/** Whether the files hold all that the user has typed. If not, it says so. */
export async function isAllStored(): Promise<boolean> {
  const held = await heldDrafts();
  if (held[0] === undefined) return true;
  const text = h(
    "p",
    {},
    "Your last changes to these decrypted files are not stored, so they would be missing. Fix them, or lock the file to discard them.",
  );
  if (await confirm("Some changes are not stored", [text, pathList(held)], "Show the file")) openFile(held[0]);
  return false;
}
