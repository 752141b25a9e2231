// What the editor, the output and the comparison share of CodeMirror.

import { yaml } from "@codemirror/lang-yaml";
import { HighlightStyle, syntaxHighlighting } from "@codemirror/language";
import { search, searchKeymap } from "@codemirror/search";
import { EditorState, type Extension, StateEffect, StateField } from "@codemirror/state";
import {
  Decoration,
  type DecorationSet,
  EditorView,
  highlightSpecialChars,
  keymap,
  lineNumbers,
  MatchDecorator,
  ViewPlugin,
} from "@codemirror/view";
import { tags } from "@lezer/highlight";

const colours = HighlightStyle.define([
  { tag: tags.propertyName, color: "var(--code-key)" },
  { tag: [tags.string, tags.special(tags.string)], color: "var(--code-string)" },
  { tag: tags.comment, color: "var(--muted)", fontStyle: "italic" },
  { tag: [tags.labelName, tags.typeName, tags.keyword], color: "var(--code-special)" },
  { tag: [tags.meta, tags.separator, tags.punctuation], color: "var(--muted)" },
]);

export const yamlSyntax: Extension = [yaml(), syntaxHighlighting(colours)];

const keyMatcher = new MatchDecorator({
  regexp: /(?<=^[ -]*)[^\s-][^\s]*(?=:( |$))/g,
  decoration: Decoration.mark({ class: "cm-key" }),
});

/** Colours the keys on the visible lines. Parsing all of the output again would delay each edit. */
export const keyColours = ViewPlugin.define(
  (view) => ({
    marks: keyMatcher.createDeco(view),
    update(change) {
      if (change.docChanged || change.viewportChanged) this.marks = keyMatcher.createDeco(view);
    },
  }),
  { decorations: ({ marks }) => marks },
);

const mark = StateEffect.define<number | undefined>();
const markedLine = Decoration.line({ class: "cm-spotlight" });

const spotlight = StateField.define<DecorationSet>({
  create: () => Decoration.none,
  update(marked, { effects, docChanged }) {
    const effect = effects.find((effect): effect is StateEffect<number | undefined> => effect.is(mark));
    if (effect?.value !== undefined) return Decoration.set(markedLine.range(effect.value));
    return effect || docChanged ? Decoration.none : marked;
  },
  provide: (field) => EditorView.decorations.from(field),
});

export function code(label: string): Extension {
  return [
    lineNumbers(),
    highlightSpecialChars(),
    keymap.of(searchKeymap),
    search({ top: true }),
    spotlight,
    EditorView.contentAttributes.of({ "aria-label": label }),
  ];
}

/** For rendered output. The caret still moves, so that the keyboard can pick a line, but a phone shows no keys. */
export const readOnly: Extension = [
  keyColours,
  EditorState.readOnly.of(true),
  EditorView.contentAttributes.of({ inputmode: "none" }),
];

/** Marks a line and puts the caret on it. */
export function markLine(view: EditorView, number: number, y: "center" | "start" | "nearest"): void {
  const { from } = view.state.doc.line(Math.min(number, view.state.doc.lines));
  const selection = y === "nearest" ? undefined : { anchor: from };
  view.dispatch({ selection, effects: [mark.of(from), EditorView.scrollIntoView(from, { y })] });
}

/** Marks a line, and scrolls only if it is out of sight. */
export function pointAt(view: EditorView, position: number): void {
  const { from } = view.state.doc.lineAt(position);
  view.dispatch({ effects: [mark.of(from), EditorView.scrollIntoView(from, { y: "nearest", yMargin: 60 })] });
}

export function clearMark(view: EditorView): void {
  view.dispatch({ effects: mark.of(undefined) });
}

/** The one change that turns `before` into `after`. Leaving the rest alone keeps the scroll position. */
export function difference(before: string, after: string): { from: number; to: number; insert: string } {
  const shorter = Math.min(before.length, after.length);
  let start = 0;
  while (start < shorter && before.charCodeAt(start) === after.charCodeAt(start)) start++;
  let end = 0;
  while (
    end < shorter - start &&
    before.charCodeAt(before.length - 1 - end) === after.charCodeAt(after.length - 1 - end)
  )
    end++;
  return { from: start, to: before.length - end, insert: after.slice(start, after.length - end) };
}
