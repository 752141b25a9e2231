// What the editor says about a file's secrets, and what it offers to do about them.

import { openFile } from "../../actions.ts";
import { approveDraft, closeDrafts, openDraft } from "../../drafts.ts";
import { summary } from "../../messages.ts";
import { type Draft, state, watch } from "../../state.ts";
import { holdsPrivateKey, isEncrypted } from "../../workspace/sensitive.ts";
import { isKustomization, isTemplate } from "../../workspace/workspace.ts";
import { confirm } from "../dialog.ts";
import { button, type Child, fill, h } from "../dom.ts";
import { encryptFile } from "../encrypt.ts";
import { heldDrafts, lossWarning } from "../held.ts";
import { icon, type IconName } from "../icons.ts";
import { toast } from "../toast.ts";

async function unlock(path: string): Promise<void> {
  const problems = await openDraft(path);
  if (problems.length > 0) toast(`Could not decrypt: ${summary(problems)}`, "error");
}

async function lock(path: string): Promise<void> {
  const held = await heldDrafts([path]);
  if (held.length === 0 || (await confirm("Discard the last changes?", [lossWarning(held)], "Discard")))
    closeDrafts([path]);
}

function action(): [string, IconName, (path: string) => Promise<void>] | undefined {
  const { open, files, drafts } = state;
  if (drafts.has(open)) return ["Lock", "lock", lock];
  if (isEncrypted(files.get(open))) return ["Decrypt and edit", "unlock", unlock];
  if (!files.has(open) || isKustomization(open) || isTemplate(open, files)) return undefined;
  return ["Encrypt", "lock", encryptFile];
}

export function secrecyTool(): HTMLElement {
  const tools = h("div");
  let drawn: string | undefined;
  watch(["files", "open", "drafts"], () => {
    const offered = action();
    if (offered?.[0] === drawn) return;
    drawn = offered?.[0];
    const focused = tools.contains(document.activeElement);
    const tool = offered && button(offered[0], () => void offered[2](state.open), { icon: offered[1] });
    fill(tools, tool);
    if (focused) tool?.focus();
  });
  return tools;
}

function notice(name: IconName, text: string, control?: HTMLElement): HTMLElement {
  return h("p", { class: `notice ${name}` }, icon(name), h("span", {}, text), control);
}

function draftNotice(path: string, { obstacle }: Draft): HTMLElement {
  const approve = (label: string) => button(label, () => approveDraft(path), { kind: "link" });
  if (!obstacle) return notice("unlock", "Decrypted in memory. Each change is encrypted again as you type.");
  if ("problems" in obstacle) return notice("error", "Not stored: the text has an error.");
  if ("conflict" in obstacle)
    return notice("error", "Not stored: another tab has changed this file.", approve("Store my version"));
  return notice("error", "Not stored: the marked text would not be encrypted.", approve("Store it in clear text"));
}

function notices(): Child[] {
  const { open, files, drafts } = state;
  const draft = drafts.get(open);
  const elsewhere = [...drafts].filter(([path, { obstacle }]) => obstacle && path !== open);
  return [
    draft && draftNotice(open, draft),
    holdsPrivateKey(files.get(open) ?? "") &&
      notice("key", "This file holds a private key, so it is never saved or shared. A reload forgets it."),
    ...elsewhere.map(([path]) =>
      notice(
        "error",
        `Your last changes to ${path} are not stored.`,
        button("Show it", () => openFile(path), { kind: "link" }),
      ),
    ),
  ];
}

export function secrecyNotices(): HTMLElement {
  const element = h("div", { "aria-live": "polite" });
  let drawn = "";
  watch(["files", "open", "drafts"], () => {
    const wanted = h("div", {}, ...notices());
    if (state.open + wanted.textContent === drawn) return;
    drawn = state.open + wanted.textContent;
    fill(element, wanted);
  });
  return element;
}
