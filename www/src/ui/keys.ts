// The keys in memory, and the dialog that manages them.

import { call } from "../engine/client.ts";
import { type Key, state, update } from "../state.ts";
import { dialog, field } from "./dialog.ts";
import { button, fill, h } from "./dom.ts";
import { download } from "./download.ts";
import { icon } from "./icons.ts";
import { summary } from "./problems.ts";
import { copyButton } from "./share.ts";

/** Returns why `identity` is not a key, if it is none. */
export async function addKey(identity: string, label: string): Promise<string | undefined> {
  const { value, diagnostics } = await call("recipientsOf", identity);
  if (!value) return summary(diagnostics);
  const [recipient] = value;
  const known = state.keys.some(
    (key) => key.identity === identity || (value.length === 1 && key.recipient === recipient),
  );
  if (!known) update({ keys: [...state.keys, { label, identity, recipient }] });
  return undefined;
}

/** Whatever the key opened goes with it. */
function forget(key: Key): void {
  update({
    keys: state.keys.filter((other) => other !== key),
    drafts: new Map(),
    revealed: false,
    rendering: undefined,
  });
}

export function manageKeys(): void {
  const list = h("ul", { class: "keys", "aria-label": "Keys in memory" });
  const pasted = h("textarea", { rows: 3, class: "masked", placeholder: "AGE-SECRET-KEY-1…" });
  const problem = h("p", { class: "form-problem", role: "alert" });

  function row(key: Key): HTMLElement {
    const save = () => download("overseal-key.txt", new Blob([key.identity]));
    return h(
      "li",
      {},
      icon("key"),
      h("div", {}, h("strong", {}, key.label), h("code", {}, key.recipient ?? "for decryption only")),
      key.recipient !== undefined && copyButton("Copy public key", key.recipient),
      button("Download private key", save, { icon: "download", kind: "icon" }),
      button(`Forget ${key.label}`, () => (forget(key), refresh(), pasted.focus()), { icon: "delete", kind: "icon" }),
    );
  }

  function refresh(message = ""): void {
    fill(list, ...state.keys.map(row));
    fill(problem, message);
  }

  async function add(): Promise<void> {
    const refusal = await addKey(pasted.value, "Pasted key");
    if (refusal === undefined) pasted.value = "";
    refresh(refusal);
  }

  async function generate(): Promise<void> {
    const { value, diagnostics } = await call("generateKey", undefined);
    if (value) update({ keys: [...state.keys, { label: "Generated key", ...value }] });
    refresh(summary(diagnostics));
  }

  refresh();
  const promise =
    "Keys stay in this tab's memory, and a reload forgets them. Download a new key before you rely on it.";
  dialog(
    "Keys",
    [h("p", {}, promise), list, field("Paste an age, SSH or PGP private key", pasted), problem],
    [button("Generate a key", () => void generate()), button("Add key", () => void add(), { kind: "primary" })],
  );
  pasted.focus();
}
