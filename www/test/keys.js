// A key, and a Secret that is encrypted to it.

import { encrypt, generateKey } from "overseal";

import { SECRET, SECRET_VALUES } from "../../js/test/support.js";

export const key = await generateKey();
export const [privateKey] = /AGE-SECRET-KEY-\w+/.exec(key.identity);
export const clear = { "kustomization.yaml": "resources: [secret.yaml]\n", "secret.yaml": SECRET };
export const secret = await encrypt({
  content: SECRET,
  path: "secret.yaml",
  recipients: [key.recipient],
  encryptedRegex: SECRET_VALUES,
});
export const encrypted = { ...clear, "secret.yaml": secret };

export async function addKey(app) {
  await app.pasteKey(privateKey);
  await app.shows(app.dialog, new RegExp(key.recipient));
  await app.press("Close");
}

export async function openWithKey(app, others = {}) {
  await app.open({ ...encrypted, ...others }, { open: "secret.yaml" });
  await addKey(app);
  await app.shows(app.output, /name: db/);
}
