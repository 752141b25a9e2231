// The ways in: folders, zip files, links and examples.

import { openWorkspace } from "../actions.ts";
import { call } from "../engine/client.ts";
import { isExample } from "../examples.ts";
import { addKey } from "../keyring.ts";
import { state, update } from "../state.ts";
import { changesBetween } from "../workspace/changes.ts";
import { fromFragment } from "../workspace/link.ts";
import { keyFiles } from "../workspace/sensitive.ts";
import { likeliest, settle } from "../workspace/targets.ts";
import type { Files, Workspace } from "../workspace/workspace.ts";
import { confirm } from "./dialog.ts";
import { button, count, h } from "./dom.ts";
import { downloadFiles } from "./download.ts";
import { heldDrafts, lossWarning } from "./held.ts";
import { messageOf, toast } from "./toast.ts";

/** Asks first if that would lose work, or if `mustAsk`. */
export async function replaceWorkspace(workspace: Workspace, what: string, mustAsk = false): Promise<boolean> {
  const held = await heldDrafts();
  const body = [
    h("p", {}, `Opening ${what} replaces the files that ${state.edited ? "you have changed" : "are here now"}.`),
    lossWarning(held),
    held.length === 0 && button("Download them first", () => void downloadFiles(), { icon: "download" }),
  ];
  if ((mustAsk || state.edited || held.length > 0) && !(await confirm("Replace your files?", body, "Replace")))
    return false;
  openWorkspace(workspace);
  return true;
}

export async function openFiles(what: string, reading: Promise<Files>): Promise<void> {
  const done = toast(`Reading ${what}…`, "busy");
  let files, clusters;
  try {
    files = await reading;
    clusters = (await call("clusters", undefined, files)).value ?? [];
  } catch (error) {
    return void toast(`Could not open ${what}. ${messageOf(error)} Your files are unchanged.`, "error");
  } finally {
    done();
  }
  const workspace = { ...settle(files, likeliest(files, clusters)), secrets: state.secrets, edited: false };
  if (!(await replaceWorkspace(workspace, what))) return;
  update({ clusters });
  const keys = keyFiles(files);
  const binary = [...files.values()].filter((content) => typeof content !== "string").length;
  const notes = [
    `Opened ${count(files.size, "file")}.`,
    binary > 0 ? `${count(binary, "binary file")} can be used in a build, but not edited.` : "",
    keys.length > 0 ? `${count(keys.length, "file")} with a private key will stay in memory only.` : "",
  ];
  toast(notes.join(" "));
  for (const path of keys) {
    const content = files.get(path);
    if (typeof content === "string") await addKey(content, path);
  }
}

/** The fragment is then removed, so that a reload shows later edits and not the link again. */
export async function followLink(): Promise<void> {
  const fragment = location.hash;
  if (fragment === "") return;
  history.replaceState(null, "", location.pathname + location.search);
  try {
    const workspace = await fromFragment(fragment);
    // Whoever follows a link may not know that other files are open here.
    const replacesOthers = !isExample(state.files) && changesBetween(state.files, workspace.files).length > 0;
    await replaceWorkspace(workspace, "this link", replacesOthers);
  } catch (error) {
    toast(`Could not open the link. ${messageOf(error)} Your files are unchanged.`, "error");
  }
}
