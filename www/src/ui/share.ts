// The dialog that makes a link.

import { call } from "../engine/client.ts";
import { withoutPublic } from "../examples.ts";
import { summary } from "../messages.ts";
import { state } from "../state.ts";
import { toLink } from "../workspace/link.ts";
import { keyFiles } from "../workspace/sensitive.ts";
import { confirm, dialog, field } from "./dialog.ts";
import { copyButton, h } from "./dom.ts";
import { isAllStored } from "./held.ts";
import { pathList, placeName } from "./places.ts";
import { messageOf, toast } from "./toast.ts";

export async function share(): Promise<void> {
  if (!(await isAllStored())) return;
  // The link holds the very files that were looked at, whatever is typed meanwhile.
  const workspace = { ...state };
  const { value, diagnostics } = await call("clearSecrets", undefined);
  if (!value) return void toast(`Could not look for clear secrets: ${summary(diagnostics)}`, "error");
  const clear = (
    await withoutPublic(
      value.flatMap(({ place }) => place ?? []),
      workspace.files,
    )
  ).map(placeName);
  const warning = [
    h("p", {}, "These lines seem to hold secret values that are not encrypted. Anyone who has the link can read them."),
    pathList(clear),
  ];
  if (clear.length > 0 && !(await confirm("Share a clear secret?", warning, "Share anyway"))) return;

  let link;
  try {
    link = await toLink(workspace, location.href);
  } catch (error) {
    return void toast(messageOf(error), "error");
  }
  const input = h("input", { readonly: true, value: link });
  const keys = keyFiles(workspace.files);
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
