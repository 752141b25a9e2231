import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { gzipSync } from "node:zlib";

import { DEPLOYMENT, eventually, scenario, SITE, TREE } from "./support.js";

scenario("it opens on a working example, and every example shows its point", async (app) => {
  await app.visit();
  await app.shows(app.page.locator(".resources"), /Secret[^]*Deployment/);
  assert.equal(await app.problems.isVisible(), false);

  await app.choose("Examples", "Replacing a base's Secret");
  await app.press("Reveal");
  await app.shows(app.output, /name: (database-\w+)[^]*DB_PASSWORD: tide-lantern-orchard-41[^]*name: \1/);
  await app.choose("Examples", "One Secret in many namespaces");
  await app.shows(
    app.page.locator(".resources"),
    /Secret · checkout\sregistry\sSecret · search\sregistry\sSecret · storefront\sregistry$/,
  );
  await app.choose("Examples", "Components over several levels");
  await app.shows(app.output, /replicas: 3[^]*prometheus.io\/scrape[^]*PodDisruptionBudget/);
  assert.equal(await app.problems.isVisible(), false);
  await app.choose("Examples", "A faulty Secret");
  for (const fault of [/port/, /base64/, /tls\.key/]) await app.shows(app.problems, fault);
  assert.doesNotMatch(await app.problems.innerText(), /5432|not base64!/);
});

scenario(
  "the first visit loads at most 1,350 KB gzipped, with its offline copy",
  async (app) => {
    const paths = new Set();
    app.page.context().on("request", (request) => paths.add(new URL(request.url()).pathname));
    await app.visit();
    await app.page.waitForFunction(() => navigator.serviceWorker.controller);
    const files = [...paths].filter((path) => /^\/.*\.\w+$/.test(path)).map((path) => join(SITE, "dist", path));
    assert.equal(files.filter((file) => file.endsWith(".wasm")).length, 1);
    const bytes = files.reduce((sum, file) => sum + gzipSync(readFileSync(file)).length, 0);
    assert.ok(bytes <= 1_350_000, String(bytes));
  },
  { tools: ["wasm-opt"] },
);

scenario(
  "it renders in a worker as you type, for the overlay that is picked",
  async (app) => {
    await app.open(TREE);
    await app.shows(app.output, /replicas: 9/);
    assert.ok(app.page.workers().length > 0);
    await app.editor.press("ControlOrMeta+End");
    await app.page.keyboard.type("namePrefix: live-");
    await app.shows(app.output, /name: live-web/);
    await app.shows(app.page.locator(".resources"), /Deployment\slive-web/);

    const picker = app.picker;
    assert.deepEqual(await picker.locator("option").allTextContents(), ["base", "dev", "prod"]);
    await picker.selectOption("dev");
    await app.shows(app.output, /replicas: 1/);
  },
  { firefox: true },
);

scenario("the resource list scrolls the output", async (app) => {
  const many = Array.from({ length: 60 }, (_, index) => DEPLOYMENT.replace("web", `web-${100 + index}`)).join("---\n");
  await app.open({ "kustomization.yaml": "resources: [all.yaml]\n", "all.yaml": many });
  await app.shows(app.output, /web-100/);
  assert.doesNotMatch(await app.output.innerText(), /web-159/);
  await app.page.getByTitle("Deployment/web-159").click();
  await app.shows(app.output, /web-159/);
});

scenario("an error is marked at its line, and the last good output stays", async (app) => {
  await app.open(TREE, { open: "base/kustomization.yaml" });
  await app.shows(app.output, /replicas: 9/);
  await app.replaceText("resources:\n- web.yaml\n- absent.yaml\n");
  await app.shows(app.page.locator(".cm-lintRange-error"), /^absent\.yaml$/);
  await app.shows(app.problems, /base\/kustomization\.yaml:3\s+via\s+prod\/kustomization\.yaml:2/);
  await app.shows(app.page.locator("section.output"), /last good output[^]*replicas: 9/);

  await app.press("prod/kustomization.yaml:2");
  await app.shows(app.editor.locator(".cm-spotlight"), /\.\.\/base/);
  await app.file("base/kustomization.yaml");
  await app.editor.press("ControlOrMeta+z");
  await app.problems.waitFor({ state: "hidden" });
});

