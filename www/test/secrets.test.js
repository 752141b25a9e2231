import assert from "node:assert/strict";
import { once } from "node:events";
import { createServer } from "node:http";

import { decrypt, generateKey } from "overseal";

import { PASSWORD, run, SECRET, SECRET_VALUES, success, tree } from "../../js/test/support.js";
import { clear, encrypted, key, openWithKey, privateKey, secret } from "./keys.js";
import { assertFreeOf, fileIn, scenario, TREE, unpack, unzip } from "./support.js";

scenario("a pasted key opens a file, whose values are masked until revealed", async (app) => {
  await app.open(encrypted);
  await app.shows(app.problems, /no key opens/);
  await app.pasteKey(key.recipient);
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
  const shared = await app.shared();
  assert.equal(await decrypt({ content: fileIn(shared, "secret.yaml"), keys: [identity] }), SECRET);
  assert.equal(shared.match(/recipient:/g).length, 1, "the demo key is no recipient");
  assertFreeOf(shared + (await app.stored()), PASSWORD, "AGE-SECRET-KEY");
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

scenario("sharing warns of clear secrets first, and not of an example's", async (app) => {
  await app.visit();
  await app.file("base/kustomization.yaml");
  await app.editor.press("ControlOrMeta+End");
  await app.page.keyboard.insertText("nameSuffix: -mine\n");
  assert.match(await app.shared(), /-mine/);

  const files = {
    "a/db.env": "A=b\n",
    "a/kustomization.yaml": "secretGenerator:\n- name: a\n  envs:\n  - db.env\n",
    "b/kustomization.yaml": "secretGenerator:\n- {name: b, literals: [A=b]}\n",
    "encrypted.yaml": secret,
    "patch.yaml": "- {op: add, path: /stringData/a, value: b}\n",
    "secret.yaml": SECRET,
    "typed-over.yaml": secret.replace(/password: ENC.*/, "password: typed"),
    "unlisted.env": "DB_PASSWORD=b\n",
  };
  await app.upload("Folder", tree(files));
  await app.press("Replace", app.dialog);
  await app.lists(Object.keys(files));
  await app.press("Share");
  await app.shows(app.dialog, /Share a clear secret\?/);
  assert.deepEqual(await app.dialog.getByRole("listitem").allTextContents(), [
    "a/db.env",
    "b/kustomization.yaml:2",
    "patch.yaml:1",
    "secret.yaml:6",
    "typed-over.yaml:6",
    "unlisted.env:1",
  ]);
  await app.press("Cancel");
  await app.dialog.waitFor({ state: "detached" });
  await app.press("Share");
  await app.press("Share anyway");
  assert.match(unpack(await app.link()), new RegExp(PASSWORD));
});

async function encryptOpenFile(app, { recipient, pattern }) {
  await app.press("Encrypt");
  if (recipient) await app.dialog.getByLabel("Other public keys").fill(recipient);
  if (pattern) await app.dialog.getByLabel("Encrypt the values").fill(pattern);
  await app.press("Encrypt", app.dialog);
}

scenario("Encrypt follows .sops.yaml or the given key, and never adds the demo key", async (app) => {
  const other = await generateKey();
  const rules = `creation_rules:\n- {age: ${key.recipient}, encrypted_regex: ^password$}\n`;
  await app.open(
    { "a/.sops.yaml": rules, "a/secret.yaml": SECRET, "b/secret.yaml": SECRET },
    { open: "a/secret.yaml" },
  );
  await encryptOpenFile(app, {});
  await app.shows(app.editor, /encrypted_regex: \^password/);
  await app.file("b/secret.yaml");
  await encryptOpenFile(app, { recipient: other.recipient });
  await app.shows(app.editor, /password: ENC/);
  const shared = await app.shared();
  const recipients = (path) => fileIn(shared, path).match(/age1\w+/g);
  assert.deepEqual([recipients("a/secret.yaml"), recipients("b/secret.yaml")], [[key.recipient], [other.recipient]]);
});

scenario("Encrypt refuses to leave a password clear", async (app) => {
  const applied = `    annotations:\n        kubectl.kubernetes.io/last-applied-configuration: '{"a": "${PASSWORD}"}'\n`;
  const values = `config:\n  data: x\npassword: ${PASSWORD}\n`;
  const cases = [
    [
      "applied.yaml",
      SECRET.replace("stringData", `${applied}stringData`),
      undefined,
      /a value of a Secret is in clear/,
    ],
    ["nothing.yaml", "a: b\n", "^typo$", /no value is encrypted/],
    ["nested.yaml", values, SECRET_VALUES, /a password or similar is in clear/],
  ];
  await app.open({ ...Object.fromEntries(cases), "values.yaml": values });
  for (const [path, , pattern, refusal] of cases) {
    await app.file(path);
    await encryptOpenFile(app, { recipient: key.recipient, pattern });
    await app.shows(app.dialog, refusal);
    await app.press("Encrypt every value");
    await app.shows(app.editor, /ENC\[/);
  }
  await app.file("values.yaml");
  await encryptOpenFile(app, { recipient: key.recipient });
  await app.shows(app.editor, /password: ENC\[/);
  assertFreeOf(await app.shared(), PASSWORD);
});

scenario("a generated key that files need is not lost unasked", async (app) => {
  await app.open(clear, { open: "secret.yaml" });
  await app.press("Keys");
  await app.press("Generate a key");
  await app.shows(app.dialog, /not downloaded/);
  await app.press("Close");
  await encryptOpenFile(app, {});
  await app.shows(app.message, /Download the generated key/);
  assert.equal(await app.asksBeforeReload(), true);

  await app.press("Keys");
  await app.press("Forget Generated key");
  await app.press("Cancel", app.page.getByRole("dialog", { name: "Forget this key?" }));
  await app.download(() => app.press("Download private key", app.dialog.getByRole("listitem").last()));
  assert.equal(await app.asksBeforeReload(), false);
});

scenario(
  "sealed output comes as a file for each resource, which sops decrypts",
  async (app) => {
    const other = SECRET.replace("name: db", "name: mail");
    const rules = `creation_rules:\n- age: ${key.recipient}\n`;
    await openWithKey(app, {
      ".sops.yaml": rules,
      "kustomization.yaml": "resources: [secret.yaml, mail.yaml]\n",
      "mail.yaml": other,
    });
    await app.mode("seal");
    const files = await unzip(await app.download(() => app.choose("Download", "Rendered output")));
    assert.deepEqual(Object.keys(files), ["output/v1_secret_db.yaml", "output/v1_secret_mail.yaml"]);
    const options = { cwd: tree(files), env: { SOPS_AGE_KEY: privateKey } };
    for (const path of Object.keys(files))
      assert.match(success(run("sops", ["decrypt", path], options)), new RegExp(PASSWORD));
  },
  { tools: ["sops"] },
);

scenario("clear output leaves the screen with its mode, though the build fails", async (app) => {
  await openWithKey(app);
  await app.press("Reveal");
  await app.shows(app.output, new RegExp(PASSWORD));
  await app.file("kustomization.yaml");
  await app.replaceText("resources: [secret.yaml, absent.yaml]\n");
  await app.shows(app.status, /last good output/);
  await app.mode("seal");
  assertFreeOf(await app.page.content(), PASSWORD);
  await app.shows(app.status, /^Build failed$/);
});

scenario(
  "a key file lists each identity, and a PGP key that cannot decrypt is refused",
  async (app, t) => {
    const env = { GNUPGHOME: tree() };
    t.after(() => run("gpgconf", ["--kill", "all"], { env }));
    const gpg = (passphrase, ...args) =>
      success(
        run("gpg", ["--batch", "--pinentry-mode", "loopback", "--passphrase", passphrase, "--armor", ...args], { env }),
      );
    gpg("", "--quick-generate-key", "open@example.com", "future-default");
    gpg("words", "--quick-generate-key", "locked@example.com", "future-default");

    await app.visit();
    for (const [text, answer] of [
      [gpg("", "--export", "open@example.com"), /public PGP key/],
      [gpg("words", "--export-secret-keys", "locked@example.com"), /has a passphrase/],
      [gpg("", "--export-secret-keys", "open@example.com"), /for decryption only/],
      [key.identity + (await generateKey()).identity, new RegExp(`1 of 2\\s+${key.recipient}[^]*2 of 2\\s+age1`)],
    ]) {
      await app.pasteKey(text);
      await app.shows(app.dialog, answer);
      await app.press("Close");
    }
  },
  { tools: ["gpg"] },
);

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
