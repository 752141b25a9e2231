// Encrypting a file, and editing one that is encrypted. The workspace only ever receives ciphertext.

import { writeFile } from "../actions.ts";
import { call, identities } from "../engine/client.ts";
import { DEMO_KEY } from "../examples.ts";
import { latest } from "../latest.ts";
import { type Draft, state, update } from "../state.ts";
import { confirm, field } from "./dialog.ts";
import { h } from "./dom.ts";
import { summary } from "./problems.ts";
import { toast } from "./toast.ts";

function setDraft(path: string, draft: Draft | undefined): void {
  const drafts = new Map(state.drafts);
  if (draft) drafts.set(path, draft);
  else drafts.delete(path);
  update({ drafts });
}

export function encryptFile(path: string): void {
  const choices = state.keys.flatMap((key) => {
    if (key.recipient === undefined) return [];
    const checked = key !== DEMO_KEY || state.keys.length === 1;
    return [{ key, box: h("input", { type: "checkbox", value: key.recipient, checked }) }];
  });
  const content = state.files.get(path) ?? "";
  const isResource = typeof content === "string" && /^\s*"?(data|stringData)"?:/m.test(content);
  const others = h("input", { placeholder: "age1…, age1…" });
  const pattern = h("input", { value: isResource ? "^(data|stringData)$" : "", placeholder: "all values" });
  const body = [
    h(
      "fieldset",
      {},
      h("legend", {}, "Who can open it"),
      ...choices.map(({ key, box }) => h("label", {}, box, key.label, h("code", {}, key.recipient))),
    ),
    field("Other public keys", others),
    field("Encrypt the values whose keys match", pattern),
  ];
  void confirm(`Encrypt ${path}`, body, "Encrypt", async () => {
    const typed = others.value.split(",").map((recipient) => recipient.trim());
    const recipients = [...choices.filter(({ box }) => box.checked).map(({ box }) => box.value), ...typed].filter(
      Boolean,
    );
    if (recipients.length === 0) return "Choose a key, or give a public one. You can generate one under Keys.";
    const encryptedRegex = pattern.value || undefined;
    const { value, diagnostics } = await call("encrypt", { content, path, recipients, encryptedRegex });
    if (value === undefined) return summary(diagnostics);
    writeFile(path, value);
    return undefined;
  });
}

export async function unlock(path: string): Promise<void> {
  const { generation } = state;
  const { value, diagnostics } = await call("decrypt", {
    content: state.files.get(path) ?? "",
    path,
    keys: identities(),
  });
  if (value === undefined) return toast(`Could not decrypt: ${summary(diagnostics)}`, "error");
  if (state.generation === generation) setDraft(path, { text: value, problems: [] });
}

export async function lock(path: string): Promise<void> {
  const warning = h("p", {}, "The text has an error, so your last changes could not be encrypted.");
  const unsaved = (state.drafts.get(path)?.problems.length ?? 0) > 0;
  if (!unsaved || (await confirm("Discard the last changes?", [warning], "Discard"))) setDraft(path, undefined);
}

/** Clear text, by path, that waits to be encrypted. It is, even if its draft has been closed since. */
const waiting = new Map<string, string>();

const encryptWaiting = latest(async () => {
  for (const [path, content] of waiting) {
    waiting.delete(path);
    const previous = state.files.get(path);
    if (typeof previous !== "string") continue;
    const { value, diagnostics } = await call("encrypt", { content, path, previous, keys: identities() });
    if (state.files.get(path) !== previous) continue;
    if (value !== undefined) writeFile(path, value);
    const draft = state.drafts.get(path);
    if (draft) setDraft(path, { ...draft, problems: diagnostics });
  }
});

export function editDraft(path: string, text: string): void {
  setDraft(path, { text, problems: state.drafts.get(path)?.problems ?? [] });
  waiting.set(path, text);
  encryptWaiting();
}
