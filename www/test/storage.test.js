import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";

import { fragment, scenario, TREE, unpack } from "./support.js";

scenario(
  "two tabs follow each other",
  async (app) => {
    await app.open(TREE);
    await app.saved(/three\.yaml/);
    const other = await app.otherTab();
    await other.press("New file");
    await other.answer("added.yaml", "Create");
    await other.replaceText("a: theirs\n");
    await other.file("dev/kustomization.yaml");
    await other.press("Rename file");
    await other.answer("test/kustomization.yaml", "Rename");

    await app.file("base/web.yaml");
    const paths = [...Object.keys(TREE).map((path) => path.replace("dev/", "test/")), "added.yaml"];
    await app.lists(paths);
    await app.file("added.yaml");
    await app.shows(app.editor, /a: theirs/);
    await other.page.reload();
    await other.lists(paths);

    await app.choose("Examples", "A faulty Secret");
    await app.press("Replace", app.dialog);
    await other.lists(["kustomization.yaml", "certificate.enc.yaml", "database.enc.yaml"]);
  },
  { firefox: true },
);

scenario("a browser that refuses to store is reported, and work is not lost unasked", async (app) => {
  await app.page.addInitScript(() => {
    IDBObjectStore.prototype.put = () => {
      throw new DOMException("no room", "QuotaExceededError");
    };
  });
  await app.open(TREE);
  await app.shows(app.message, /not keeping your work \(no room\)/);
  await app.replaceText("namePrefix: mine-\nresources: [../base]\n");
  await app.shows(app.output, /mine-web/);
  assert.equal(await app.asksBeforeReload(), true);
});

const sample = {
  version: 1,
  open: "base/web.yaml",
  overlay: "dev",
  secrets: "redact",
  edited: true,
  files: [...Object.entries(TREE).map(([path, text]) => ({ path, text })), { path: "logo.bin", base64: "AMgB" }],
};

/** What version 1 shared and stored. OVERSEAL_RELEASED may name a folder with what a release really wrote. */
const versionOne = [{ name: "a sample", link: fragment(sample), saved: JSON.stringify(sample) }];
if (process.env.OVERSEAL_RELEASED) {
  const read = (name) => readFileSync(join(process.env.OVERSEAL_RELEASED, name), "utf8").trim();
  versionOne.push({ name: "the release's", link: read("link.txt"), saved: read("saved-work.json") });
}

/** The page's own link must then hold all that version 1 held. */
async function assertOpen(app, saved) {
  const { files, open, overlay, secrets } = JSON.parse(saved);
  await app.lists(files.map(({ path }) => path));
  await app.shows(app.output, /kind: Deployment/);
  await app.press("Share");
  await app.dialog.waitFor();
  if (await app.dialog.getByText("Share anyway").isVisible()) await app.press("Share anyway");
  const shared = JSON.parse(unpack(await app.link()));
  const byPath = (files) => files.toSorted((a, b) => a.path.localeCompare(b.path));
  assert.deepEqual(
    [byPath(shared.files), shared.open, shared.overlay, shared.secrets],
    [byPath(files), open, overlay, secrets],
  );
}

function storeAsVersionOne(saved) {
  return new Promise((resolve) => {
    const request = indexedDB.open("overseal");
    request.onupgradeneeded = () => request.result.createObjectStore("workspace").put(saved, "current");
    request.onsuccess = () => resolve(request.result.close());
  });
}

for (const { name, link, saved } of versionOne) {
  scenario(`a link of version 1 opens whole: ${name}`, async (app) => {
    await app.page.goto(app.url + link);
    await assertOpen(app, saved);
  });

  scenario(`saved work of version 1 opens whole, also after it is stored again: ${name}`, async (app) => {
    await app.page.goto(`${app.url}icon.svg`);
    await app.page.evaluate(storeAsVersionOne, saved);
    await app.page.goto(app.url);
    await assertOpen(app, saved);
    await app.mode("keep");
    await app.mode(JSON.parse(saved).secrets);
    await app.saved(/"secrets":"redact"/);
    await app.page.reload();
    await assertOpen(app, saved);
  });
}
