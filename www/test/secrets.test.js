import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

import { decrypt, encrypt, generateKey } from "overseal";

import { PASSWORD, SECRET, SECRET_VALUES, tree } from "../../js/test/support.js";
import { scenario, TREE, unpack } from "./support.js";

const key = await generateKey();
const [privateKey] = /AGE-SECRET-KEY-\w+/.exec(key.identity);
const clear = { "kustomization.yaml": "resources: [secret.yaml]\n", "secret.yaml": SECRET };
const secret = await encrypt({
  content: SECRET,
  path: "secret.yaml",
  recipients: [key.recipient],
  encryptedRegex: SECRET_VALUES,
});
const encrypted = { ...clear, "secret.yaml": secret };

async function paste(app, text) {
  await app.press("Keys");
  await app.dialog.getByRole("textbox").fill(text);
  await app.press("Add key");
}

async function openWithKey(app) {
  await app.open(encrypted, { open: "secret.yaml" });
  await paste(app, privateKey);
  await app.shows(app.dialog, new RegExp(key.recipient));
  await app.press("Close");
  await app.shows(app.output, /name: db/);
}

async function sharedText(app) {
  await app.press("Share");
  return unpack(await app.link());
}

const fileIn = (shared, name) => JSON.parse(shared).files.find(({ path }) => path === name).text;

function assertFreeOf(text, ...secrets) {
  for (const value of secrets) assert.ok(!text.includes(value), `${value} is in ${text}`);
}

scenario("a pasted key opens a file, whose values are masked until revealed", async (app) => {
  await app.open(encrypted);
  await app.shows(app.problems, /no key opens/);
  await paste(app, key.recipient);
  await app.shows(app.dialog, /public key, not a private one/);
  await app.press("Close");

  await openWithKey(app);
  await app.output.getByText("password").click();
  await app.shows(app.page.locator(".history"), /stringData\.password/);
  assertFreeOf(await app.page.content(), PASSWORD, privateKey);
  await app.press("Reveal");
  await app.shows(app.output, new RegExp(PASSWORD));

  await app.press("Keys");
  await app.press("Forget Pasted key");
  await app.shows(app.problems, /no key opens/);
  assertFreeOf(await app.page.content(), PASSWORD);
});

