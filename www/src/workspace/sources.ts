// Charts and repositories that a cluster takes from elsewhere. overseal.yaml names a folder for each, so the command
// finds them too in the downloaded files.

import type { Files } from "./workspace.ts";

const CONFIG = "overseal.yaml";

/** `source` is a URL or `KIND/NAME`. The file's comments and layout stay as they are. */
export function withSource(files: Files, source: string, folder: string): Files {
  const own = files.get(CONFIG);
  const text = typeof own === "string" ? own : "version: 1\n";
  const lineBreak = text.includes("\r\n") ? "\r\n" : "\n";
  const entry = `${JSON.stringify(source)}: ${JSON.stringify(folder)}`;
  if (text.includes(entry)) return files;
  const [inFlow, asBlock] = [/^sources:\s*\{/m, /^sources:[ \t]*(#.*)?(?=\r?$(\s*#.*)*(\s*\n(?<indent> +))?)/m];
  const indent = asBlock.exec(text)?.groups?.indent ?? "  ";
  let changed;
  if (inFlow.test(text)) changed = text.replace(inFlow, (start) => `${start}${entry}, `);
  else if (asBlock.test(text)) changed = text.replace(asBlock, (start) => `${start}${lineBreak}${indent}${entry}`);
  else changed = [text.trimEnd(), "sources:", `  ${entry}`, ""].join(lineBreak);
  return new Map(files).set(CONFIG, changed);
}

export function withFolder(files: Files, folder: string, added: Files): Files {
  return new Map([...files, ...Array.from(added, ([path, content]) => [`${folder}/${path}`, content] as const)]);
}

export function chartName(files: Files): string | undefined {
  const metadata = files.get("Chart.yaml");
  return typeof metadata === "string" ? /^name: *["']?(\w[\w.-]*)/m.exec(metadata)?.[1] : undefined;
}
