// Short messages at the edge of the page.

import { button, h } from "./dom.ts";
import { icon } from "./icons.ts";

const SECONDS = 8;

export const toasts = h("div", { class: "toasts", role: "status" });

/** An error stays until it is dismissed or another message replaces it. */
export function toast(message: string, kind: "ok" | "warning" | "error" = "ok", undo?: () => void): void {
  const note = h("div", { class: "toast" }, icon(kind), h("span", {}, message));
  const dismiss = () => note.remove();
  if (undo) note.append(button("Undo", () => (dismiss(), undo()), { kind: "link" }));
  note.append(button("Dismiss", dismiss, { icon: "close", kind: "icon" }));
  toasts.replaceChildren(note);
  if (kind !== "error") setTimeout(dismiss, SECONDS * 1000);
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}
