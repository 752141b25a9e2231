import assert from "node:assert/strict";

import { configMap } from "../../js/test/support.js";
import { encrypted, key } from "./keys.js";
import { DEPLOYMENT, eventually, scenario, TREE } from "./support.js";

const spotlight = (app) => app.editor.locator(".cm-spotlight");

scenario(
  "the first screen says what to try, and that edit shows in the output",
  async (app) => {
    await app.visit();
    await app.shows(app.page.getByLabel("Introduction", { exact: true }), /Change count: 3 to 5/);
    await app.editor.getByText("count").click();
    for (const key of ["End", "Backspace", "5"]) await app.page.keyboard.press(key);
    await app.shows(app.output.locator(".cm-spotlight"), /replicas: 5/);
    await eventually(async () => assert.ok((await app.output.locator(".cm-spotlight").boundingBox()).y < 580));
  },
  { viewport: { width: 1280, height: 600 } },
);

scenario("history tells namesakes apart, and finds a line within a long value", async (app) => {
  const widget = (group, rest = "") => `apiVersion: ${group}/v1\nkind: Widget\nmetadata:\n  name: same\n${rest}`;
  await app.open({
    "kustomization.yaml": "resources: [a.yaml, b.yaml, c.yaml, long.yaml]\n",
    "a.yaml": widget("a.example.com", "spec: from-a\n"),
    "b.yaml": widget("b.example.com", "spec: from-b\n"),
    "c.yaml": widget("b.example.com", "  namespace: other\nspec: from-c\n"),
    "long.yaml": configMap("long", "script: |\n    one\n    again\n    two\n    again\n    three"),
  });
  for (const name of "abc") {
    await app.output.getByText(`from-${name}`).click();
    await app.shows(app.history, new RegExp(`from-${name}\\s+${name}\\.yaml`));
    await app.shows(spotlight(app), new RegExp(`from-${name}`));
  }
  await app.output.getByText("two").click();
  await app.shows(spotlight(app), /^ +two$/);
});

scenario("an open history follows an edit, and Escape closes it", async (app) => {
  await app.open(TREE);
  await app.output.getByText("replicas: 9").click();
  await app.shows(app.history, /prod\/kustomization\.yaml:7/);
  await app.editor.press("ControlOrMeta+Home");
  await app.page.keyboard.insertText("# a note\n");
  await app.shows(app.history, /prod\/kustomization\.yaml:8/);
  await app.page.keyboard.press("Escape");
  await app.history.waitFor({ state: "hidden" });
});

scenario("the output is filtered and searched", async (app) => {
  const all = [DEPLOYMENT, configMap("web"), configMap("db\n  namespace: storage")].join("---\n");
  await app.open({ "kustomization.yaml": "resources: [all.yaml]\n", "all.yaml": all });
  await app.shows(app.status, /3 resources/);
  for (const [words, kept] of Object.entries({ "configmap web": ["ConfigMap/web"], storage: ["ConfigMap/db"] })) {
    await app.page.getByLabel("Filter resources").fill(words);
    assert.deepEqual(
      await app.page.locator(".resources button").evaluateAll((all) => all.map(({ title }) => title)),
      kept,
    );
    assert.equal((await app.output.innerText()).match(/kind:/g).length, 1);
  }
  await app.output.getByText("name: db").click();
  await app.shows(spotlight(app), /name: db/);
  await app.press("Search the output");
  await app.page.keyboard.type("storage");
  await app.shows(app.output.locator(".cm-searchMatch"), /^storage$/);
});

scenario("check marks its findings as you type, and no tick hides a fault elsewhere", async (app) => {
  await app.open({ ...TREE, "stray.yaml": "a: b\n" });
  const tick = app.status.locator(".glyph-ok");
  await tick.waitFor();
  await app.replaceText("resources: [../base]\nimages:\n- {name: ngnix, newTag: v1}\n");
  await app.shows(app.problems, /no image is named ngnix/);
  await app.shows(app.page.locator(".cm-lintRange-warning").first(), /ngnix/);
  await app.replaceText("resources: [../base]\n");
  await tick.waitFor();

  for (const [path, broken] of [
    ["dev/kustomization.yaml", "resources: [absent.yaml]\n"],
    ["stray.yaml", "a: b: c\n"],
  ]) {
    await app.file(path);
    await app.replaceText(broken);
    await app.shows(app.problems, new RegExp(`${path}:1`));
    await app.shows(app.status, /1 resource\s+\d errors? in the files/);
    assert.equal(await tick.count(), 0);
  }
  await app.shows(app.page.locator("section.editor summary"), /1 error in other files/);
});

scenario(
  "on a phone the output shows why the build failed",
  async (app) => {
    await app.open({ "kustomization.yaml": "bases: []\nresources: [absent.yaml]\n" });
    await app.press("Output");
    await app.shows(app.page.locator("section.output"), /absent\.yaml[^]*deprecated/);
  },
  { viewport: { width: 390, height: 700 }, isMobile: true, hasTouch: true },
);

scenario("a message offers a button where the command has a flag", async (app) => {
  const generator = "configMapGenerator:\n- {name: outer, files: [../outer.txt]}\n";
  await app.open({ ...encrypted, "a/kustomization.yaml": generator, "outer.txt": "x" }, { overlay: "." });
  await app.shows(app.problems, new RegExp(`Add a key[^]*${key.recipient}[^]*Demo key`));
  assert.doesNotMatch(await app.problems.innerText(), /keys\[|--[a-z]/);
  await app.press("Render without the key");
  await app.shows(app.output, /password: REDACTED/);

  await app.picker.selectOption("a");
  await app.press("Allow files outside the folder");
  await app.shows(app.output, /outer\.txt: x/);
  await app.press("Files outside the folder are allowed");
  await app.shows(app.status, /Build failed/);
});

scenario("Back and Forward move between views and files", async (app) => {
  await app.open(TREE);
  await app.file("base/web.yaml");
  await app.press("Graph");
  await app.page.goBack();
  await app.editor.getByText("Deployment").waitFor();
  await app.page.goBack();
  await app.shows(app.editor, /count: 9/);
  await app.page.goForward();
  await app.shows(app.editor, /Deployment/);
});