scenario(
  "a line of output leads to the line that set it, and to its history",
  async (app) => {
    await app.open(TREE, { open: "base/web.yaml" });
    await app.output.getByText("replicas: 9").click();
    await app.shows(app.editor.locator(".cm-spotlight"), /count: 9/);
    const history = app.page.getByRole("complementary", { name: "History" });
    await app.shows(
      history,
      /spec\.replicas[^]*1\sbase\/web\.yaml:6[^]*patch\s3\sscale\/three\.yaml:6[^]*replicas\s9\sprod\/kustomization\.yaml:7/,
    );

    await app.press("scale/three.yaml:6", history);
    await app.shows(app.editor.locator(".cm-spotlight"), /replicas: 3/);
  },
  { firefox: true },
);

scenario(
  "two overlays are compared by field and as text",
  async (app) => {
    await app.open(TREE);
    await app.press("Compare");
    await app.page.getByLabel("Compare with").selectOption("dev");
    await app.shows(app.page.getByRole("table"), /Field\s+prod\s+dev[^]*web[^]*spec\.replicas\s+9\s+1/);
    await app.mode("text");
    await app.shows(app.page.locator(".cm-merge-a .cm-changedLine"), /replicas: 9/);
    await app.shows(app.page.locator(".cm-merge-b .cm-changedLine"), /replicas: 1/);
  },
  { firefox: true },
);

scenario(
  "the graph shows bases, components and patches, and opens them",
  async (app) => {
    await app.open(TREE);
    await app.press("Graph");
    await app.page.getByRole("article", { name: "overlay prod, which includes base, scale" }).waitFor();
    assert.equal(await app.page.locator(".arrows > path").count(), 2);
    const component = app.page.getByRole("article", { name: "component scale" });
    await app.shows(component, /three\.yaml\spatch/);
    await component.getByText("three.yaml").click();
    await app.shows(app.editor, /replicas: 3/);
    assert.ok(await app.editor.evaluate((editor) => editor === document.activeElement));
  },
  { firefox: true },
);

scenario("the keyboard alone opens a file and traces a line", async (app) => {
  const { page } = app;
  const tabTo = (selector) =>
    eventually(async () => {
      await page.keyboard.press("Tab");
      assert.ok(await page.evaluate((selector) => document.activeElement.matches(selector), selector));
    });
  await app.open(TREE);
  await app.shows(app.output, /replicas: 9/);
  await tabTo(".tree button");
  for (const key of ["Home", "ArrowDown", "ArrowDown", "Enter"]) await page.keyboard.press(key);
  await app.shows(app.editor, /kind: Deployment/);
  await tabTo('[aria-label="Output"]');
  for (const key of ["ControlOrMeta+End", "Enter"]) await page.keyboard.press(key);
  await app.shows(page.getByRole("complementary", { name: "History" }), /containers\[name=main\]\.name/);
});

scenario(
  "the theme follows the system until it is switched",
  async (app) => {
    const background = () => app.page.evaluate(() => getComputedStyle(document.body).backgroundColor);
    await app.visit();
    assert.equal(await background(), "rgb(18, 23, 29)");
    await app.press("Switch between light and dark");
    await app.visit();
    assert.equal(await background(), "rgb(255, 255, 255)");
  },
  { colorScheme: "dark" },
);

scenario(
  "on a phone each view fills the screen, and none overflows it",
  async (app) => {
    await app.open(TREE);
    for (const [name, pane] of Object.entries({
      Files: "files",
      Edit: "editor",
      Output: "output",
      Changes: "changes",
      Compare: "compare",
      Graph: "graph",
    })) {
      await app.press(name);
      assert.equal((await app.page.locator(`section.${pane}`).boundingBox()).width, 360);
      assert.equal(await app.page.evaluate(() => document.documentElement.scrollWidth), 360);
    }
    await app.press("Files");
    await app.file("base/web.yaml");
    await app.editor.getByText("Deployment").waitFor();
  },
  { viewport: { width: 360, height: 700 }, isMobile: true, hasTouch: true },
);
