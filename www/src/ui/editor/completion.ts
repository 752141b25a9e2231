// Completes the fields, values and paths of a kustomization file.

import {
  autocompletion,
  closeCompletion,
  type Completion,
  type CompletionContext,
  completionKeymap,
  type CompletionResult,
  completionStatus,
} from "@codemirror/autocomplete";
import { type Extension, Prec, type Text } from "@codemirror/state";
import { type EditorView, keymap } from "@codemirror/view";

import { state } from "../../state.ts";
import { type Field, KUSTOMIZATION } from "./kustomization.ts";

/** The field that holds what starts at `column` of a line. Indentation decides, since the text is half typed. */
function holder(doc: Text, lineNumber: number, column: number): Field | undefined {
  const keys = [];
  for (let number = lineNumber - 1; number > 0 && column > 0; number--) {
    const [, indent = "", key] = /^([ -]*)([\w./-]+):/.exec(doc.line(number).text) ?? [];
    if (key === undefined || indent.length >= column) continue;
    keys.unshift(key);
    column = indent.length;
  }
  return keys.reduce<Field | undefined>((field, key) => field?.fields?.[key], { about: "", fields: KUSTOMIZATION });
}

/** What lies in the folder that `typed` leads to from the open file. */
function pathOptions(typed: string): Completion[] {
  const start = typed.slice(0, typed.lastIndexOf("/") + 1);
  const segments = state.open.split("/").slice(0, -1);
  for (const segment of start.split("/")) {
    if (segment === "..") segments.pop();
    else if (segment !== "" && segment !== ".") segments.push(segment);
  }
  const folder = segments.map((segment) => `${segment}/`).join("");
  const below = [...state.files.keys()].filter((path) => path.startsWith(folder) && path !== state.open);
  return Array.from(new Set(below.map((path) => path.slice(folder.length).replace(/\/.*/, ""))), (name) => ({
    label: start + name,
  }));
}

function complete({ state: { doc }, pos, explicit }: CompletionContext): CompletionResult | null {
  const line = doc.lineAt(pos);
  const [whole, indent = "", key, typed = ""] =
    /^((?: *- +)* *)(?:(\w+): +)?([\w./-]*)$/.exec(line.text.slice(0, pos - line.from)) ?? [];
  if (whole === undefined || (!explicit && /^-?$/.test(typed))) return null;
  const outer = holder(doc, line.number, indent.length);
  const field = key === undefined ? outer : outer?.fields?.[key];
  const fields = Object.entries((key === undefined && field?.fields) || {});
  const options = [
    ...fields.map(([label, { about, fields }]) => ({
      label,
      detail: about,
      apply: fields ? `${label}:` : `${label}: `,
    })),
    ...(field?.values ?? []).map((label) => ({ label })),
    ...(field?.paths ? pathOptions(typed) : []),
  ];
  // What is typed in full needs no offer, and Enter should then start a new line.
  if (options.some(({ label }) => label === typed) && fields.length === 0) return null;
  return { from: pos - typed.length, options };
}

/** Escape is left to the page unless a list is showing. The default binding also takes it while one is looked for. */
const keys = completionKeymap.map((binding) =>
  binding.key === "Escape"
    ? { ...binding, run: (view: EditorView) => completionStatus(view.state) === "active" && closeCompletion(view) }
    : binding,
);

export const completion: Extension = [
  autocompletion({ override: [complete], icons: false, defaultKeymap: false }),
  Prec.highest(keymap.of(keys)),
];
