// The buttons that stand in for the flags and commands that the engine suggests.

import type { Diagnostic, Place } from "overseal";

import { openFile } from "../actions.ts";
import { state, update } from "../state.ts";
import { button } from "./dom.ts";
import { encryptFile } from "./encrypt.ts";
import { manageKeys } from "./keys.ts";

const REMEDIES: [advice: string, label: string, action: (file: string) => unknown][] = [
  ["`keys`", "Add a key", manageKeys],
  ["`--secrets redact`", "Render without the key", () => update({ secrets: "redact" })],
  ["`--secrets decrypt`", "Decrypt secrets", () => update({ secrets: "decrypt" })],
  ["`--load-restrictor", "Allow files outside the folder", () => update({ loadAnywhere: true })],
  ["`--ignore-mac`", "Skip the MAC check", () => update({ ignoreMac: true })],
  ["`--unset-variables", "Treat unset variables as empty", () => update({ emptyVariables: true })],
  ["`overseal encrypt", "Encrypt the file", (file) => (openFile(file), encryptFile(file))],
];

/** The dialog's code is loaded when it is asked for. */
function missing({ code, message, hints, place }: Diagnostic): [label: string, action: () => unknown] | undefined {
  const [, source, chart] = /`--source (?!URL=)(\S+)=DIR`(.* chart)?/.exec(hints.join("\n")) ?? [];
  if (source !== undefined)
    return ["Add its files", async () => (await import("./missing.ts")).addSource(source, chart !== undefined)];
  const [, name, version] = /`[^`]*\/(\w[\w.-]*)(?:@([^`/]+))?`/.exec(message) ?? [];
  const isChart = code.startsWith("remote-") && name !== undefined && place && namesChart(place);
  return isChart
    ? ["Add the chart", async () => (await import("./missing.ts")).addChart(place.file, name, version)]
    : undefined;
}

/** Whether the place lies in a chart's dependencies, or in a kustomization's `helmCharts`. */
function namesChart({ file, line }: Place): boolean {
  const text = state.files.get(file);
  const above = typeof text === "string" ? text.split("\n").slice(0, line) : [];
  return file.endsWith("Chart.yaml") || !!above.findLast((each) => /^\w/.test(each))?.startsWith("helmCharts");
}

export function remedies(diagnostic: Diagnostic): HTMLElement[] {
  const { hints, place } = diagnostic;
  const offered = REMEDIES.filter(([advice]) => hints.some((hint) => hint.includes(advice)));
  const buttons = offered.map(([, label, action]) =>
    button(label, () => void action(place?.file ?? ""), { kind: "outline" }),
  );
  const [label, add] = missing(diagnostic) ?? [];
  return label && add ? [button(label, () => void add(), { kind: "outline" }), ...buttons] : buttons;
}
