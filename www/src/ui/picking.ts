// Gets files from the user: a folder or an archive, picked or dropped.

import { call } from "../engine/client.ts";
import { readArchive, readDroppedFolder, readFolder } from "../workspace/archive.ts";
import type { Files } from "../workspace/workspace.ts";
import { h } from "./dom.ts";

/** `what` names the folder or archive in a message. */
export type Receiver = (what: string, reading: Promise<Files>) => Promise<void>;

function pick(attributes: Record<string, string | boolean>, use: (first: File, all: File[]) => Promise<void>): void {
  const input = h("input", { type: "file", ...attributes });
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    if (files[0]) void use(files[0], files);
  });
  input.click();
  // The time that the user takes to choose is enough to load what most repositories need.
  void call("prepare", undefined);
}

export function pickFolder(receive: Receiver): void {
  pick({ webkitdirectory: true }, (_, all) => receive("the folder", readFolder(all)));
}

export function pickArchive(receive: Receiver): void {
  pick({ accept: ".zip,.tgz,.gz" }, (file) => receive(file.name, readArchive(file)));
}

/** While a dialog that takes drops is open, it alone gets them. */
export function acceptDrops(target: HTMLElement, receive: Receiver): void {
  target.addEventListener("dragenter", () => void call("prepare", undefined), { once: true });
  target.addEventListener("dragover", (event) => event.dataTransfer?.types.includes("Files") && event.preventDefault());
  const drop = (event: DragEvent) => {
    const [item] = [...(event.dataTransfer?.items ?? [])].filter(({ kind }) => kind === "file");
    if (!item) return;
    // Otherwise the editor would insert the file, or the browser would leave the page to show it.
    event.preventDefault();
    if ((document.querySelector("dialog") ?? target) !== target) return;
    event.stopPropagation();
    const [entry, file] = [item.webkitGetAsEntry(), item.getAsFile()];
    if (entry?.isDirectory) void receive("the folder", readDroppedFolder(entry));
    else if (file) void receive(file.name, readArchive(file));
  };
  target.addEventListener("drop", drop, { capture: true });
}
