// The dialog that makes a link.

import { state } from "../state.ts";
import { toLink } from "../workspace/link.ts";
import { clearSecrets, keyFiles, withoutKeys } from "../workspace/sensitive.ts";
import { confirm, dialog, field } from "./dialog.ts";
import { button, fill, h } from "./dom.ts";
import { messageOf, toast } from "./toast.ts";

function pathList(paths: readonly string[]): HTMLElement {
  return h("ul", { class: "paths" }, ...paths.map((path) => h("li", {}, path)));
}

export function copyButton(label: string, text: string, kind?: "primary"): HTMLButtonElement {
  const report = (outcome: string) => () => fill(element, outcome);
  const copy = async () => navigator.clipboard.writeText(text);
  const element = button(label, () => void copy().then(report("Copied"), report("Select it and copy by hand")), {
    kind,
  });
  return element;
}

export async function share(): Promise<void> {
  const clear = clearSecrets(withoutKeys(state).files);
  const warning = [
    h("p", {}, "These files seem to hold secret values that are not encrypted. Anyone who has the link can read them."),
    pathList(clear),
  ];
  if (clear.length > 0 && !(await confirm("Share a clear Secret?", warning, "Share anyway"))) return;

  let link;
  try {
    link = await toLink(state, location.href);
  } catch (error) {
    return toast(messageOf(error), "error");
  }
  const input = h("input", { readonly: true, value: link });
  const keys = keyFiles(state.files);
  dialog(
    "Share",
    [
      h(
        "p",
        {},
        "The files are in the link itself; no server sees them. Keys and decrypted text are never part of it.",
      ),
      field("Link", input),
      keys.length > 0 && h("div", {}, h("p", {}, "Left out, because they hold a private key:"), pathList(keys)),
    ],
    [copyButton("Copy link", link, "primary")],
  );
  input.select();
}
