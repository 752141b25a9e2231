import assert from "node:assert/strict";
import { once } from "node:events";
import { truncateSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";

import { build } from "overseal";

import { configMap, tree, VENDORED } from "../../js/test/support.js";
import {
  assertFreeOf,
  asUpload,
  dropFile,
  eventually,
  fileIn,
  fragment,
  linkTo,
  scenario,
  TREE,
  uncompressedZip,
} from "./support.js";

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
  await app.answer("../up.yaml", "Create");
  await app.shows(app.dialog, /relative path/);
  await app.answer("kustomization.yaml", "Create");
  await app.shows(app.dialog, /already exists/);
  await app.answer("old.yaml", "Create");
  await app.replaceText(configMap("fresh"));
  await app.press("Rename file");
  await app.answer("maps/new.yaml", "Rename");
  await app.shows(app.output, /name: fresh/);

  await app.press("Delete file");
  await app.shows(app.problems, /maps\/new\.yaml/);
  assert.deepEqual(await app.paths(), ["kustomization.yaml"]);
  await app.press("Undo");
  await app.shows(app.editor, /name: fresh/);
});

scenario(
  "work survives a reload, and is not replaced unasked",
  async (app) => {
    await startWork(app);
    await app.page.reload();
    await app.shows(app.output, /mine-web/);
    await app.choose("Examples", "A faulty Secret");
    await app.press("Cancel", app.dialog);
    await app.shows(app.editor, /mine-/);

    await app.page.goto(app.url + linkTo({ "theirs.yaml": "" }));
    await app.press("Replace", app.dialog);
    await eventually(async () => assert.deepEqual(await app.paths(), ["theirs.yaml"]));
  },
  { firefox: true },
);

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
  assert.equal(await app.picker.inputValue(), ".");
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
  truncateSync(join(large, "large.bin"), 201 << 20);
  await app.upload("Folder", large);
  await assertWorkKept(app, /limit of 200 MiB/);
});

