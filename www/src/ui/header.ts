// The bar at the top: views, examples, and the ways in and out.

import { EXAMPLES } from "../examples.ts";
import { state, update, type View, watch } from "../state.ts";
import { menu } from "./dialog.ts";
import { button, h } from "./dom.ts";
import { downloadFiles, downloadOutput } from "./download.ts";
import type { IconName } from "./icons.ts";
import { manageKeys } from "./keys.ts";
import { openFiles, replaceWorkspace } from "./opening.ts";
import { pickArchive, pickFolder } from "./picking.ts";
import { share } from "./share.ts";
import { messageOf, toast } from "./toast.ts";

function viewTabs(): HTMLElement {
  const tab = (label: string, view: View, icon: IconName) => {
    const element = button(label, () => update({ view }), { icon });
    element.dataset.view = view;
    watch(["view"], () => element.setAttribute("aria-current", String(state.view === view)));
    return element;
  };
  return h(
    "nav",
    { class: "views", "aria-label": "Views" },
    tab("Files", "files", "folder"),
    tab("Edit", "editor", "edit"),
    tab("Output", "output", "output"),
    tab("Changes", "changes", "changes"),
    tab("Compare", "compare", "compare"),
    tab("Graph", "graph", "graph"),
  );
}

function themeButton(): HTMLElement {
  const { dataset } = document.documentElement;
  const system = matchMedia("(prefers-color-scheme: dark)");
  // Where storage is forbidden, the choice lasts for the visit.
  const remembered = (use: (storage: Storage) => void) => {
    try {
      use(localStorage);
    } catch {
      return;
    }
  };
  remembered((storage) => (dataset.theme = storage.getItem("overseal-theme") ?? ""));
  const toggle = () => {
    const theme = (dataset.theme ? dataset.theme === "dark" : system.matches) ? "light" : "dark";
    dataset.theme = theme;
    remembered((storage) => storage.setItem("overseal-theme", theme));
  };
  return button("Switch between light and dark", toggle, { icon: "theme", kind: "icon" });
}

export function header(): HTMLElement {
  const examples = EXAMPLES.map(({ title, detail, load }) => ({
    title,
    detail,
    action: () =>
      void load().then(
        (workspace) => replaceWorkspace(workspace, "an example"),
        (error) => toast(`Could not load the example: ${messageOf(error)}`, "error"),
      ),
  }));
  return h(
    "header",
    { class: "top" },
    h("h1", {}, h("img", { src: "icon.svg", alt: "" }), "Overseal", h("span", {}, " playground")),
    viewTabs(),
    h(
      "div",
      { class: "actions" },
      menu("Examples", "examples", examples),
      menu("Open", "folder", [
        { title: "Folder…", detail: "Read on this device; nothing is uploaded", action: () => pickFolder(openFiles) },
        {
          title: "Zip file…",
          detail: "Or a .tgz; you can also drop it on the page",
          action: () => pickArchive(openFiles),
        },
      ]),
      menu("Download", "download", [
        {
          title: "Rendered output",
          detail: "YAML without masks; sealed, a file for each resource",
          action: () => void downloadOutput(),
        },
        { title: "All files", detail: "A zip of the tree as you edited it", action: () => void downloadFiles() },
      ]),
      button("Keys", manageKeys, { icon: "key", kind: "wide" }),
      button("Share", () => void share(), { icon: "link", kind: "wide" }),
      themeButton(),
    ),
  );
}
