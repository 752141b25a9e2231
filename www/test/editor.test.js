import assert from "node:assert/strict";
import { test } from "node:test";

import { build } from "overseal";

import { KUSTOMIZATION } from "../src/ui/editor/kustomization.ts";
import { scenario, TREE } from "./support.js";

scenario("a kustomization gets completion of fields, values and paths", async (app) => {
  await app.open(TREE, { overlay: "dev" });
  await app.editor.press("ControlOrMeta+End");
  await app.page.locator(".cm-completing").waitFor();
  const offers = app.page.getByRole("listbox");
  for (const [typed, offer] of [
    ["compo", "components"],
    ["\n- ../sc", "../scale"],
    ["\nconfigM", "configMapGenerator"],
    ["\n- behav", "behavior"],
    ["cr", "create"],
  ]) {
    await app.page.keyboard.insertText(typed.slice(0, -1));
    await app.page.keyboard.type(typed.at(-1));
    await offers.getByText(offer, { exact: true }).click();
  }
  await app.shows(app.editor, /components: \n- \.\.\/scale\nconfigMapGenerator:\n- behavior: create/);
});

test("the engine knows each field that is offered", async () => {
  const isUnknown = (kustomization) =>
    build({ files: { "kustomization.yaml": JSON.stringify(kustomization) } }).then(
      () => false,
      ({ code }) => code === "unknown-field",
    );
  assert.ok(await isUnknown({ patches: [{ typo: null }] }));
  // The table does not say which fields are lists, so each is tried both ways.
  async function walk(fields, wrappers) {
    for (const [name, field] of Object.entries(fields)) {
      for (const wrap of wrappers) assert.ok(!(await isUnknown(wrap({ [name]: null }))), name);
      const inner = wrappers.flatMap((wrap) => [
        (value) => wrap({ [name]: value }),
        (value) => wrap({ [name]: [value] }),
      ]);
      await walk(field.fields ?? {}, inner);
    }
  }
  await walk(KUSTOMIZATION, [(value) => value]);
});

scenario("a chart's templates are highlighted as such", async (app) => {
  const template = '{{/* a\nnote */}}\n{{- if .Values.on }}\nname: {{ "x" | quote }}\n{{- end }}\n';
  await app.open({ "web/Chart.yaml": "apiVersion: v2\nname: web\nversion: 1.0.0\n", "web/templates/a.yaml": template });
  await app.file("web/templates/a.yaml");
  const texts = (kind) => app.editor.locator(`.cm-template-${kind}`).allTextContents();
  assert.deepEqual(
    [await texts("keyword"), await texts("value"), await texts("string")],
    [["if", "end"], [".Values.on"], ['"x"']],
  );
  assert.match((await texts("comment")).join(), /a,note/);
});
