// The dialog that encrypts a file.

import { writeFile } from "../actions.ts";
import { call, identities } from "../engine/client.ts";
import { DEMO_KEY } from "../examples.ts";
import { keysAtRisk } from "../keyring.ts";
import { summary } from "../messages.ts";
import { state } from "../state.ts";
import { confirm, field } from "./dialog.ts";
import { button, h } from "./dom.ts";
import { toast } from "./toast.ts";

const SECRET_VALUES = "^(data|stringData)$";
const EVERY_VALUE = ".*";

function choice(label: string, detail: string, checked: boolean): [HTMLElement, HTMLInputElement] {
  const box = h("input", { type: "checkbox", checked });
  return [h("label", {}, box, label, h("code", {}, detail)), box];
}

export async function encryptFile(path: string): Promise<void> {
  const content = state.files.get(path);
  if (content === undefined) return;
  const file = { content, path, keys: identities() };
  // Only the engine knows which rule of which .sops.yaml applies, so it tries.
  const { value: byRule } = await call("encryptNew", file);
  const ruleIsPublic = DEMO_KEY.recipients.some((recipient) => byRule?.encrypted.includes(recipient));
  const [ruleRow, rule] = choice(
    "The keys that .sops.yaml names",
    ruleIsPublic ? "demo key" : "",
    !!byRule && !ruleIsPublic,
  );
  const keys = state.keys.flatMap((key) =>
    key.recipients.map((recipient) => {
      const [row, box] = choice(key.label, recipient, !rule.checked && key.identity !== DEMO_KEY.identity);
      return { row, box, recipient };
    }),
  );
  const others = h("input", { placeholder: "age1…, age1…" });
  // The rule's recipients, with their groups, cannot be mixed with others.
  rule.addEventListener("change", () => {
    for (const { box } of keys) box.checked = false;
    others.value = "";
  });
  for (const input of [others, ...keys.map(({ box }) => box)])
    input.addEventListener("input", () => (rule.checked = false));

  const isSecret = typeof content === "string" && /^(kind|\s*"kind"):\s*["']?Secret\b/m.test(content);
  const pattern = h("input", {
    value: isSecret && !byRule ? SECRET_VALUES : "",
    placeholder: byRule ? "as .sops.yaml says" : "every value",
  });
  const widen = button("Encrypt every value", () => ((pattern.value = EVERY_VALUE), pattern.form?.requestSubmit()), {
    kind: "outline",
  });
  widen.hidden = true;
  const body = [
    h("fieldset", {}, h("legend", {}, "Who can decrypt it"), byRule && ruleRow, ...keys.map(({ row }) => row)),
    field("Other public keys", others),
    field("Encrypt the values whose keys match", pattern),
    widen,
  ];

  const agreed = await confirm(`Encrypt ${path}`, body, "Encrypt", async () => {
    const typed = others.value.split(",").map((recipient) => recipient.trim());
    const recipients = [...keys.filter(({ box }) => box.checked).map(({ recipient }) => recipient), ...typed].filter(
      Boolean,
    );
    if (recipients.length === 0 && !rule.checked)
      return "Choose a key, or give a public one. You can generate one under Keys.";
    const { value, diagnostics } = await call("encryptNew", {
      ...file,
      recipients,
      encryptedRegex: pattern.value || undefined,
    });
    if (!value) return summary(diagnostics);
    widen.hidden = value.clear.length === 0;
    if (value.clear.length > 0)
      return `The file was not changed, because with this pattern ${summary(value.clear.slice(0, 3))}.`;
    if (state.files.get(path) !== content) return "The file has changed meanwhile. Cancel, and start again.";
    writeFile(path, value.encrypted);
    return undefined;
  });
  if (agreed && keysAtRisk().length > 0)
    toast("Download the generated key under Keys: a reload forgets it.", "warning");
}
