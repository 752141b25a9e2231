// Errors and warnings, as a list.

import type { Diagnostic } from "overseal";

import { forThePage, inPageTerms } from "../messages.ts";
import { type Child, count, h } from "./dom.ts";
import { icon } from "./icons.ts";
import { placeLink } from "./places.ts";
import { remedies } from "./remedies.ts";

/** More would be slow to draw at each key press, and no one would read them. */
const MOST = 100;

/** Messages quote names in backticks. */
export function prose(message: string): Child[] {
  return inPageTerms(message)
    .split("`")
    .map((part, index) => (index % 2 ? h("code", {}, part) : part));
}

function problem(diagnostic: Diagnostic): HTMLElement {
  const { severity, message, place, notes, trace, hints } = diagnostic;
  const detail = (...children: Child[]) => h("p", { class: "detail" }, ...children);
  const buttons = remedies(diagnostic);
  const body = h(
    "div",
    {},
    h("p", {}, ...prose(message)),
    buttons.length > 0 && h("div", { class: "remedies" }, ...buttons),
    place && detail(placeLink(place), ...trace.flatMap((entry) => [" via ", placeLink(entry)])),
    ...notes
      .filter(({ message }) => forThePage(message))
      .map((note) => detail(...prose(note.message), " ", note.place && placeLink(note.place))),
    ...hints.filter(forThePage).map((hint) => detail("Hint: ", ...prose(hint))),
  );
  return h("li", { class: severity }, icon(severity), body);
}

export function problemList(diagnostics: readonly Diagnostic[]): HTMLElement {
  const errorsFirst = diagnostics.toSorted((a, b) => a.severity.localeCompare(b.severity));
  const rest = diagnostics.length > MOST && h("li", {}, `And ${diagnostics.length - MOST} more.`);
  return h("ul", { class: "problems", "aria-label": "Problems" }, ...errorsFirst.slice(0, MOST).map(problem), rest);
}

/** Such as "2 errors, 1 warning". */
export function tally(diagnostics: readonly Diagnostic[]): string {
  const errors = diagnostics.filter(({ severity }) => severity === "error").length;
  const warnings = diagnostics.length - errors;
  return [errors > 0 && count(errors, "error"), warnings > 0 && count(warnings, "warning")].filter(Boolean).join(", ");
}

/** Returns a panel, and a function that shows problems in it: some at once, and others on request. */
export function problemPanel(
  kind: string,
): [HTMLElement, (all: readonly Diagnostic[], isNear: (problem: Diagnostic) => boolean) => void] {
  const panel = h("div", { class: `panel ${kind}`, "aria-live": "polite", hidden: true });
  let isOpen = false;
  let drawn = "";
  function draw(all: readonly Diagnostic[], isNear: (problem: Diagnostic) => boolean): void {
    const [near, far] = [all.filter(isNear), all.filter((problem) => !isNear(problem))];
    // A button must not vanish under the pointer for a result that says the same.
    const signature = JSON.stringify([near, far]);
    if (signature === drawn) return;
    drawn = signature;
    const more = h("details", { open: isOpen }, h("summary", {}, `${tally(far)} in other files`));
    more.addEventListener("toggle", () => {
      isOpen = more.open;
      if (isOpen && more.children.length === 1) more.append(problemList(far));
    });
    panel.hidden = near.length + far.length === 0;
    panel.replaceChildren(...(near.length > 0 ? [problemList(near)] : []), ...(far.length > 0 ? [more] : []));
  }
  return [panel, draw];
}
