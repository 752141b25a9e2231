import assert from "node:assert/strict";
import { truncateSync } from "node:fs";
import { join } from "node:path";

import { TextReader, Uint8ArrayWriter, ZipWriter } from "@zip.js/zip.js";
import { build } from "overseal";

import { configMap, tree, VENDORED } from "../../js/test/support.js";
import { eventually, fragment, linkTo, scenario, TREE } from "./support.js";

const asUpload = (buffer) => ({ name: "tree.zip", mimeType: "application/zip", buffer });

async function uncompressedZip(files) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { level: 0, useWebWorkers: false });
  for (const [path, text] of Object.entries(files)) await writer.add(path, new TextReader(text));
  return Buffer.from(await writer.close());
}

async function answer(app, path, verb) {
  await app.dialog.getByLabel("Path").fill(path);
  await app.press(verb, app.dialog);
}

/** Leaves the page with an edit that nothing may lose. */
async function startWork(app) {
  await app.open(TREE, { overlay: "dev" });
  await app.replaceText("namePrefix: mine-\nresources: [../base]\n");
  await app.shows(app.output, /mine-web/);
  await app.saved(/mine-/);
}

async function assertWorkKept(app, message) {
  await app.shows(app.message, message);
  await app.shows(app.editor, /mine-/);
}

scenario("files are added, renamed and deleted", async (app) => {
  await app.open({ "kustomization.yaml": "resources: [maps/new.yaml]\n" });
  await app.press("New file");
  await answer(app, "../up.yaml", "Create");
  await app.shows(app.dialog, /relative path/);
  await answer(app, "kustomization.yaml", "Create");
  await app.shows(app.dialog, /already exists/);
  await answer(app, "old.yaml", "Create");
  await app.replaceText(configMap("fresh"));
  await app.press("Rename file");
  await answer(app, "maps/new.yaml", "Rename");
  await app.shows(app.output, /name: fresh/);

  await app.press("Delete file");
  await app.shows(app.problems, /maps\/new\.yaml/);
  assert.deepEqual(await app.paths(), ["kustomization.yaml"]);
  await app.press("Undo");
  await app.shows(app.editor, /name: fresh/);
});

scenario("work survives a reload, and is not replaced unasked", async (app) => {
  await startWork(app);
  await app.page.reload();
  await app.shows(app.output, /mine-web/);
  await app.choose("Examples", "A faulty Secret");
  await app.press("Cancel", app.dialog);
  await app.shows(app.editor, /mine-/);

  await app.page.goto(app.url + linkTo({ "theirs.yaml": "" }));
  await app.press("Replace", app.dialog);
  await eventually(async () => assert.deepEqual(await app.paths(), ["theirs.yaml"]));
});

scenario("a folder opens, renders, and comes back as output and as a zip", async (app) => {
  const generator = "configMapGenerator:\r\n- name: c\r\n  files: [logo.bin, crlf.txt]\r\n";
  const files = { "kustomization.yaml": generator, "logo.bin": Uint8Array.of(0, 200, 1), "crlf.txt": "a\r\nb\r\n" };
  await app.visit();
  await app.upload("Folder", tree({ ...files, ".git/HEAD": "" }));
  await app.shows(app.message, /Opened 3 files\. 1 binary file/);
  await app.file("logo.bin");
  await app.shows(app.page.locator("section.editor"), /binary file of 3 bytes/);
  await app.file("crlf.txt");
  await app.editor.press("ControlOrMeta+End");
  await app.page.keyboard.type("c\n");

  const { yaml } = await build({ files: { ...files, "crlf.txt": "a\r\nb\r\nc\r\n" } });
  const output = async () => (await app.download(() => app.choose("Download", "Rendered output"))).toString();
  assert.equal(await output(), yaml);

  const zip = await app.download(() => app.choose("Download", "All files"));
  await app.choose("Examples", "A faulty Secret");
  await app.press("Replace", app.dialog);
  await app.upload("Zip file", asUpload(zip));
  await app.shows(app.output, /logo\.bin/);
  assert.equal(await output(), yaml);
});

scenario("a folder with vendored remote bases renders", async (app) => {
  await app.visit();
  await app.upload("Folder", tree(VENDORED));
  await app.shows(app.output, /name: vendored-/);
  assert.equal(await app.page.getByLabel("Overlay", { exact: true }).inputValue(), ".");
});

scenario("a damaged zip or an oversize folder gets a message, and loses no work", async (app) => {
  await startWork(app);
  const zip = await uncompressedZip({ "a.yaml": "original text" });
  const altered = Buffer.from(zip.toString("latin1").replace("original", "replaced"), "latin1");
  for (const damaged of [zip.subarray(0, 40), altered, Buffer.from("no zip")]) {
    await app.upload("Zip file", asUpload(damaged));
    await assertWorkKept(app, /tree\.zip\. It is damaged/);
    await app.press("Dismiss");
  }

  const large = tree({ "large.bin": "" });
  truncateSync(join(large, "large.bin"), 21 << 20);
  await app.upload("Folder", large);
  await assertWorkKept(app, /limit of 20 MiB/);
  await app.upload("Folder", tree(Object.fromEntries(Array.from({ length: 2001 }, (_, index) => [index, ""]))));
  await assertWorkKept(app, /limit of 2000 files/);
});

scenario("a damaged link gets a message, and loses no work", async (app) => {
  await startWork(app);
  const links = [
    [linkTo(TREE).slice(0, -9), /damaged/],
    ["#v1=%%%", /damaged/],
    [fragment({ files: [{ path: "../a", text: "" }] }), /damaged/],
    [fragment({ files: [{ path: "a", text: 1 }] }), /damaged/],
    [linkTo({ a: " ".repeat(50 << 20) }), /limit of 20 MiB/],
    ["#v2=abc", /newer version/],
  ];
  for (const [link, message] of links) {
    await app.page.goto("about:blank");
    await app.page.goto(app.url + link);
    await assertWorkKept(app, message);
  }
});

scenario("names and content stay text", async (app) => {
  const markup = "<img src=x onerror=alert(1)>";
  await app.open(
    {
      [`${markup}/kustomization.yaml`]: `resources: ["${markup}.yaml"]\n`,
      [`${markup}/${markup}.yaml`]: configMap(`"${markup}"`),
      "other/kustomization.yaml": `resources: ["${markup}"]\n`,
    },
    { overlay: markup },
  );
  await app.output.getByText(markup).click();
  for (const part of [".tree", ".resources", ".history"]) await app.shows(app.page.locator(part), /<img src=x/);
  await app.press("Graph");
  await app.shows(app.page.locator(".card"), /<img src=x/);
  await app.press("Compare");
  await app.shows(app.page.locator(".compare .problems"), /<img src=x/);
  assert.equal(await app.page.locator('img[src="x"]').count(), 0);
});

scenario("after one visit it works with its server gone", async (app) => {
  await app.visit();
  await app.page.waitForFunction(() => navigator.serviceWorker.controller);
  await app.stopServer();
  await (await app.page.context().newCDPSession(app.page)).send("Network.clearBrowserCache");
  await app.visit();
  await app.download(() => app.choose("Download", "All files"));
});
