// Builds elements. Strings only ever become text nodes and attribute values, never markup.

import { icon, type IconName } from "./icons.ts";

export type Child = Node | string | false | undefined;
type Attributes = Record<string, string | number | boolean | undefined>;

function present(children: readonly Child[]): (Node | string)[] {
  return children.filter((child) => child !== false && child !== undefined);
}

export function h<Tag extends keyof HTMLElementTagNameMap>(
  tag: Tag,
  attributes: Attributes = {},
  ...children: Child[]
): HTMLElementTagNameMap[Tag] {
  const element = document.createElement(tag);
  for (const [name, value] of Object.entries(attributes)) {
    // ARIA spells its booleans out; HTML's are there or not.
    if (value !== undefined && (value !== false || name.startsWith("aria-"))) element.setAttribute(name, String(value));
  }
  element.append(...present(children));
  return element;
}

export function fill(element: Element, ...children: Child[]): void {
  element.replaceChildren(...present(children));
}

export function onClick<Target extends HTMLElement>(element: Target, action: () => void): Target {
  element.addEventListener("click", action);
  return element;
}

interface Look {
  icon?: IconName;
  /** `icon` shows the icon alone, and `wide` adds the label on a wide screen only. */
  kind?: "primary" | "outline" | "icon" | "wide" | "link";
}

export function button(label: string, action: () => void, look: Look = {}): HTMLButtonElement {
  const attributes = { type: "button", class: `button ${look.kind ?? ""}`, title: look.kind === "icon" && label };
  return onClick(h("button", attributes, look.icon && icon(look.icon), h("span", { class: "label" }, label)), action);
}

export function copyButton(label: string, text: string, kind?: "primary"): HTMLButtonElement {
  const report = (outcome: string) => () => fill(element, outcome);
  const copy = async () => navigator.clipboard.writeText(text);
  const element = button(label, () => void copy().then(report("Copied"), report("Select it and copy by hand")), {
    kind,
  });
  return element;
}

/** A box whose words narrow a list down. `use` gets a test of whether a text has them all. */
export function filterBox(
  label: string,
  placeholder: string,
  use: (matches?: (text: string) => boolean) => void,
): HTMLInputElement {
  const input = h("input", { type: "search", class: "filter", "aria-label": label, placeholder, autocomplete: "off" });
  input.spellcheck = false;
  input.addEventListener("input", () => {
    const words = input.value.toLowerCase().match(/\S+/g);
    use(words ? (text) => words.every((word) => text.toLowerCase().includes(word)) : undefined);
  });
  return input;
}

/** Sets the options of a `select`, and leaves it alone if they are the same: it may be open. */
export function setOptions(select: HTMLSelectElement, values: readonly string[], chosen: string): void {
  if (values.join("\n") !== Array.from(select.options, ({ value }) => value).join("\n")) {
    fill(select, ...values.map((value) => new Option(value, value)));
  }
  select.value = chosen;
}

let groups = 0;

/** A row of radio buttons. Returns it with a function that marks the chosen one. */
export function segmented<Value extends string>(
  label: string,
  choices: Record<Value, string>,
  choose: (value: Value) => void,
): [HTMLElement, (value: Value) => void] {
  const group = h("div", { class: "segmented", role: "radiogroup", "aria-label": label });
  const name = `group-${++groups}`;
  const inputs = (Object.keys(choices) as Value[]).map((value) => {
    const input = h("input", { type: "radio", name, value });
    input.addEventListener("change", () => choose(value));
    group.append(h("label", { title: choices[value] }, input, h("span", {}, value)));
    return input;
  });
  return [group, (value) => inputs.forEach((input) => (input.checked = input.value === value))];
}

/** Makes a list one stop for the Tab key, whose buttons the arrow keys move between. */
export function arrowKeys(list: HTMLElement): HTMLElement {
  list.addEventListener("keydown", (event) => {
    const items = [...list.querySelectorAll("button")];
    const at = items.findIndex((item) => item === document.activeElement);
    const to = { ArrowDown: at + 1, ArrowUp: at - 1, Home: 0, End: items.length - 1 }[event.key];
    if (to === undefined) return;
    event.preventDefault();
    items[to]?.focus();
  });
  return list;
}

export function count(number: number, noun: string): string {
  return `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;
}
