// Serves the built playground on the loopback address, and drives it in Chromium.

import assert from "node:assert/strict";
import { readdir, readFile, rm } from "node:fs/promises";
import { join } from "node:path";
import { after, test } from "node:test";
import { setTimeout } from "node:timers/promises";
import { gunzipSync, gzipSync } from "node:zlib";

import { TextReader, Uint8ArrayReader, Uint8ArrayWriter, ZipReader, ZipWriter, TextWriter } from "@zip.js/zip.js";

import { needs, tree } from "../../js/test/support.js";
import { launch, launchFirefox, serve } from "../../scripts/browser.ts";

const PATIENCE_MS = 30_000;

export const SITE = join(import.meta.dirname, "..");

const FIREFOX_DOWNLOADS = tree();

const browsers = {};
after(() => Promise.all(Object.values(browsers).map((browser) => browser.close())));

export function fragment(workspace) {
  return `#v1=${gzipSync(JSON.stringify({ version: 1, ...workspace })).toString("base64url")}`;
}

export function linkTo(files, settings) {
  return fragment({ files: Object.entries(files).map(([path, text]) => ({ path, text })), ...settings });
}

export function unpack(link) {
  return gunzipSync(Buffer.from(link.split("#v1=")[1], "base64url")).toString();
}

export const asUpload = (buffer) => ({ name: "tree.zip", mimeType: "application/zip", buffer });

/** Runs in the page. */
export function dropFile(target, [name, bytes]) {
  const dataTransfer = new DataTransfer();
  dataTransfer.items.add(new File([Uint8Array.from(bytes)], name));
  target.dispatchEvent(new DragEvent("drop", { dataTransfer, bubbles: true, cancelable: true }));
}

export async function uncompressedZip(files) {
  const writer = new ZipWriter(new Uint8ArrayWriter(), { level: 0, useWebWorkers: false });
  for (const [path, text] of Object.entries(files)) await writer.add(path, new TextReader(text));
  return Buffer.from(await writer.close());
}

export async function unzip(buffer) {
  const entries = await new ZipReader(new Uint8ArrayReader(new Uint8Array(buffer)), {
    useWebWorkers: false,
  }).getEntries();
  const read = async (entry) => [entry.filename, await entry.getData(new TextWriter())];
  return Object.fromEntries(await Promise.all(entries.map(read)));
}

export const fileIn = (shared, name) => JSON.parse(shared).files.find(({ path }) => path === name).text;

export function assertFreeOf(text, ...secrets) {
  for (const value of secrets) assert.ok(!text.includes(value), `${value} is in ${text}`);
}

/** Repeats `check` until it stops throwing. */
export async function eventually(check) {
  for (const deadline = Date.now() + PATIENCE_MS; ;) {
    try {
      return await check();
    } catch (error) {
      if (Date.now() > deadline) throw error;
      await setTimeout(50);
    }
  }
}

/** Playwright misses Firefox's news of a download. An unfinished one is an empty file, with a second one beside it. */
function takeFirefoxDownload() {
  return eventually(async () => {
    const names = await readdir(FIREFOX_DOWNLOADS);
    assert.equal(names.length, 1);
    const content = await readFile(join(FIREFOX_DOWNLOADS, names[0]));
    assert.ok(content.length > 0);
    await rm(join(FIREFOX_DOWNLOADS, names[0]));
    return content;
  });
}

/** The page, in the words of its user. */
class Playground {
  constructor(page, server) {
    this.page = page;
    this.url = server.url;
    this.stopServer = server.close;
    this.editor = page.getByRole("textbox", { name: "Editor" });
    this.output = page.locator("section.output .cm-content");
    this.problems = page.locator("section.editor .problems");
    this.message = page.getByRole("status");
    this.notice = page.locator("section.editor [aria-live]").first();
    this.status = page.locator("section.output .status");
    this.picker = page.getByLabel("What to render");
    this.history = page.getByRole("complementary", { name: "History" });
    this.dialog = page.getByRole("dialog");
  }

  /** Starts on `files`, by way of a link. */
  async open(files, settings) {
    await this.page.goto(this.url + linkTo(files, settings));
    await this.lists(Object.keys(files));
  }

  lists(paths) {
    return eventually(async () => assert.deepEqual((await this.paths()).sort(), paths.toSorted()));
  }

  async answer(path, verb) {
    await this.dialog.getByLabel("Path").fill(path);
    await this.press(verb, this.dialog);
  }

  /** Selects the first line of the editor that holds `text`, from its margin. */
  async selectLine(text) {
    await this.editor.getByText(text).first().click();
    await this.page.keyboard.press("End");
    for (const key of ["Shift+Home", "Shift+Home"]) await this.page.keyboard.press(key);
  }

  async visit() {
    await this.page.goto(this.url);
    await this.shows(this.output, /apiVersion/);
  }

  paths() {
    return this.page.locator(".tree button:not([aria-expanded])").evaluateAll((rows) => rows.map(({ title }) => title));
  }

  press(name, within = this.page) {
    return within.getByRole("button", { name, exact: true }).click();
  }

  async choose(menu, item) {
    await this.press(menu);
    await this.page.locator(".menu:popover-open").getByText(item).click();
  }

  file(path) {
    return this.page.locator(".tree").getByTitle(path, { exact: true }).click();
  }

  mode(name) {
    return this.page.getByRole("radiogroup").getByText(name, { exact: true }).click();
  }

  async replaceText(text) {
    await this.editor.focus();
    await this.page.keyboard.press("ControlOrMeta+a");
    await this.page.keyboard.insertText(text);
  }

  shows(where, pattern) {
    return eventually(async () => assert.match(await where.innerText(), pattern));
  }

