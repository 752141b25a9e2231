// Times an edit in the built playground, from the key press to the frame that shows its output.
//
//     npm run build && npx tsx benches/playground.ts

import { join } from "node:path";

import { launch, serve } from "../scripts/browser.ts";
import { toLink } from "../www/src/workspace/link.ts";
import { settle } from "../www/src/workspace/workspace.ts";
import { percentile, services } from "./sample.ts";

const EDITS = 60;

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

const [browser, server] = await Promise.all([launch(), serve(join(import.meta.dirname, "../www"))]);
try {
  const page = await browser.newPage({ viewport: { width: 1440, height: 900 } });
  await page.goto(
    await toLink({ ...settle(new Map(Object.entries(services(25)))), secrets: "decrypt", edited: false }, server.url),
  );
  await page.getByText("100 resources").waitFor();
  // The last line holds the namespace, so each key changes all 100 resources.
  await page.getByRole("textbox", { name: "Editor" }).press("ControlOrMeta+End");
  const times: number[] = [];
  for (let edit = 0; edit < EDITS; edit++) {
    await page.waitForTimeout(200);
    const timer = await page.evaluateHandle(timeNextEdit);
    await page.keyboard.press(edit % 2 ? "Backspace" : "x");
    times.push(await timer.evaluate(({ done }) => done));
  }
  const [median, high] = [0.5, 0.95].map((share) => percentile(times, share).toFixed(0));
  console.log(`${EDITS} edits of 100 resources: median ${median} ms, 95th percentile ${high} ms`);
} finally {
  await Promise.all([browser.close(), server.close()]);
}
