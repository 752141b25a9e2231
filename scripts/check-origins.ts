/**
 * Checks that `overseal explain` traces every line of every build in a suite to a line that exists.
 * A suite is a folder whose cases.jsonl gives each case's `name`, `root`, `dir` and `flags`.
 *
 *     npx tsx scripts/check-origins.ts PROGRAM SUITE
 */
import { execFileSync } from "node:child_process";
import { existsSync, readFileSync } from "node:fs";
import { join, resolve } from "node:path";

interface Case {
  name: string;
  root: string;
  dir?: string;
  flags?: string[];
}

interface Line {
  text: string;
  field: string;
  origin: { file: string; line?: number } | null;
}

interface Blame {
  resource: { kind: string; name: string };
  lines: Line[];
}

const [program, suite] = process.argv.slice(2).map((path) => resolve(path));
if (program === undefined || suite === undefined) throw new Error("usage: check-origins.ts PROGRAM SUITE");

const files = new Map<string, string[]>();

function linesOf(path: string): string[] {
  const lines = files.get(path) ?? (existsSync(path) ? readFileSync(path, "utf8").split("\n") : []);
  files.set(path, lines);
  return lines;
}

/** A blank line or a comment cannot have set a value. */
function hasOrigin(root: string, { origin }: Line): boolean {
  const text = origin?.line === undefined ? undefined : linesOf(resolve(root, origin.file))[origin.line - 1];
  return text !== undefined && /^\s*[^\s#]/.test(text);
}

const listing = readFileSync(join(suite, "cases.jsonl"), "utf8");
const cases = listing.trim().split("\n");
let traced = 0;
let faults = 0;
for (const { name, root, dir = ".", flags = [] } of cases.map((line) => JSON.parse(line) as Case)) {
  const cwd = join(suite, root);
  const run = (...args: string[]) =>
    execFileSync(program, [...args, ...flags], { cwd, encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" });
  const explained = run("explain", dir, "*/*", "--show-secrets", "--format=json");
  const { resources } = JSON.parse(explained) as { resources: Blame[] };
  const documents = resources.map(({ lines }) => lines.map(({ text }) => `${text}\n`).join(""));
  if (documents.join("---\n") !== run("build", dir)) {
    console.error(`${name}: the explained lines are not those of the build`);
    faults += 1;
  }
  for (const { resource, lines } of resources) {
    const lost = lines.filter((line) => !hasOrigin(cwd, line));
    for (const { field, origin } of lost) {
      console.error(`${name}: ${resource.kind}/${resource.name} ${field} has the origin ${JSON.stringify(origin)}`);
    }
    traced += lines.length - lost.length;
    faults += lost.length;
  }
}
console.log(`${String(cases.length)} builds: ${String(traced)} lines traced, ${String(faults)} faults`);
process.exitCode = faults > 0 || traced === 0 ? 1 : 0;
