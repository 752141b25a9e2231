// The table of fields that differ.

import type { FieldChange } from "overseal";

import type { Comparison } from "../../engine/protocol.ts";
import { type Child, count, h } from "../dom.ts";
import { diffLines } from "./lines.ts";

/** So many equal lines stay on each side of a change in a long value. */
const CONTEXT = 2;

function equalLines(lines: readonly string[], isFirst: boolean, isLast: boolean): Child[] {
  const [head, tail] = [isFirst ? 0 : CONTEXT, isLast ? 0 : CONTEXT];
  const plain = (lines: readonly string[]) => lines.map((line) => h("div", {}, line));
  const skipped = lines.length - head - tail;
  if (skipped < 2) return plain(lines);
  return [
    ...plain(lines.slice(0, head)),
    h("div", { class: "skipped" }, count(skipped, "equal line")),
    ...plain(lines.slice(head + skipped)),
  ];
}

function markedLines(
  lines: readonly string[],
  changed: readonly [from: number, to: number][],
  tag: "del" | "ins",
): Child[] {
  let next = 0;
  const parts = changed.flatMap(([from, to], index) => {
    const equal = equalLines(lines.slice(next, from), index === 0, false);
    next = to;
    return [...equal, ...lines.slice(from, to).map((line) => h(tag, {}, line))];
  });
  return [...parts, ...equalLines(lines.slice(next), false, true)];
}

function cells({ before, after, secret }: FieldChange): HTMLElement[] {
  if (before !== null && after !== null && before !== after && (before + after).includes("\n")) {
    const [a, b] = [before.split("\n"), after.split("\n")];
    const changes = diffLines(a, b);
    return [
      markedLines(
        a,
        changes.map(({ fromA, toA }) => [fromA, toA]),
        "del",
      ),
      markedLines(
        b,
        changes.map(({ fromB, toB }) => [fromB, toB]),
        "ins",
      ),
    ].map((lines) => h("td", {}, h("pre", {}, ...lines)));
  }
  const cell = (side: string, value: string | null, note?: Child) =>
    value === null ? h("td", { class: "absent" }, "not set") : h("td", { class: side }, h("pre", {}, value), note);
  return [cell("removed", before), cell("added", after, secret && before === after && h("small", {}, "another value"))];
}

/** A long path wraps after a dot. */
function breakable(field: string): Child[] {
  return field.split(/(?<=\.)/).flatMap((part) => [part, h("wbr")]);
}

export function fieldTable([left, right]: readonly [string, string], changes: Comparison["changes"]): HTMLElement {
  const onlyIn = { added: `only in ${right}`, removed: `only in ${left}`, changed: "" };
  function section({
    resource: { kind, name, namespace },
    change,
    fields,
    unit,
  }: (typeof changes)[number]): HTMLElement {
    const title = h(
      "th",
      { colspan: 3, scope: "rowgroup" },
      `${kind}/${name}`,
      namespace && h("small", {}, ` in ${namespace}`),
      unit && h("small", {}, ` · from ${unit}`),
      change !== "changed" && h("span", { class: `tag ${change}` }, onlyIn[change]),
    );
    return h(
      "tbody",
      {},
      h("tr", {}, title),
      ...fields.map((row) => h("tr", {}, h("th", { scope: "row" }, ...breakable(row.field)), ...cells(row))),
    );
  }
  const head = h("thead", {}, h("tr", {}, ...["Field", left, right].map((title) => h("th", { scope: "col" }, title))));
  return h("table", { class: "differences" }, head, ...changes.map(section));
}
