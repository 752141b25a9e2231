// The faults of all the files.

import * as overseal from "overseal";

import { type Files, isKustomization, isTemplate } from "../workspace/workspace.ts";
import type { Tree } from "./protocol.ts";
import { restrictor, unsetVariables } from "./render.ts";

/** `check` reads only what a kustomization lists, so a file is read as the one resource of a build. */
async function syntaxFaults(path: string, files: Files): Promise<overseal.Diagnostic[]> {
  const content = files.get(path);
  if (content === undefined || !/\.ya?ml$/.test(path) || isKustomization(path) || isTemplate(path, files)) return [];
  const alone = { "kustomization.yaml": JSON.stringify({ resources: [`./${path}`] }), [path]: content };
  try {
    await overseal.build({ files: alone, secrets: "keep" });
    return [];
  } catch (error) {
    if (!(error instanceof overseal.OversealError)) throw error;
    return error.diagnostics.filter(({ code }) => code === "yaml-syntax").map((fault) => ({ ...fault, trace: [] }));
  }
}

type Rules = Pick<Tree, "loadAnywhere" | "emptyVariables">;

/** Opening another file changes nothing that `check` looks at. */
let last: { files: Files; rules: string; findings: overseal.Diagnostic[] } | undefined;

export async function check(
  { open, loadAnywhere, emptyVariables }: Rules & { open: string },
  files: Files,
): Promise<overseal.Diagnostic[]> {
  const options = { loadRestrictor: restrictor(loadAnywhere), unsetVariables: unsetVariables(emptyVariables) };
  const rules = JSON.stringify(options);
  if (last?.files !== files || last.rules !== rules) {
    const { diagnostics } = await overseal.check({ files, ...options });
    last = { files, rules, findings: diagnostics };
  }
  const { findings } = last;
  const isKnown = findings.some(({ severity, place }) => severity === "error" && place?.file === open);
  return isKnown ? findings : [...findings, ...(await syntaxFaults(open, files))];
}