scenario("each mode of secrets gives its own output", async (app) => {
  await openWithKey(app);
  await app.press("Reveal");
  const stored = /password: ENC\[AES256_GCM,data:([^,]+)/.exec(secret)[1];
  await app.mode("redact");
  await app.shows(app.output, /password: REDACTED/);
  await app.mode("seal");
  await app.shows(app.output, /password: ENC\[/);
  const sealed = await app.download(() => app.choose("Download", "Rendered output"));
  assert.match(await decrypt({ content: sealed, keys: [privateKey] }), new RegExp(PASSWORD));
  await app.mode("decrypt");
  await app.shows(app.output, new RegExp(PASSWORD));
  await app.mode("keep");
  await app.shows(app.output, new RegExp(stored.replaceAll("+", "\\+")));
});

scenario("a generated key encrypts a file, and neither it nor the clear text is kept", async (app) => {
  await app.open(clear, { open: "secret.yaml" });
  await app.saved(new RegExp(PASSWORD));
  await app.press("Keys");
  await app.press("Generate a key");
  const row = app.dialog.getByRole("listitem").filter({ hasText: "Generated key" });
  const identity = (await app.download(() => app.press("Download private key", row))).toString();
  await app.press("Close");

  await app.press("Encrypt");
  await app.press("Encrypt", app.dialog);
  await app.shows(app.editor, /name: db[^]*password: ENC\[/);
  await app.saved(/password: ENC\[/);
  const shared = await sharedText(app);
  assert.equal(await decrypt({ content: fileIn(shared, "secret.yaml"), keys: [identity] }), SECRET);
  assert.equal(shared.match(/recipient:/g).length, 1, "the demo key is no recipient");
  assertFreeOf(shared + (await app.stored()), PASSWORD, "AGE-SECRET-KEY");
});

scenario("an encrypted file is edited in memory, and only ciphertext is stored or shared", async (app) => {
  await openWithKey(app);
  await app.press("Reveal");
  await app.press("Decrypt and edit");
  await app.shows(app.editor, new RegExp(PASSWORD));
  const edited = `${SECRET}    token: second-secret\n`;
  await app.replaceText(edited);
  await app.shows(app.output, /token: second-secret/);
  await app.saved(/token: ENC\[/);

  await app.replaceText(`${edited}    broken: "third-secret\n`);
  await app.page.locator(".cm-lint-marker-error").waitFor();
  const shared = await sharedText(app);
  assert.equal(await decrypt({ content: fileIn(shared, "secret.yaml"), keys: [privateKey] }), edited);
  assertFreeOf(shared + (await app.stored()), PASSWORD, "second-secret", "third-secret", "AGE-SECRET-KEY");

  await app.press("Lock");
  await app.press("Discard", app.dialog);
  await app.editor.press("ControlOrMeta+z");
  await app.shows(app.editor, /token: ENC\[/);
  await app.page.reload();
  await app.shows(app.problems, /no key opens/);
});

scenario("a key file in an opened folder is used, but never stored or shared", async (app) => {
  await app.visit();
  const others = {
    "utf16.txt": Buffer.from(`\ufeff${privateKey}`, "utf16le"),
    "tls.key": "-----BEGIN EC PRIVATE KEY-----\nx\n",
  };
  await app.upload("Folder", tree({ ...encrypted, ...others, "age.txt": key.identity }));
  await app.shows(app.output, /name: db/);
  await app.file("age.txt");
  await app.shows(app.page.locator(".notice"), /never saved or shared/);
  await app.saved(/secret\.yaml/);

  await app.press("Share");
  await app.shows(app.dialog, /Left out[^]*age\.txt/);
  const shared = unpack(await app.link());
  assert.deepEqual(
    JSON.parse(shared)
      .files.map(({ path }) => path)
      .sort(),
    Object.keys(encrypted),
  );
  assertFreeOf(shared + (await app.stored()), "AGE-SECRET-KEY", "PRIVATE KEY", "utf16.txt");
});

scenario("sharing warns of clear Secrets first", async (app) => {
  const generator = "secretGenerator:\n- name: a\n  envs:\n  - db.env\n";
  await app.open({
    ...clear,
    "a/kustomization.yaml": generator,
    "a/db.env": "A=b\n",
    "b/kustomization.yaml": "secretGenerator:\n- {name: b, literals: [A=b]}\n",
  });
  await app.press("Share");
  await app.shows(app.dialog, /Share a clear Secret\?/);
  assert.deepEqual(await app.dialog.getByRole("listitem").allTextContents(), [
    "secret.yaml",
    "a/db.env",
    "b/kustomization.yaml",
  ]);
  await app.press("Cancel");
  await app.dialog.waitFor({ state: "detached" });
  await app.press("Share");
  await app.press("Share anyway");
  assert.match(unpack(await app.link()), new RegExp(PASSWORD));
});

scenario("a link brings the files and settings to another browser", async (app, t) => {
  await app.open({ ...TREE, "naïve 😀.txt": "ü" }, { overlay: "dev", secrets: "redact" });
  await app.press("Share");
  const link = await app.link();
  assert.match(link, /^[^?#]*#v1=[\w-]+$/);

  const other = await app.page.context().browser().newPage();
  t.after(() => other.close());
  await other.goto(link);
  await other.getByTitle("naïve 😀.txt").waitFor();
  await other.locator("section.output").getByText("replicas: 1").waitFor();
  assert.ok(await other.getByRole("radio", { name: "redact" }).isChecked());
});

scenario("the policy stops the page and its worker from reaching another origin", async (app, t) => {
  let reached = 0;
  const server = createServer((_, response) => (reached++, response.end())).listen(0, "127.0.0.1");
  t.after(() => server.close());
  await once(server, "listening");
  const outside = `http://127.0.0.1:${server.address().port}/`;

  await app.visit();
  const tryFetch = (url) =>
    fetch(url, { mode: "no-cors" }).then(
      () => "reached",
      () => "refused",
    );
  const tryImage = (url) =>
    Object.assign(new Image(), { src: url })
      .decode()
      .catch(() => "refused");
  const [worker] = app.page.workers();
  const outcomes = [
    await app.page.evaluate(tryFetch, outside),
    await app.page.evaluate(tryImage, outside),
    await worker.evaluate(tryFetch, outside),
  ];
  assert.deepEqual([outcomes, reached], [["refused", "refused", "refused"], 0]);
  assert.equal(await tryFetch(outside), "reached");
});