  async upload(item, files) {
    const [chooser] = await Promise.all([this.page.waitForEvent("filechooser"), this.choose("Open", item)]);
    await chooser.setFiles(files);
  }

  async download(action) {
    if (this.page.context().browser() === browsers["firefox-esr"]) return action().then(takeFirefoxDownload);
    const [download] = await Promise.all([this.page.waitForEvent("download"), action()]);
    return readFile(await download.path());
  }

  async link() {
    const link = await this.dialog.getByLabel("Link").inputValue();
    await this.page.keyboard.press("Escape");
    return link;
  }

  async pasteKey(text) {
    await this.press("Keys");
    await this.dialog.getByRole("textbox").fill(text);
    await this.press("Add key");
  }

  async shared() {
    await this.press("Share");
    return unpack(await this.link());
  }

  /** The same page in another tab of this browser. */
  async otherTab() {
    const other = new Playground(await this.page.context().newPage(), { url: this.url });
    await other.page.goto(this.url);
    return other;
  }

  /** Tries to reload. If the page asks first, it stays, and the result is true. */
  async asksBeforeReload() {
    const asked = this.page.waitForEvent("dialog").then((dialog) => dialog.dismiss().then(() => true));
    const loaded = this.page.waitForEvent("load").then(() => false);
    await this.page.evaluate(() => void window.setTimeout(() => location.reload()));
    return Promise.race([asked, loaded]);
  }

  /** All that the page has put in cookies, web storage and IndexedDB, and the addresses in its caches. */
  stored() {
    return this.page.evaluate(async () => {
      const result = (request) => new Promise((resolve) => (request.onsuccess = () => resolve(request.result)));
      const records = [];
      for (const { name } of await indexedDB.databases()) {
        const database = await result(indexedDB.open(name));
        for (const storeName of database.objectStoreNames) {
          const store = database.transaction(storeName).objectStore(storeName);
          records.push(await Promise.all([result(store.getAllKeys()), result(store.getAll())]));
        }
        database.close();
      }
      const opened = await Promise.all((await caches.keys()).map((name) => caches.open(name)));
      const requests = (await Promise.all(opened.map((cache) => cache.keys()))).flat();
      const rest = [
        document.cookie,
        { ...localStorage },
        { ...sessionStorage },
        history.state,
        location.href,
        window.name,
      ];
      return JSON.stringify([records, rest, requests.map(({ url }) => url)]);
    });
  }

  /** From now on, `writes` gets all that the page hands to IndexedDB, web storage, its history or another tab. */
  async recordWrites() {
    this.writes = [];
    await this.page.exposeFunction("recordWrite", (text) => this.writes.push(text));
    await this.page.evaluate(() => {
      const methods = [
        [IDBObjectStore, "put"],
        [IDBObjectStore, "add"],
        [Storage, "setItem"],
        [History, "pushState"],
        [History, "replaceState"],
        [BroadcastChannel, "postMessage"],
      ];
      for (const [{ prototype }, name] of methods) {
        const original = prototype[name];
        prototype[name] = function (...values) {
          window.recordWrite(JSON.stringify(values));
          return original.apply(this, values);
        };
      }
    });
  }

  saved(pattern) {
    return eventually(async () => assert.match(await this.stored(), pattern));
  }
}

/** Runs `body` in a new browser profile, and proves that the page raised no error and asked no other origin. */
export async function drive(t, browser, server, body, contextOptions) {
  t.after(server.close);
  const context = await browser.newContext({ viewport: { width: 1400, height: 1600 }, ...contextOptions });
  t.after(() => context.close());
  context.setDefaultTimeout(PATIENCE_MS);
  const faults = [];
  context.on("weberror", (error) => faults.push(error.error()));
  const requests = [];
  context.on("request", (request) => requests.push(request));

  await body(new Playground(await context.newPage(), server), t);

  assert.deepEqual(faults, []);
  const isPlainGet = (request) => request.method() === "GET" && !request.url().includes("?");
  const isOwn = (request) =>
    request
      .url()
      .replace(/^blob:/, "")
      .startsWith(server.url) || request.url().startsWith("data:");
  const strays = requests.filter((request) => !isOwn(request) || !isPlainGet(request));
  assert.deepEqual(
    strays.filter((request) => request.failure()?.errorText !== "csp").map((request) => request.url()),
    [],
  );
}

/** A test in Chromium and, with `firefox`, in that too. `tools` are the other programs that it needs. */
export function scenario(name, body, { tools = [], firefox = false, ...contextOptions } = {}) {
  for (const program of firefox ? ["chromium", "firefox-esr"] : ["chromium"]) {
    test(program === "chromium" ? name : `in Firefox, ${name}`, needs(program, ...tools), async (t) => {
      browsers[program] ??= await (program === "chromium" ? launch() : launchFirefox(FIREFOX_DOWNLOADS));
      await drive(t, browsers[program], await serve(SITE), body, contextOptions);
    });
  }
}

export const DEPLOYMENT = `apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  replicas: 1
  selector: {matchLabels: {tier: front}}
  template:
    metadata: {labels: {tier: front}}
    spec: {containers: [{name: main, image: nginx}]}
`;

export const TREE = {
  "base/kustomization.yaml": "resources:\n- web.yaml\n",
  "base/web.yaml": DEPLOYMENT,
  "dev/kustomization.yaml": "resources:\n- ../base\n",
  "prod/kustomization.yaml": "resources:\n- ../base\ncomponents:\n- ../scale\nreplicas:\n- name: web\n  count: 9\n",
  "scale/kustomization.yaml":
    "apiVersion: kustomize.config.k8s.io/v1alpha1\nkind: Component\npatches:\n- path: three.yaml\n",
  "scale/three.yaml": DEPLOYMENT.replace("replicas: 1", "replicas: 3"),
};
