// Colours the actions of a Go template. The text around them is no YAML until they have run, so it is not parsed.

import type { Extension, Range } from "@codemirror/state";
import { Decoration, type DecorationSet, type EditorView, ViewPlugin } from "@codemirror/view";

import { keyColours } from "../code.ts";

const ACTION = /\{\{-?\s*\/\*[^]*?(\*\/\s*-?\}\}|$)|\{\{[^]*?(\}\}|$)/g;
const TOKEN =
  /(?<comment>\/\*[^]*)|(?<string>"(\\.|[^"\\\n])*"|`[^`]*`)|(?<value>[$.][\w.]*)|\b(?<keyword>if|else|end|range|with|define|template|block|break|continue)\b/g;

/** An action that starts so far above the screen still gets its colour. */
const LOOK_BACK = 4000;

function decorate({ viewport, state }: EditorView): DecorationSet {
  const from = Math.max(0, viewport.from - LOOK_BACK);
  const marks: Range<Decoration>[] = [];
  const mark = (kind: string, start: number, text: string) =>
    marks.push(Decoration.mark({ class: `cm-template-${kind}` }).range(from + start, from + start + text.length));
  for (const action of state.doc.sliceString(from, viewport.to).matchAll(ACTION)) {
    mark("action", action.index, action[0]);
    for (const token of action[0].matchAll(TOKEN)) {
      const [kind = ""] = Object.entries(token.groups ?? {}).find(([, text]) => text) ?? [];
      mark(kind, action.index + token.index, token[0]);
    }
  }
  return Decoration.set(marks, true);
}

export const templateSyntax: Extension = [
  keyColours,
  ViewPlugin.define(
    (view) => ({
      marks: decorate(view),
      update(change) {
        if (change.docChanged || change.viewportChanged) this.marks = decorate(view);
      },
    }),
    { decorations: ({ marks }) => marks },
  ),
];
