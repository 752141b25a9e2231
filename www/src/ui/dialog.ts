// Modal dialogs and drop-down menus, on the browser's own elements, which bring focus and the Escape key with them.

import { arrowKeys, button, type Child, fill, h, onClick } from "./dom.ts";
import type { IconName } from "./icons.ts";

export function dialog(title: string, body: Child[], actions: Child[] = []): HTMLDialogElement {
  const close = button("Close", () => element.close(), { icon: "close", kind: "icon" });
  const form = h(
    "form",
    {},
    h("div", { class: "dialog-body" }, ...body),
    actions.length > 0 && h("footer", {}, ...actions),
  );
  const element = h("dialog", { "aria-label": title }, h("h2", {}, title), form, close);
  element.addEventListener("submit", (event) => event.preventDefault());
  // A dialog may hold a key, so it does not linger.
  element.addEventListener("close", () => element.remove());
  document.body.append(element);
  element.showModal();
  return element;
}

/** `act` runs when the user agrees. If it returns a problem, the dialog shows that and stays open. */
export function confirm(
  title: string,
  body: Child[],
  verb: string,
  act: () => string | undefined | Promise<string | undefined> = () => undefined,
): Promise<boolean> {
  const problem = h("p", { class: "form-problem", role: "alert" });
  const agree = h("button", { class: "button primary" }, verb);
  const element = dialog(title, [...body, problem], [button("Cancel", () => element.close()), agree]);
  async function submit(): Promise<void> {
    const refusal = await act();
    if (refusal === undefined) element.close("agreed");
    else fill(problem, refusal);
  }
  element.addEventListener("submit", () => void submit());
  return new Promise((resolve) => element.addEventListener("close", () => resolve(element.returnValue === "agreed")));
}

export function field(label: string, control: HTMLElement): HTMLElement {
  // A spelling service may send what it checks to a server.
  control.spellcheck = false;
  control.setAttribute("autocomplete", "off");
  control.setAttribute("autocapitalize", "off");
  return h("label", { class: "field" }, h("span", {}, label), control);
}

export interface MenuItem {
  title: string;
  detail: string;
  action: () => void;
}

export function menu(label: string, icon: IconName, items: readonly MenuItem[]): HTMLElement {
  const list = arrowKeys(h("div", { class: "menu", popover: "auto" }));
  for (const [index, { title, detail, action }] of items.entries()) {
    const item = h(
      "button",
      { type: "button", autofocus: index === 0 },
      h("strong", {}, title),
      h("small", {}, detail),
    );
    list.append(onClick(item, () => (list.hidePopover(), action())));
  }
  const place = () => list.style.setProperty("--right", `${innerWidth - opener.getBoundingClientRect().right}px`);
  const opener = button(label, place, { icon, kind: "wide" });
  opener.popoverTargetElement = list;
  return h("div", {}, opener, list);
}
