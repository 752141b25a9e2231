// The dialog that manages the keys in memory.

import { call } from "../engine/client.ts";
import { addKey, draftsThatNeed, forgetKey, keysAtRisk } from "../keyring.ts";
import { summary } from "../messages.ts";
import { type Key, state, update } from "../state.ts";
import { confirm, dialog, field } from "./dialog.ts";
import { button, copyButton, fill, h } from "./dom.ts";
import { downloadKey } from "./download.ts";
import { heldDrafts, lossWarning } from "./held.ts";
import { icon } from "./icons.ts";

/** Whatever only this key decrypts goes with it. */
async function forget(key: Key): Promise<void> {
  const drafts = await draftsThatNeed(key);
  const held = await heldDrafts(drafts);
  const isAtRisk = keysAtRisk().includes(key);
  const warning = [
    isAtRisk &&
      h(
        "p",
        {},
        "Files are encrypted to this key, and you have not downloaded it. Without it they cannot be decrypted.",
      ),
    lossWarning(held),
  ];
  if ((isAtRisk || held.length > 0) && !(await confirm("Forget this key?", warning, "Forget"))) return;
  forgetKey(key, drafts);
}

export function manageKeys(): void {
  const list = h("ul", { class: "keys", "aria-label": "Keys in memory" });
  const pasted = h("textarea", { rows: 3, class: "masked", placeholder: "AGE-SECRET-KEY-1…" });
  const problem = h("p", { class: "form-problem", role: "alert" });

  /** A key file may hold several identities, and each gets a row. */
  function rows(key: Key): HTMLElement[] {
    const remove = () => void forget(key).then(() => (refresh(), pasted.focus()));
    const recipients = key.recipients.length > 0 ? key.recipients : [undefined];
    return recipients.map((recipient, index) =>
      h(
        "li",
        {},
        icon("key"),
        h(
          "div",
          {},
          h(
            "strong",
            {},
            key.label,
            recipients.length > 1 && h("small", {}, ` ${index + 1} of ${recipients.length}`),
            key.isOnlyCopy && h("small", { class: "caution" }, " not downloaded"),
          ),
          h("code", {}, recipient ?? "for decryption only"),
        ),
        recipient !== undefined && copyButton("Copy public key", recipient),
        button("Download private key", () => (downloadKey(key), refresh(), pasted.focus()), {
          icon: "download",
          kind: "icon",
        }),
        button(`Forget ${key.label}`, remove, { icon: "delete", kind: "icon" }),
      ),
    );
  }

  function refresh(message = ""): void {
    fill(list, ...state.keys.flatMap(rows));
    fill(problem, message);
  }

  async function add(): Promise<void> {
    const refusal = await addKey(pasted.value, "Pasted key");
    if (refusal === undefined) pasted.value = "";
    refresh(refusal);
  }

  async function generate(): Promise<void> {
    const { value, diagnostics } = await call("generateKey", undefined);
    if (value) {
      const key = { label: "Generated key", identity: value.identity, recipients: [value.recipient], isOnlyCopy: true };
      update({ keys: [...state.keys, key] });
    }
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
