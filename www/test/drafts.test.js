import assert from "node:assert/strict";

import { decrypt } from "overseal";

import { PASSWORD, SECRET } from "../../js/test/support.js";
import { addKey, openWithKey, privateKey } from "./keys.js";
import { assertFreeOf, fileIn, scenario, unzip } from "./support.js";

const decrypted = (content) => decrypt({ content, keys: [privateKey] });

async function startDraft(app) {
  await openWithKey(app);
  await app.press("Decrypt and edit");
  await app.shows(app.editor, new RegExp(PASSWORD));
}

/** Each key is stored, or held back, before the next one is pressed. */
async function typeSlowly(app, text) {
  for (const letter of text) {
    await app.page.keyboard.type(letter);
    await app.page.locator('section.editor[aria-busy="false"]').waitFor();
  }
}

scenario(
  "a draft that would show a secret is held back, and no write to storage holds one",
  async (app) => {
    await startDraft(app);
    await app.recordWrites();
    const { keyboard } = app.page;
    const mistakes = [
      async () => (await app.selectLine(PASSWORD), await keyboard.press("ArrowLeft"), typeSlowly(app, "# ")),
      async () => (await app.selectLine(PASSWORD), typeSlowly(app, "password: zq9-new")),
      async () => (await app.selectLine("stringData"), await keyboard.press("Home"), keyboard.press("Delete")),
      async () => app.replaceText(`${SECRET}    ${PASSWORD}: x\n`),
    ];
    for (const mistake of mistakes) {
      await mistake();
      await app.shows(app.notice, /Not stored: the marked text would not be encrypted/);
      await app.page.locator(".cm-lint-marker-error").first().waitFor();
      await app.press("Share");
      await app.press("Show the file", app.dialog);
      await app.replaceText(SECRET);
      await app.shows(app.notice, /encrypted again as you type/);
    }

    await app.editor.press("ControlOrMeta+End");
    await typeSlowly(app, "    token: zq9-more");
    await app.saved(/token: ENC\[/);
    const shared = await app.shared();
    assert.equal(await decrypted(fileIn(shared, "secret.yaml")), `${SECRET}    token: zq9-more\n`);
    assert.match(app.writes.join(), /token: ENC\[/);
    assertFreeOf([shared, ...app.writes].join(), PASSWORD, "password: z", "token: z", "zq9-", "AGE-SECRET-KEY");
  },
  { firefox: true },
);

scenario("a change to a draft's clear part is stored once the user agrees", async (app) => {
  await startDraft(app);
  await app.replaceText(SECRET.replace("name: db", "name: renamed"));
  await app.press("Store it in clear text");
  await app.shows(app.output, /name: renamed/);
  await app.press("Lock");
  await app.editor.press("ControlOrMeta+z");
  await app.shows(app.editor, /name: renamed[^]*password: ENC\[/);
});

scenario("a draft with an error is never lost unasked, and the file holds no half-typed line", async (app) => {
  await startDraft(app);
  const finished = `${SECRET}    first: done\n`;
  await app.editor.press("ControlOrMeta+End");
  await typeSlowly(app, "    first: done\n");
  await typeSlowly(app, "second: ha: lf");
  await app.shows(app.notice, /Not stored: the text has an error/);

  await app.file("kustomization.yaml");
  await app.shows(app.notice, /changes to secret\.yaml are not stored/);
  assert.equal(await app.asksBeforeReload(), true);
  await app.choose("Examples", "A faulty Secret");
  await app.shows(app.dialog, /would be lost:\s+secret\.yaml/);
  await app.press("Cancel");
  await app.press("Keys");
  await app.press("Forget Demo key (anyone has it)");
  await app.press("Forget Pasted key");
  await app.press("Cancel", app.page.getByRole("dialog", { name: "Forget this key?" }));
  await app.press("Close", app.page.getByRole("dialog", { name: "Keys" }));
  await app.choose("Download", "All files");
  await app.press("Show the file", app.dialog);
  await app.shows(app.editor, /second: ha: lf/);

  await app.press("Lock");
  await app.press("Discard", app.dialog);
  const files = await unzip(await app.download(() => app.choose("Download", "All files")));
  assert.equal(await decrypted(files["overseal-files/secret.yaml"]), finished);
});

scenario("a draft follows another tab, unless that would lose what was typed", async (app) => {
  await startDraft(app);
  const other = await app.otherTab();
  await addKey(other);
  await other.press("Decrypt and edit");
  await other.shows(other.editor, new RegExp(PASSWORD));
  await other.replaceText(`${SECRET}    a: theirs\n`);
  await app.shows(app.editor, /a: theirs/);

  await app.replaceText(`${SECRET}    b: "mine\n`);
  await app.shows(app.notice, /has an error/);
  await other.replaceText(`${SECRET}    c: later\n`);
  await app.saved(/c: ENC/);
  await app.replaceText(`${SECRET}    b: mine\n`);
  await app.press("Store my version");
  await other.shows(other.editor, /b: mine/);
});