scenario("a damaged link gets a message, and loses no work", async (app) => {
  await startWork(app);
  const links = [
    [linkTo(TREE).slice(0, -9), /damaged/],
    ["#v1=%%%", /damaged/],
    [fragment({ files: [{ path: "../a", text: "" }] }), /damaged/],
    [fragment({ files: [{ path: "a", text: 1 }] }), /damaged/],
    [linkTo({ a: " ".repeat(50 << 20) }), /limit of 20 MiB/],
    [linkTo(Object.fromEntries(Array.from({ length: 20_001 }, (_, index) => [index, ""]))), /limit of 20,000 files/],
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

scenario("after one visit it works with its server gone, or failing", async (app, t) => {
  await app.visit();
  await app.page.waitForFunction(() => navigator.serviceWorker.controller);
  await app.stopServer();
  await (await app.page.context().newCDPSession(app.page)).send("Network.clearBrowserCache");
  await app.visit();
  await app.download(() => app.choose("Download", "All files"));

  let refused = 0;
  const failing = createServer((_, response) => (refused++, response.writeHead(503).end("down")));
  t.after(() => failing.close().closeAllConnections());
  await once(failing.listen(new URL(app.url).port, "127.0.0.1"), "listening");
  await app.visit();
  assert.ok(refused > 0);
});

scenario("Undo restores all that Delete removed, and the trash button follows the selection", async (app) => {
  await app.open(TREE, { open: "base/web.yaml" });
  await app.file("base/web.yaml");
  await app.page.keyboard.press("Delete");
  await app.shows(app.message, /Deleted base\/web\.yaml/);
  await app.page.keyboard.press("Delete");
  await app.shows(app.message, /Deleted 2 files/);
  await app.press("Undo");
  await app.lists(Object.keys(TREE));

  await app.file("scale");
  await app.press("Delete folder");
  await app.shows(app.dialog, /Delete scale\?[^]*2 files/);
  await app.press("Delete", app.dialog);
  await app.shows(app.problems, /scale/);
  await app.lists(Object.keys(TREE).filter((path) => !path.startsWith("scale/")));
  await app.press("Undo");
  await app.shows(app.status, /1 resource/);
});

scenario("a folder is renamed with all that it holds", async (app) => {
  await app.open(TREE);
  await app.file("prod");
  await app.press("Rename folder");
  await app.answer("dev", "Rename");
  await app.shows(app.dialog, /dev is a folder/);
  await app.answer("live", "Rename");
  await app.lists(Object.keys(TREE).map((path) => path.replace("prod/", "live/")));
  assert.equal(await app.picker.inputValue(), "live");
});

scenario("a file that only sounds like a key is kept", async (app) => {
  await app.open({ "kustomization.yaml": "resources: [a.yaml]\n", "a.yaml": "" }, { open: "a.yaml" });
  await app.replaceText(`# AGE-SECRET-KEY-1... or "-----BEGIN PRIVATE KEY-----"?\n${configMap("storage-plugin-1")}`);
  await app.saved(/storage-plugin-1/);
  assert.equal(await app.asksBeforeReload(), false);
  await app.shows(app.output, /storage-plugin-1/);
});

scenario("pasted lines get the file's own line endings", async (app) => {
  const paste = (editor, text) => {
    const clipboardData = new DataTransfer();
    clipboardData.setData("text/plain", text);
    editor.dispatchEvent(new ClipboardEvent("paste", { clipboardData, cancelable: true }));
  };
  await app.open(
    { "kustomization.yaml": "resources: [a.yaml]\n", "a.yaml": "\n", "crlf.txt": "\r\n" },
    { open: "a.yaml" },
  );
  await app.editor.evaluate(paste, configMap("pasted").replaceAll("\n", "\r\n"));
  await app.shows(app.output, /name: pasted/);
  await app.file("crlf.txt");
  await app.editor.evaluate(paste, "a\nb");
  const shared = await app.shared();
  assert.deepEqual([fileIn(shared, "a.yaml"), fileIn(shared, "crlf.txt")], [`${configMap("pasted")}\n`, "a\r\nb\r\n"]);
});

scenario(
  "zips open whatever their paths look like, and not on test data",
  async (app) => {
    const files = {
      "app/kustomization.yaml": "resources: [a.yaml]\n",
      "app/a.yaml": configMap("real"),
      "test/testdata/prod/kustomization.yaml": "",
    };
    await app.visit();
    for (const [name, spell] of Object.entries({
      dotted: (path) => `./${path}`,
      windows: (path) => `top\\${path.replaceAll("/", "\\")}`,
    })) {
      const entries = Object.entries(files).map(([path, text]) => [spell(path), text.replace("real", name)]);
      await app.upload("Zip file", asUpload(await uncompressedZip(Object.fromEntries(entries))));
      await app.shows(app.output, new RegExp(`name: ${name}`));
      await app.lists(Object.keys(files));
    }
  },
  { firefox: true },
);

scenario("a zip that is dropped on the page opens", async (app) => {
  await app.visit();
  await app.editor.evaluate(dropFile, ["tree.zip", [...(await uncompressedZip(TREE))]]);
  await app.shows(app.output, /replicas: 9/);
});

scenario("a link does not replace an opened folder unasked", async (app) => {
  await app.visit();
  await app.upload("Folder", tree(TREE));
  await app.saved(/three\.yaml/);
  await app.page.goto("about:blank");
  await app.page.goto(app.url + linkTo({ "theirs.yaml": "" }));
  await app.press("Cancel", app.dialog);
  await app.lists(Object.keys(TREE));
});

scenario("a large tree shows few rows, finds any file, and stores only the file that is edited", async (app) => {
  const many = Array.from({ length: 1000 }, (_, index) => [`many/${1000 + index}.txt`, `text ${index}`]);
  await app.page.goto(app.url + linkTo({ ...TREE, ...Object.fromEntries(many) }));
  await app.lists(["prod/kustomization.yaml"]);
  await app.file("many");
  await app.shows(app.page.locator(".tree"), /1299\.txt\s+700 more/);
  await app.page.getByLabel("Find a file").fill("many 1999");
  await app.file("many/1999.txt");
  await app.saved(/text 999/);

  await app.recordWrites();
  await app.replaceText("edited");
  await app.saved(/"edited"[^:]/);
  assertFreeOf(app.writes.join(), "text 5");
  await app.page.reload();
  await app.shows(app.editor, /edited/);
});
