import assert from "node:assert/strict";

import { configMap } from "../../js/test/support.js";
import { eventually, scenario, TREE } from "./support.js";

const changedLines = (app, side) => app.page.locator(`.cm-merge-${side} .cm-changedLine`).allTextContents();

scenario("Compare pairs siblings, names its sides, and shows that masked secrets differ", async (app) => {
  await app.visit();
  await app.press("Compare");
  await app.shows(app.page.getByRole("table"), /Secret\/payments-\w+ in shop-dev/);
  assert.equal(await app.page.getByLabel("Compare with").inputValue(), "overlays/dev");
  await app.mode("text");
  await app.shows(app.page.locator(".sides"), /overlays\/prod\s+overlays\/dev/);
  for (const side of "ab") assert.match((await changedLines(app, side)).join(), /PAYMENTS_TOKEN: <secret>/);

  // The table of other settings goes in the very step that changes them.
  const afterSwitch = await app.picker.evaluate((picker) => {
    picker.value = "base";
    picker.dispatchEvent(new Event("change"));
    return document.querySelector("section.compare").textContent;
  });
  assert.match(afterSwitch, /Comparing…/);
  assert.doesNotMatch(afterSwitch, /PAYMENTS/);
});

scenario("Compare tells a masked value that differs from one that does not", async (app) => {
  const overlay = (token) => `secretGenerator:\n- {name: a, literals: [same=1, token=${token}]}\n`;
  await app.open({ "dev/kustomization.yaml": overlay("one"), "prod/kustomization.yaml": overlay("two") });
  await app.press("Compare");
  await app.shows(app.page.getByRole("table"), /data\.token[^]*another value/);
  await app.mode("text");
  await eventually(async () => assert.equal((await changedLines(app, "b"))[0], "  token: <secret> # differs"));
});

scenario("Compare marks only the lines that differ, in long outputs and in long values", async (app) => {
  const lines = Array.from({ length: 2000 }, (_, index) => `setting ${index} = ${index % 7}`);
  const added = lines.flatMap((line, index) =>
    index % 1900 === 20 ? [line, ...Array(30).fill(`new ${index}`)] : line,
  );
  const overlay = (name, lines) => ({
    [`envs/${name}/kustomization.yaml`]: "resources: [map.yaml]\n",
    [`envs/${name}/map.yaml`]: configMap("settings", `text: |\n    ${lines.join("\n    ")}`),
  });
  await app.open({ ...overlay("prod", lines), ...overlay("qa", added), "zebra/kustomization.yaml": "resources: []\n" });
  await app.press("Compare");
  await app.shows(app.page.getByRole("table"), /1,896 equal lines/);
  assert.deepEqual([await app.page.locator("del").count(), await app.page.locator("ins").count()], [0, 60]);
  await app.mode("text");
  await eventually(async () => assert.equal((await changedLines(app, "b")).length, 60));
  assert.deepEqual(await changedLines(app, "a"), []);
});

scenario("Changes shows what the edits do to the output", async (app) => {
  await app.open(TREE, { overlay: "dev", open: "base/web.yaml" });
  const section = app.page.locator("section.changes");
  await app.press("Changes");
  await app.shows(section, /Edit a file/);
  await app.press("Edit");
  await app.replaceText(TREE["base/web.yaml"].replace("replicas: 1", "replicas: 4"));
  await app.press("Changes");
  await app.shows(section, /1 resource with differences[^]*Deployment\/web\s+spec\.replicas\s+1\s+4/);
  await app.picker.selectOption("prod");
  await app.shows(section, /No differences/);
});

scenario(
  "a large graph fits the window, zooms, and leads no arrow behind a card",
  async (app) => {
    const names = Array.from({ length: 30 }, (_, index) => `part-${index}`);
    const parts = names.map((name) => [`${name}/kustomization.yaml`, `resources: [../shared]\nnamePrefix: ${name}-\n`]);
    const top = `resources: [${[...names, "shared"].map((name) => `../${name}`)}]\n`;
    await app.open({
      ...Object.fromEntries(parts),
      "shared/kustomization.yaml": "resources: []\n",
      "prod/kustomization.yaml": top,
    });
    await app.press("Graph");
    const card = app.page.getByRole("article", { name: "overlay prod" });
    await card.waitFor();
    const faults = await app.page.locator(".dotted").evaluate((window) => {
      const cards = [...window.querySelectorAll(".card")].map((card) => card.getBoundingClientRect());
      const holds = (box, x, y, margin = 0) =>
        x > box.left + margin && x < box.right - margin && y > box.top + margin && y < box.bottom - margin;
      const points = [...window.querySelectorAll(".arrows > path")].flatMap((path) =>
        Array.from({ length: 40 }, (_, step) =>
          path.getPointAtLength((path.getTotalLength() * step) / 40).matrixTransform(path.getScreenCTM()),
        ),
      );
      const frame = window.getBoundingClientRect();
      return {
        arrows: points.length / 40,
        outside: cards.filter(
          ({ left, top, right, bottom }) => !holds(frame, left, top) || !holds(frame, right, bottom),
        ).length,
        behind: points.filter(({ x, y }) => cards.some((card) => holds(card, x, y, 2))).length,
      };
    });
    assert.deepEqual(faults, { arrows: 61, outside: 0, behind: 0 });
    const { width } = await card.boundingBox();
    await app.press("Zoom in");
    assert.ok((await card.boundingBox()).width > width);
    await app.press("Fit the graph");
    assert.equal((await card.boundingBox()).width, width);
  },
  { viewport: { width: 1280, height: 800 } },
);
