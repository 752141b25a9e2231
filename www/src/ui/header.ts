// The bar at the top: views, examples, and the ways in and out.

import { replaceWorkspace } from "../actions.ts";
import { EXAMPLES } from "../examples.ts";
import { state, update, type View, watch } from "../state.ts";
import { readFolder, readZip } from "../workspace/archive.ts";
import { keyFiles } from "../workspace/sensitive.ts";
import { type Files, settle } from "../workspace/workspace.ts";
import { menu } from "./dialog.ts";
import { button, count, h } from "./dom.ts";
import { downloadFiles, downloadOutput } from "./download.ts";
import type { IconName } from "./icons.ts";
import { addKey, manageKeys } from "./keys.ts";
import { share } from "./share.ts";
import { messageOf, toast } from "./toast.ts";

async function open(what: string, reading: Promise<Files>): Promise<void> {
  let files;
  try {
    files = await reading;
  } catch (error) {
    return toast(`Could not open ${what}. ${messageOf(error)} Your files are unchanged.`, "error");
  }
  if (!(await replaceWorkspace({ ...settle(files), secrets: state.secrets, edited: false }, what))) return;
  const keys = keyFiles(files);
  const binary = [...files.values()].filter((content) => typeof content !== "string").length;
  const notes = [
    `Opened ${count(files.size, "file")}.`,
    binary > 0 ? `${count(binary, "binary file")} can be used in a build, but not edited.` : "",
    keys.length > 0 ? `${count(keys.length, "file")} with a private key will stay in memory only.` : "",
  ];
  toast(notes.join(" "));
  for (const path of keys) {
    const content = files.get(path);
    if (typeof content === "string") await addKey(content, path);
  }
}

function pick(attributes: Record<string, string | boolean>, use: (first: File, all: File[]) => Promise<void>): void {
  const input = h("input", { type: "file", ...attributes });
  input.addEventListener("change", () => {
    const files = [...(input.files ?? [])];
    if (files[0]) void use(files[0], files);
  });
  input.click();
}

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
  const examples = EXAMPLES.map(({ title, detail, workspace }) => ({
    title,
    detail,
    action: () => void replaceWorkspace(workspace, "an example"),
  }));
  const openFolder = () => pick({ webkitdirectory: true }, (_, all) => open("the folder", readFolder(all)));
  const openZip = () => pick({ accept: ".zip" }, (file) => open(file.name, readZip(file)));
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
        { title: "Folder…", detail: "Read on this device; nothing is uploaded", action: openFolder },
        { title: "Zip file…", detail: "Such as a repository's archive", action: openZip },
      ]),
      menu("Download", "download", [
        { title: "Rendered output", detail: "One YAML file, without masks", action: () => void downloadOutput() },
        { title: "All files", detail: "A zip of the tree as you edited it", action: () => void downloadFiles() },
      ]),
      button("Keys", manageKeys, { icon: "key", kind: "wide" }),
      button("Share", () => void share(), { icon: "link", kind: "wide" }),
      themeButton(),
    ),
  );
}
