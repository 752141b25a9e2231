// Errors and warnings, as a list.

import type { Diagnostic, Place } from "overseal";

import { show } from "../actions.ts";
import { state } from "../state.ts";
import { button, type Child, h } from "./dom.ts";
import { icon } from "./icons.ts";

/** Messages quote names in backticks. */
export function prose(message: string): Child[] {
  return message.split("`").map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

export function summary(diagnostics: readonly Diagnostic[]): string {
  return diagnostics.flatMap(({ message, hints }) => [message, ...hints]).join("; ");
}

export function placeLink(place: Place): HTMLElement {
  const label = place.line === undefined ? place.file : `${place.file}:${place.line}`;
  return state.files.has(place.file) ? button(label, () => show(place), { kind: "link" }) : h("code", {}, label);
}

function problem({ severity, message, place, notes, trace, hints }: Diagnostic): HTMLElement {
  const detail = (...children: Child[]) => h("p", { class: "detail" }, ...children);
  const body = h(
    "div",
    {},
    h("p", {}, ...prose(message)),
    place && detail(placeLink(place), ...trace.flatMap((entry) => [" via ", placeLink(entry)])),
    ...notes.map((note) => detail(...prose(note.message), " ", note.place && placeLink(note.place))),
    ...hints.map((hint) => detail("Hint: ", ...prose(hint))),
  );
  return h("li", { class: severity }, icon(severity), body);
}

export function problemList(diagnostics: readonly Diagnostic[]): HTMLElement {
  const errorsFirst = diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity));
  return h("ul", { class: "problems", "aria-label": "Problems" }, ...errorsFirst.map(problem));
}
