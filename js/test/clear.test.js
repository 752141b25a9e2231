import assert from "node:assert/strict";
import { test } from "node:test";

import { clearSecrets, encrypt, generateKey } from "overseal";

import { configMap, PASSWORD, SECRET, SECRET_VALUES } from "./support.js";

const { recipient } = await generateKey();
const encrypted = (content, encryptedRegex = SECRET_VALUES) =>
  encrypt({ content, path: "a.yaml", recipients: [recipient], encryptedRegex });

async function places(files) {
  const found = await clearSecrets({ files });
  assert.ok(!JSON.stringify(found).includes(PASSWORD));
  return found.map(({ place: { file, line } }) => (line ? `${file}:${line}` : file));
}

test("clearSecrets finds a secret in each kind of source, and quotes none", async () => {
  const patch = (path) => `- {op: add, path: ${path}, value: ${PASSWORD}}\n`;
  const kustomization = `secretGenerator:
- {name: a, literals: [A=${PASSWORD}], files: [listed.txt]}
patches:
- {path: data.yaml, target: {kind: Secret}}
- {patch: '[{op: add, path: /data/a, value: ${PASSWORD}}]', target: {kind: Secret}}
`;
  const files = {
    "data.yaml": patch("/data/a"),
    "kustomization.yaml": kustomization,
    "listed.txt": PASSWORD,
    "nothing.yaml": await encrypted(configMap("a"), "^none$"),
    "pod.yaml": `env:\n- {name: DB_PASS, value: ${PASSWORD}}\n- {name: DB, value: "mysql://me:${PASSWORD}@db/a"}\n`,
    "secret.yaml": SECRET.replace("password", "plain"),
    "string.yaml": patch("/stringData/a"),
    "typed-over.yaml": (await encrypted(SECRET)).replace(/password: ENC.*/, `password: ${PASSWORD}`),
    "unlisted.env": `USER=me\nexport DB_PASSWORD="${PASSWORD}"\n`,
    "values.yaml": await encrypted(`db:\n  data: x\n  adminPassword: ${PASSWORD}\n`),
  };
  assert.deepEqual(await places(files), [
    "data.yaml:1",
    "kustomization.yaml:2",
    "kustomization.yaml:5",
    "listed.txt",
    "nothing.yaml",
    "pod.yaml:2",
    "pod.yaml:3",
    "secret.yaml:6",
    "string.yaml:1",
    "typed-over.yaml:6",
    "unlisted.env:2",
    "values.yaml:3",
  ]);
});

test("clearSecrets passes ciphertext, references and settings", async () => {
  const files = {
    "encrypted.yaml": await encrypted(SECRET),
    "map.yaml": configMap("a"),
    "patch.yaml": "- {op: add, path: /data/a, value: b}\n",
    "pod.yaml": "automountServiceAccountToken: false\nsecretName: db\nexistingSecret: db\npassword: ''\n",
    "reference.yaml": SECRET.replace(PASSWORD, "<path:db#password>"),
    "template.yaml": SECRET.replace(PASSWORD, "{{ .Values.password | quote }} {{ end }}"),
    "settings.env": "LOG_LEVEL=debug\nDB_PASSWORD=${FROM_FLUX}\nURL=https://example.com:443/a@b\n",
  };
  assert.deepEqual(await places(files), []);
});
