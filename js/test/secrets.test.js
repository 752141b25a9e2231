import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";

import { decrypt, encrypt, generateKey, recipientsOf } from "overseal";

import { needs, overseal, PASSWORD, rejection, run, SECRET, SECRET_VALUES, success, tree } from "./support.js";

const key = await generateKey();
const keys = [key.identity];
const recipients = [key.recipient];
const path = "secret.yaml";
const encrypted = await encrypt({ content: SECRET, path, recipients, encryptedRegex: SECRET_VALUES });

test("what encrypt writes, decrypt opens", async () => {
  assert.match(encrypted, /name: db\nstringData:\n +password: ENC\[AES256_GCM/);
  assert.equal(await decrypt({ content: encrypted, path, keys }), SECRET);
  assert.equal(
    await decrypt({ files: { [path]: encrypted }, path, keys, extract: '["stringData"]["password"]' }),
    PASSWORD,
  );
  assert.equal(
    JSON.parse(await decrypt({ content: encrypted, keys, outputType: "json" })).stringData.password,
    PASSWORD,
  );
});

test("files go both ways between the package and sops", needs("sops"), async () => {
  const cwd = tree({ "ours.yaml": encrypted, "theirs.yaml": SECRET });
  assert.equal(success(run("sops", ["decrypt", "ours.yaml"], { cwd, env: { SOPS_AGE_KEY: key.identity } })), SECRET);
  const content = success(run("sops", ["encrypt", "--age", key.recipient, "theirs.yaml"], { cwd }));
  assert.equal(await decrypt({ content, keys }), SECRET);
});

test("bytes that are not text come back only as bytes", async () => {
  const bytes = Uint8Array.of(0, 255, 254, 1);
  const content = await encrypt({ content: bytes, path: "blob.bin", recipients });
  assert.deepEqual(await decrypt({ content, keys, encoding: "bytes" }), bytes);
  await rejection(decrypt({ content, keys }), "not-text");
});

test("with `previous`, only the edited value changes", async () => {
  const first = await encrypt({ content: "a: one\nb: two\n", path, recipients });
  const second = await encrypt({ content: "a: one\nb: three\n", path, previous: first, keys });
  assert.equal(second.split("\n")[0], first.split("\n")[0]);
  assert.equal(await decrypt({ content: second, keys }), "a: one\nb: three\n");
  await rejection(encrypt({ content: "a: 1\n", path, previous: first }), "sops-no-key");
  await rejection(encrypt({ content: "a: 1\n", path, previous: first, recipients }), "usage");
});

test("without recipients, encrypt follows .sops.yaml", async () => {
  const rules = `creation_rules:\n- path_regex: prod/\n  age: ${key.recipient}\n  encrypted_regex: ^stringData$\n`;
  const files = { ".sops.yaml": rules, "prod/secret.yaml": SECRET, "dev/secret.yaml": SECRET };
  const content = await encrypt({ files, path: "prod/secret.yaml" });
  assert.match(content, /name: db/);
  assert.equal(await decrypt({ content, keys }), SECRET);
  await rejection(encrypt({ files, path: "dev/secret.yaml" }), "sops-recipients");
});

test("keys are new each time, and know their public halves", async () => {
  const hybrid = await generateKey({ postQuantum: true });
  assert.match(hybrid.recipient, /^age1pq1/);
  assert.notEqual((await generateKey()).recipient, key.recipient);
  assert.deepEqual(await recipientsOf(key.identity + hybrid.identity), [key.recipient, hybrid.recipient]);
  const content = await encrypt({ content: SECRET, path, recipients: [hybrid.recipient] });
  assert.equal(await decrypt({ content, keys: [new TextEncoder().encode(hybrid.identity)] }), SECRET);
  await rejection(recipientsOf(key.recipient), "sops-key");
});

test("no error shows a key or a value", async () => {
  const [privateKey] = /AGE-SECRET-KEY-\w+/.exec(key.identity);
  const errors = [
    await rejection(decrypt({ content: encrypted, keys: [`${privateKey}X`] }), "sops-no-key"),
    await rejection(decrypt({ content: encrypted.replace("name: db", "name: dc"), keys }), "sops-mac"),
    await rejection(decrypt({ content: encrypted, keys: privateKey }), "usage"),
    await rejection(encrypt({ content: SECRET, path, recipients: [privateKey] }), "sops-recipients"),
  ];
  const told = JSON.stringify(errors.map(({ message, diagnostics }) => [message, diagnostics]));
  assert.ok(!told.includes(privateKey) && !told.includes(PASSWORD), told);
  assert.match(errors[0].message, new RegExp(key.recipient));
});

test("PGP comes from the full module, or in the command from gpg", needs("gpg", "sops"), async (t) => {
  const env = { GNUPGHOME: tree() };
  t.after(() => run("gpgconf", ["--kill", "all"], { env }));
  const gpg = (...args) =>
    success(run("gpg", ["--batch", "--passphrase", "", "--pinentry-mode", "loopback", ...args], { env }));
  gpg("--quick-generate-key", "test@example.com", "future-default");
  const [, fingerprint] = /^fpr:+(\w+)/m.exec(gpg("--list-keys", "--with-colons"));
  const pgpKey = gpg("--armor", "--export-secret-keys");

  const cwd = tree({ [path]: SECRET });
  success(run("sops", ["encrypt", "--in-place", "--pgp", fingerprint, path], { cwd, env }));
  assert.equal(await decrypt({ content: readFileSync(join(cwd, path)), keys: [pgpKey] }), SECRET);
  assert.equal(success(overseal(["decrypt", path], { cwd, env })), SECRET);

  const ours = await encrypt({ content: SECRET, path, recipients: [fingerprint], keys: [gpg("--armor", "--export")] });
  assert.equal(success(run("sops", ["decrypt", path], { cwd: tree({ [path]: ours }), env })), SECRET);
});

for (const type of ["ed25519", "rsa"]) {
  test(`an SSH key of type ${type} encrypts and decrypts`, needs("ssh-keygen"), async () => {
    const file = join(tree(), "key");
    success(run("ssh-keygen", ["-q", "-t", type, "-N", "", "-C", "", "-f", file]));
    const keys = [readFileSync(file)];
    const recipients = await recipientsOf(keys[0]);
    assert.deepEqual(recipients, [readFileSync(`${file}.pub`, "utf8").trim()]);
    assert.equal(await decrypt({ content: await encrypt({ content: SECRET, path, recipients }), keys }), SECRET);
  });
}
