// Short messages at the edge of the page.

import { button, h } from "./dom.ts";
import { icon } from "./icons.ts";

const SECONDS = 8;

const [undoable, passing] = [h("div"), h("div")];
export const toasts = h("div", { class: "toasts", role: "status" }, undoable, passing);

/** Only good news and warnings leave by themselves. Returns a function that removes the message. */
export function toast(message: string, kind: "ok" | "warning" | "error" | "busy" = "ok"): () => void {
  const dismiss = () => note.remove();
  const note = h(
    "div",
    { class: "toast" },
    icon(kind),
    h("span", {}, message),
    button("Dismiss", dismiss, { icon: "close", kind: "icon" }),
  );
  passing.replaceChildren(note);
  if (kind === "ok" || kind === "warning") setTimeout(dismiss, SECONDS * 1000);
  return dismiss;
}

/** It stays until the user answers, and no other message takes its place. */
export function offerUndo(message: string, undo: () => void, decline: () => void): void {
  const answer = (action: () => void) => () => (withdrawUndo(), action());
  const actions = [
    button("Undo", answer(undo), { kind: "link" }),
    button("Dismiss", answer(decline), { icon: "close", kind: "icon" }),
  ];
  undoable.replaceChildren(h("div", { class: "toast" }, icon("ok"), h("span", {}, message), ...actions));
}

export function withdrawUndo(): void {
  undoable.replaceChildren();
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
