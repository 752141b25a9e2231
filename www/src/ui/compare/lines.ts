// Compares texts line by line. Compared letter by letter, long outputs exceed any limit on effort.

import { Change, diff } from "@codemirror/merge";

/** Changed lines are compared by their letters too, unless they are longer than this. */
const REFINED = 2000;
const TIMEOUT_MS = 2000;

/** The changes between two lists, in items. Each distinct line becomes one character for the library. */
export function diffLines(a: readonly string[], b: readonly string[]): readonly Change[] {
  const [inA, inB] = [new Set(a), new Set(b)];
  const codes = new Map<string, string>();
  const encode = (lines: readonly string[], other: Set<string>, unmatched: string) =>
    lines.map((line) => {
      if (!other.has(line)) return unmatched;
      // Past the 65,000 characters of one unit, those of two would break the count. Their lines then count as changed.
      const code = codes.size + (codes.size < 0xd7fe ? 2 : 0x802);
      if (!codes.has(line) && code <= 0xffff) codes.set(line, String.fromCharCode(code));
      return codes.get(line) ?? unmatched;
    });
  return diff(encode(a, inB, "\0").join(""), encode(b, inA, "\x01").join(""), { timeout: TIMEOUT_MS });
}

function starts(lines: readonly string[]): number[] {
  let next = 0;
  return [0, ...lines.map((line) => (next += line.length))];
}

/** The changes between two texts, in characters. */
export function diffTexts(a: string, b: string): Change[] {
  const [linesA, linesB] = [a.split(/(?<=\n)/), b.split(/(?<=\n)/)];
  const [startsA, startsB] = [starts(linesA), starts(linesB)];
  return diffLines(linesA, linesB).flatMap((lines) => {
    const [fromA = 0, toA = 0, fromB = 0, toB = 0] = [
      startsA[lines.fromA],
      startsA[lines.toA],
      startsB[lines.fromB],
      startsB[lines.toB],
    ];
    if (toA - fromA + toB - fromB > REFINED) return [new Change(fromA, toA, fromB, toB)];
    const letters = diff(a.slice(fromA, toA), b.slice(fromB, toB));
    return letters.map(
      (each) => new Change(fromA + each.fromA, fromA + each.toA, fromB + each.fromB, fromB + each.toB),
    );
  });
}
