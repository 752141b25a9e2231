// Times edits in the built playground, from the key press to the frame that shows the output.
//
//     npm run build && npx tsx benches/playground.ts [COMMAND REPOSITORY ENTRY FILE]
//
// Without arguments it edits an overlay of 100 resources. With them it opens REPOSITORY as a zip, times the first result
// for the cluster at ENTRY beside the native COMMAND, checks that both give the same objects, and edits the first image
// tag in FILE. The repository's overseal.yaml must name a folder for each chart.

import assert from "node:assert/strict";
import { execFileSync } from "node:child_process";
import { readdirSync, readFileSync } from "node:fs";
import { join, relative, resolve } from "node:path";

import type { Page } from "playwright-core";

import { launch, serve } from "../scripts/browser.ts";
import { toLink } from "../www/src/workspace/link.ts";
import { settle } from "../www/src/workspace/targets.ts";
import { zipOf } from "../www/src/workspace/zip.ts";
import { percentile, services } from "./sample.ts";

/** How long a user takes to pick a file. The page loads the full module meanwhile. */
const CHOOSING_MS = 2000;

/** Runs in the page. It settles after the first frame in which the output has changed. */
function timeNextEdit(): { done: Promise<number> } {
  const done = new Promise<number>((resolve) => {
    let pressed = 0;
    addEventListener("keydown", ({ timeStamp }) => (pressed = timeStamp), { once: true, capture: true });
    const observer = new MutationObserver(() => {
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - pressed)));
    });
    const output = document.querySelector("section.output .cm-content");
    if (output) observer.observe(output, { subtree: true, childList: true, characterData: true });
  });
  return { done };
}

/** Runs in the page. It times from the message that a file is being read to the first frame that shows a cluster. */
function timeFirstResult(): { done: Promise<number> } {
  const done = new Promise<number>((resolve) => {
    let start: number | undefined;
    const observer = new MutationObserver(() => {
      if (document.querySelector(".toast .glyph-busy")) start ??= performance.now();
      if (!document.querySelector(".resources.units")) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(() => resolve(performance.now() - (start ?? NaN))));
    });
    observer.observe(document.body, { subtree: true, childList: true });
  });
  return { done };
}

/** Runs in the page. It collects how long each task of over 50 ms kept the page from answering. */
function watchLongTasks(): number[] {
  const durations: number[] = [];
  new PerformanceObserver((list) => durations.push(...list.getEntries().map(({ duration }) => duration))).observe({
    type: "longtask",
  });
  return durations;
}

/** Returns the median. */
async function timeEdits(page: Page, edits: number, pause: number): Promise<number> {
  const longTasks = await page.evaluateHandle(watchLongTasks);
  const times: number[] = [];
  for (let edit = 0; edit < edits; edit++) {
    await page.waitForTimeout(pause);
    const timer = await page.evaluateHandle(timeNextEdit);
    await page.keyboard.press(edit % 2 ? "Backspace" : "x");
    times.push(await timer.evaluate(({ done }) => done));
  }
  const [median, high] = [0.5, 0.95].map((share) => percentile(times, share).toFixed(0));
  const longest = Math.max(50, ...(await longTasks.jsonValue())).toFixed(0);
  console.log(`${edits} edits: median ${median} ms, 95th percentile ${high} ms; no task took over ${longest} ms`);
  return percentile(times, 0.5);
}

async function overlay(page: Page, url: string): Promise<void> {
  await page.goto(
    await toLink({ ...settle(new Map(Object.entries(services(25)))), secrets: "decrypt", edited: false }, url),
  );
  await page.getByText("100 resources").waitFor();
  // The last line holds the namespace, so each key changes all 100 resources.
  await page.getByRole("textbox", { name: "Editor" }).press("ControlOrMeta+End");
  await timeEdits(page, 60, 200);
}

async function cluster(
  page: Page,
  url: string,
  [command = "", cwd = "", entry = "", file = ""]: string[],
): Promise<void> {
  let printed = "";
  const native = Array.from({ length: 5 }, () => {
    const start = performance.now();
    const flags = ["render", "--offline", "--allow-missing", entry];
    printed = execFileSync(resolve(command), flags, { cwd, encoding: "utf8", maxBuffer: Infinity, stdio: "pipe" });
    return performance.now() - start;
  });
  const found = readdirSync(cwd, { recursive: true, withFileTypes: true }).filter((each) => each.isFile());
  const paths = found.map(({ parentPath, name }) => join(parentPath, name));
  const zip = zipOf(new Map(paths.map((path) => [relative(cwd, path), readFileSync(path)])), "repository");

  const choose = async (menu: string, item: string) => {
    await page.getByRole("button", { name: menu, exact: true }).click();
    await page.locator(".menu:popover-open").getByText(item).click();
  };
  await page.goto(url);
  await page.getByText("5 resources").waitFor();
  const [chooser] = await Promise.all([page.waitForEvent("filechooser"), choose("Open", "Zip file")]);
  await page.waitForTimeout(CHOOSING_MS);
  const timer = await page.evaluateHandle(timeFirstResult);
  await chooser.setFiles({
    name: "repository.zip",
    mimeType: "application/zip",
    buffer: Buffer.from(await zip.arrayBuffer()),
  });
  const [first, own] = [await timer.evaluate(({ done }) => done), percentile(native, 0.5)];
  console.log(
    `first result ${first.toFixed(0)} ms, ${(first / own).toFixed(1)} times the command's ${own.toFixed(0)} ms`,
  );
  assert.equal(await page.getByLabel("What to render").inputValue(), `cluster//${entry}`);

  const [download] = await Promise.all([page.waitForEvent("download"), choose("Download", "Rendered output")]);
  const objects = (yaml: string) => yaml.split(/^---\n/m).sort();
  assert.deepEqual(objects(readFileSync(await download.path(), "utf8")), objects(printed));
  console.log(`the download has the command's ${objects(printed).length} objects`);

  await page.getByLabel("Find a file").fill(file);
  await page.locator(".tree").getByTitle(file, { exact: true }).click();
  await page.getByRole("textbox", { name: "Editor" }).getByText("tag:").first().click();
  await page.keyboard.press("End");
  const edit = await timeEdits(page, 20, 1500);
  console.log(`an edit takes ${((100 * edit) / first).toFixed(0)}% of the first result's time`);
}

const [browser, server] = await Promise.all([launch(), serve(join(import.meta.dirname, "../www"))]);
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  page.setDefaultTimeout(120_000);
  const given = process.argv.slice(2);
  await (given.length > 0 ? cluster(page, server.url, given) : overlay(page, server.url));
} finally {
  await Promise.all([browser.close(), server.close()]);
}
